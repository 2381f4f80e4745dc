import copy
import itertools
import math
import pickle
from time import perf_counter

import gymnasium as gym
import numpy as np
import pytest

import snake_agents
from snake_agents.core.agent import SeatEnv
from snake_agents.core.deadline import due_at
from snake_agents.games.battle.search import USUAL_NODES, Flood, Minimax
from snake_agents.games.battle.search.choices import list_replies
from snake_agents.games.battle.search.features import features_of, view_of
from snake_agents.games.battle.search.judge import DECIDED, DRAW, FLOOD, WIN, judge, learnt
from snake_agents.games.battle.search.network import HAZARDS, PLAIN, shipped_networks
from snake_agents.games.battle.search.tree import FAR, new_tree, plant
from snake_agents.games.battle.search.turn import begin_turn, finish_turn
from snake_env.battle.board import DIRECTIONS, STEPS
from snake_env.battle.game import Battle
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import kernel
from snake_env.engine.batch import Batch
from snake_env.support.checks import BadInput
from snake_env.teams.team import team_of

BATTLE = "SnakeBattle-v0"
NO_NEW_FOOD = {"min_food": 0, "food_chance": 0}
APPETITE = learnt(shipped_networks()).appetite
MODES = [
    {"size": 7, "snakes": 4, "min_food": 6},
    {"size": (5, 9), "snakes": 3, "wrap": True},
    {"size": 7, "snakes": 4, "royale": True, "shrink_every": 3, "hazard_damage": 30},
    {"size": 7, "snakes": 2, "royale": True, "shrink_every": 2, "hazard_damage": -3},
    {"size": 9, "snakes": 4, "constrictor": True, "wrap": True},
    {"size": 5, "snakes": 1, **NO_NEW_FOOD},
    {"size": (8, 16), "snakes": 16, "wrap": True},
    {"size": 25, "snakes": 16, "wrap": True, "min_food": 40},
    {"size": (25, 13), "snakes": 9},
]


def open_game(boards=1, **options):
    return Batch(Battle(actions="absolute", **options).with_open_seats(), boards)


def run(function, batch, tree, *more):
    arguments = (batch.game.params, batch.kernel_args.boards, tree, *more)
    if function.__name__ not in batch.game.kernels:
        batch.game.kernels[function.__name__] = kernel(function, *arguments)
    return batch.game.kernels[function.__name__](*arguments)


def step(batch, moves):
    batch.kernel_args.boards.snakes["move"][0] = moves
    batch.step_steered()


def positions(batch, turns, slips=0.05):
    """Games of `flood` with some random moves: each position of seat 0, and the moves to come."""
    rng, seats = np.random.default_rng(0), range(batch.game.seats)
    agents = [Flood(SeatEnv(team_of(batch, [seat]))) for seat in seats]
    batch.reset([0])
    for _ in range(turns):
        moves = np.array([it.act(it.batch.latest, 1)[0] for it in agents])
        moves = np.where(rng.random(len(moves)) < slips, rng.integers(4, size=len(moves)), moves)
        yield moves
        if batch.ended()[0] or not batch.view(0).alive:
            batch.reset()


def cells_in(words):
    return set(np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")).tolist())


def play_turn(params, boards, tree, ply, moves):
    if ply == 0:
        plant(params, pick(boards, 0), tree)
    for place in range(len(moves)):
        tree.snakes[ply, place].move = moves[place]
    begin_turn(tree, ply)
    finish_turn(params, tree, ply)


@pytest.mark.parametrize("options", MODES)
def test_the_search_plays_a_turn_as_the_game_does(options):
    batch, causes, ply = open_game(**options), set(), 0
    tree, width = new_tree(batch.game.params, FLOOD, 1), batch.game.params.width
    for moves in positions(batch, 500):
        before = batch.view(0)
        food, hazards = {x + y * width for x, y in before.food}, before.hazards.copy()
        if ply == 0:
            seats = [it.seat for it in before.snakes]
        run(play_turn, batch, tree, ply, moves[seats])
        step(batch, moves)
        ply, after = ply + 1, batch.view(0)
        found, bodies = {}, set()
        for seat, snake, trail in zip(seats, tree.snakes[ply], tree.trails, strict=False):
            if snake["health"]:
                cells = trail[snake["tail"] :][: snake["length"] - snake["stacked"]].tolist()
                found[seat] = (snake["health"], cells[::-1] + cells[:1] * snake["stacked"])
                bodies |= set(cells)
        assert found == {
            it.seat: (it.health, [x + y * width for x, y in it.body]) for it in after.snakes
        }
        assert cells_in(tree.plies["bodies"][ply]) == bodies
        assert tree.plies["rivals"][ply] == len(found.keys() - {0})
        left = {x + y * width for x, y in after.food}
        snakes = batch.kernel_args.boards.snakes[0]
        food -= set(snakes["head"][snakes["ate"]].tolist())
        assert cells_in(tree.plies["food"][ply]) == food <= left
        causes |= set(snakes["cause"].tolist())
        # The search goes on from its own plies, until chance adds something.
        if left - food or (after.hazards != hazards).any() or ply == 30:
            ply = 0
        ply *= after.alive and not batch.ended()[0]
    assert len(causes) > 1


def at_root(params, boards, tree):
    """Both sides' traits, the networks' features, and the value."""
    plant(params, pick(boards, 0), tree)
    view = view_of(params, tree, 0)
    features = features_of(params, tree, 0, view)
    return (view.my_traits, view.their_traits), features, judge(params, tree, 0)


def plain_lands(view):
    """For the first snake and for the other: its cells, and the turns to its nearest food."""
    height, width = view.size
    lands, to_food = [{tuple(it.head)} for it in view.snakes], [FAR, FAR]
    free_in = {(x, y): 0 for x in range(width) for y in range(height)}
    for snake in view.snakes:
        for turns, cell in enumerate(reversed(list(snake.body)), 1):
            free_in[tuple(cell)] = math.inf if view.constrictor else turns
    lengths, is_shut, food = (
        [it.length for it in view.snakes],
        [False, False],
        set(map(tuple, view.food)),
    )
    for turn in itertools.count(1):
        new = [
            {
                cell
                for (x, y), (right, up) in itertools.product(() if shut else land, STEPS)
                for cell in [((x + right) % width, (y + up) % height)]
                if (view.wrap or cell == (x + right, y + up)) and free_in[cell] <= turn
            }
            for land, shut in zip(lands, is_shut, strict=True)
        ]
        free_in |= dict.fromkeys(new[0] | new[1], math.inf)
        for side in range(2):
            won = new[side] - new[1 - side] if lengths[side] < lengths[1 - side] else new[side]
            lands[side] |= won
            is_shut[side] |= not won and len(lands[side]) <= turn
            to_food[side] = min(to_food[side], turn if won & food else FAR)
        if not any(new) and turn >= max(lengths):
            return zip(lands, to_food, strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {"size": 7},
        {"size": (9, 6), "wrap": True},
        {"constrictor": True},
        {"size": (12, 15), "wrap": True},
    ],
)
def test_land_is_what_a_plain_flood_finds(options):
    batch = open_game(snakes=2, min_food=3, **options)
    tree = new_tree(batch.game.params, FLOOD, 1)
    for moves in positions(batch, 120, slips=0):
        sides = run(at_root, batch, tree)[0]
        for traits, (land, to_food) in zip(sides, plain_lands(batch.view(0)), strict=True):
            assert traits.land * len(tree.cells) == pytest.approx(len(land))
            assert traits.near_food == pytest.approx(4 / (3 + to_food))
        step(batch, moves)


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"snakes": 4}, PLAIN),
        ({"snakes": 4, "royale": True, "shrink_every": 3}, HAZARDS),
        ({"snakes": 3, "royale": True, "shrink_every": 3, "hazard_damage": 100}, HAZARDS),
        ({"snakes": 3, "royale": True, "shrink_every": 3, "hazard_damage": -3}, PLAIN),
    ],
)
def test_a_value_is_that_of_the_network_for_the_rules_and_the_rivals_left(options, kind):
    batch, used = open_game(size=7, **options), set()
    tree = new_tree(batch.game.params, learnt(shipped_networks()), 1)
    for moves in positions(batch, 200):
        _, features, value = run(at_root, batch, tree)
        used.add(index := kind + (len(batch.view(0).snakes) > 2))
        hidden, output, bias = shipped_networks()[index]
        assert value == pytest.approx(([1, *features] @ hidden).clip(0) @ output + bias, abs=1e-4)
        step(batch, moves)
    assert len(used) == 2


def test_the_networks_tell_the_winner_in_games_of_another_player():
    batch, judged, won = open_game(snakes=2), [], []
    tree = new_tree(batch.game.params, learnt(shipped_networks()), 1)
    for moves in positions(batch, 6000, slips=0):
        judged.append(run(at_root, batch, tree)[2])
        step(batch, moves)
        if batch.ended()[0]:
            won.append((judged[-3] > 0) == batch.view(0).alive)
    assert len(won) > 20
    assert np.mean(won) > 0.75


@pytest.mark.parametrize("royale", [False, True])
@pytest.mark.parametrize("lengths", [(3, 550), (550, 3), (3, 3, 550), (550, 3, 3)])
def test_no_lead_is_taken_for_the_end_of_the_game(lengths, royale):
    """These snakes are far longer than any that the networks have learnt from."""
    path = [(x if y % 2 else 24 - x, y) for y in range(25) for x in range(25)]
    ends = np.cumsum(np.add(lengths, 5))
    bodies = [path[end - length : end][::-1] for end, length in zip(ends, lengths, strict=True)]
    batch = open_game(size=25, snakes=len(bodies), royale=royale)
    batch.reset([0], position_of(bodies, side=25))
    tree = new_tree(batch.game.params, learnt(shipped_networks()), 1)
    assert abs(run(at_root, batch, tree)[2]) < -DRAW


def plain_minimax(batch, tree, depth, ply=0):
    """The value of each move, by the game's own steps and with nothing pruned."""
    state, values = batch.get_state(0), []
    for move in range(4):
        outcomes = []
        for reply in range(4):
            step(batch, (move, reply))
            mine, theirs = batch.kernel_args.boards.snakes["alive"][0]
            if not (mine and theirs):
                outcomes.append(WIN - ply if mine else ply - WIN if theirs else DRAW)
            else:
                has_eaten = batch.kernel_args.boards.snakes["ate"][0, 0]
                if ply + 1 == depth:
                    value = run(at_root, batch, tree)[2]
                else:
                    value = max(plain_minimax(batch, tree, depth, ply + 1))
                is_judged = abs(value) < -DRAW
                outcomes.append(value + is_judged * has_eaten * APPETITE * 4 / (4 + ply))
            batch.set_states([0], [state], None)
        values.append(min(outcomes))
    return values


def test_pruning_changes_no_value():
    batch = open_game(size=7, snakes=2, **NO_NEW_FOOD)
    agent, compared = Minimax(SeatEnv(team_of(batch, [0])), depth=3), 0
    tree, state = copy.deepcopy(agent.planner_state.tools), agent.planner_state.tools.state[0]
    for turn, moves in enumerate(positions(batch, 90)):
        move = agent.act(agent.batch.latest, 1)[0]
        if turn % 6 == 0 and state["nodes"] and abs(state["value"]) < DECIDED:
            values = plain_minimax(batch, tree, 3)
            assert state["value"] == pytest.approx(max(values)) == values[move]
            compared += 1
        step(batch, moves)
    assert compared > 8


def position_of(bodies, health=100, food=(), hazards=(), side=7):
    def points(cells):
        return [{"x": x, "y": y} for x, y in cells]

    snakes = [{"health": health, "body": points(it)} for it in bodies]
    board = {"height": side, "width": side, "snakes": snakes}
    board |= {"food": points(food), "hazards": points(hazards)}
    return {"position": {"board": board}}


def move_in(agent, bodies, health=100, food=(), hazards=(), limits=None, **options):
    env = gym.make(BATTLE, size=7, snakes=len(bodies), actions="absolute", **options)
    observation, _ = env.reset(options=position_of(bodies, health, food, hazards))
    return DIRECTIONS[snake_agents.make(agent, env, **limits or {}).predict(observation)[0]]


@pytest.mark.parametrize("agent", ["flood", "minimax"])
def test_it_sees_what_the_next_turn_brings(agent):
    middle, far = [(3, 3), (3, 2), (3, 1)], [(6, 6), (6, 5), (6, 4)]
    assert move_in(agent, [middle], health=1, food=[(2, 3)]) == "left"
    assert move_in(agent, [middle], health=1, hazards=[(4, 3)], hazard_damage=-9) == "right"
    assert move_in(agent, [middle, far], health=25, hazards=[(3, 4), (4, 3)] * 2) == "left"
    longer = [(4, 4), (5, 4), (5, 5), (5, 6)]
    assert move_in(agent, [middle, longer], food=[(3, 4), (4, 3)]) == "left"


def test_minimax_shuts_in_a_rival_by_the_wall():
    mine, rival = [(4, 1), (3, 1), (2, 1), (1, 1), (1, 2)], [(3, 0), (2, 0), (1, 0)]
    assert move_in("minimax", [mine, rival], food=[(4, 2)]) == "down"


def usual_move(params, boards, tree):
    plant(params, pick(boards, 0), tree)
    begin_turn(tree, 0)
    list_replies(params, tree, 0, 1)
    return tree.snakes[0, 1].usual


def test_minimax_does_not_count_on_a_rival_running_into_a_longer_one():
    mine, longer = [(6, 3), (6, 2), (6, 1)], [(3, 4), (3, 5), (3, 6), (4, 6)]
    batch = open_game(size=7, snakes=3)
    batch.reset([0], position_of([mine, [(2, 3), (1, 3), (0, 3)], longer], food=[(3, 3)]))
    for judgement, move in ((FLOOD, "right"), (learnt(shipped_networks()), "down")):
        tree = new_tree(batch.game.params, judgement, 1)
        assert DIRECTIONS[run(usual_move, batch, tree)] == move


def test_where_every_move_can_lose_it_takes_the_one_that_may_not():
    """To the left is a dead end of two cells. To the right, the rival must guess."""
    mine = [(2, 0), (2, 1), (1, 1), (0, 1), (0, 2), (0, 3), (0, 4), (0, 5)]
    rival = [(3, 1), (3, 2), (3, 3), (3, 4), (3, 5), (3, 6), (4, 6), (5, 6), (6, 6)]
    assert move_in("minimax", [mine, rival]) == "right"


def test_only_in_constrictor_does_minimax_risk_a_draw_for_room():
    """To give way is to be left in the bottom row."""
    mine = [(3, 0), (3, 1), (2, 1), (1, 1), (0, 1), (0, 2), (0, 2)]
    rival = [(4, 1), (4, 2), (4, 3), (4, 4), (4, 5), (4, 6), (4, 6)]
    assert move_in("minimax", [mine, rival], limits={"depth": 1}, constrictor=True) == "right"
    assert move_in("flood", [mine, rival], constrictor=True) == "left"


def moves_of(options, turns=25, threads=1, **limits):
    envs = gym.make_vec(BATTLE, 6, threads=threads, **options)
    agent, (observations, _) = Minimax(envs, **limits), envs.reset(seed=0)
    moves = []
    for turn in range(turns):
        if turn == 3:
            agent = pickle.loads(pickle.dumps(agent)).remade_for(envs)
        moves.append(agent.predict(observations)[0].tolist())
        observations = envs.step(moves[-1])[0]
    return moves


@pytest.mark.parametrize("options", MODES)
def test_a_budget_of_nodes_gives_the_same_moves_in_spells_and_on_threads(options):
    moves = moves_of(options, nodes=700)
    assert moves == moves_of(options, nodes=700, ms=1e6) == moves_of(options, threads=2, nodes=700)


@pytest.mark.parametrize("limits", [{"ms": 1e6}, {"nodes": 200_000}])
def test_each_board_of_a_batch_gets_the_whole_budget(limits):
    """The first board's search ends at once, since it has only one move."""
    batch, rival = open_game(2, size=7, snakes=2), [(5, 5), (5, 4), (5, 3)]
    batch.reset([0, 1], position_of([[(3, 3), (3, 2), (3, 1)], rival]))
    batch.reset(None, position_of([[(0, 0), (1, 0), (2, 0)], rival]), np.array([True, False]))
    agent = Minimax(SeatEnv(team_of(batch, [0])), depth=5, **limits)
    agent.act(agent.batch.latest, 2)
    assert agent.planner_state.tools.state["depth"] >= 5


def test_the_first_move_after_set_options_has_its_budget():
    envs = gym.make_vec(BATTLE, 1)
    observations, _ = envs.reset(seed=0)
    agent, nodes = Minimax(envs, nodes=300), []
    for _ in range(2):
        agent.predict(observations)
        nodes.append(agent.planner_state.tools.state["nodes"][0])
        envs.set_options(food_chance=50)
    assert nodes[0] == nodes[1] >= 300


def test_a_deadline_takes_the_place_of_the_usual_budget():
    env = gym.make(BATTLE, snakes=2)
    observation, _ = env.reset(seed=0)

    def reach(seconds, **limits):
        agent = Minimax(env, **limits)
        with due_at(perf_counter() + seconds):
            agent.predict(observation)
        return agent.planner_state.tools.state[0]

    assert reach(math.inf)["nodes"] == USUAL_NODES
    assert reach(100, nodes=9000)["nodes"] == 9000
    assert reach(100, depth=7)["nodes"] > USUAL_NODES
    assert (
        0 < reach(0)["nodes"] == reach(math.inf, ms=0)["nodes"] == reach(0, ms=1e6)["nodes"] < 200
    )


@pytest.mark.parametrize("limits", [{"nodes": 0}, {"ms": -1}, {"ms": "1"}, {"depth": 61}])
def test_a_bad_limit_is_refused(limits):
    with pytest.raises(BadInput, match=next(iter(limits))):
        Minimax(gym.make(BATTLE), **limits)


@pytest.mark.parametrize("options", [{}, {"wrap": True}, {"royale": True}])
def test_each_agent_beats_the_one_below(options):
    for pair in (("minimax:nodes=300", "flood"), ("flood", "greedy")):
        scores = snake_agents.match(pair, "battle", 40, snakes=2, **options).scores.sum(axis=0)
        assert scores[0] > 2 * scores[1], pair


def test_minimax_wins_most_games_against_three_floods():
    report = snake_agents.evaluate("minimax:nodes=300", "battle", 40, opponents="flood")
    assert report.win_rate > 0.6


def test_flood_does_not_gamble_on_food_that_heads_surround():
    """Any move can meet a head, but in the middle it would have no next move."""
    bodies = [[(3 + x * far, 3 + y * far) for far in (1, 2, 3)] for x, y in STEPS]
    assert move_in("flood", bodies, food=[(3, 3)]) in ("left", "right")


def test_in_constrictor_minimax_wins_most_duels_against_flood():
    options = {"constrictor": True, "size": (10, 11), "snakes": 2, "opponents": "flood"}
    assert snake_agents.evaluate("minimax:nodes=1000", "battle", 200, **options).win_rate > 0.72
