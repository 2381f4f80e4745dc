"""`safe` and `filler` never collide where there is a way to live."""

import numpy as np
import pytest

import snake_agents
from tests.agents.games.grid.survival_referee import STEPS, SurvivalReferee
from tests.helpers import GRID, started

CAREFUL = ["safe", "filler"]
RULES = [
    {},
    {"food": 3},
    {"wrap": True},
    {"wrap": True, "food": 2, "actions": "absolute"},
    {"actions": "absolute"},
    {"grow": False, "win_score": 2, "food": 2},
    {"grow": False, "wrap": True},
]


def random_level(rng, wrap=False, sides=(2, 6), **_):
    """Some walls, and a snake that has wandered for a few steps or until it is nearly stuck."""
    size = rng.integers(*sides, 2, endpoint=True)
    rows = np.where(rng.random(size) < rng.choice([0, 0, 0.1, 0.3]), "#", ".")
    head = tuple(rng.integers(size))
    rows[head], trail = "H", []
    for _ in range(rng.choice([0, 1, 3, rows.size, rows.size, rows.size])):
        for heading in rng.permutation(4):
            cell = np.add(head, STEPS[heading])
            if (wrap or (cell == cell % size).all()) and rows[tuple(cell % size)] == ".":
                rows[head], trail, head = "^>v<"[heading], [*trail, head], tuple(cell % size)
                rows[head] = "H"
                break
    for _ in range(min(rng.integers(1, 7), len(trail) // 2)):
        rows[head], head = ".", trail.pop()
        rows[head] = "H"
    return "\n".join(map("".join, rows)) if (rows == ".").any() else "H."


def play_under_the_referee(env, agent, level, seed, options, steps=40):
    """Check that no move adds to the risk. Return whether the snake had to find a way out."""
    observation, _ = env.reset(seed=seed, options={"level": level})
    board = env.board
    referee = SurvivalReferee(board, options)
    is_free = referee.is_on_a_loop(board.body, board.heading, board.food)
    escapes = referee.risk_of(board) < 1 and not is_free
    for _ in range(steps):
        action = int(agent.predict(observation)[0])
        least, taken = referee.risk_of(board), referee.risk_of_action(board, action)
        assert float(taken) == pytest.approx(float(least)), f"{action} in\n{env.render()}"
        observation, _, ended, _, _ = env.step(action)
        if ended:
            break
    return escapes


@pytest.mark.parametrize("name", CAREFUL)
def test_it_coils_round_the_food_until_the_body_opens(name):
    level = ".>v.*..\n>^>v...\n^..v...\n^..v...\n^..v...\n^..v...\n^<.>>H."
    assert set(snake_agents.evaluate(name, GRID, 20, level=level).causes) <= {"won", "starved"}


@pytest.mark.parametrize("name", CAREFUL)
@pytest.mark.parametrize("options", RULES, ids=str)
def test_no_move_adds_to_the_risk_from_random_positions(name, options):
    env, rng = started(size=6, **options), np.random.default_rng(0)
    agent = snake_agents.make(name, env)
    escapes = [
        play_under_the_referee(env, agent, random_level(rng, **options), seed, options, 12)
        for seed in range(80)
    ]
    assert any(escapes)


@pytest.mark.parametrize("name", CAREFUL)
@pytest.mark.parametrize("options", [{}, {"walls": 3, "food": 2}], ids=str)
def test_no_move_adds_to_the_risk_from_the_ends_of_astars_games(name, options):
    env = started(size=6, **options)
    astar, agent, escapes = snake_agents.make("astar", env), snake_agents.make(name, env), []
    for seed in range(12):
        observation, levels = env.reset(seed=seed)[0], []
        while not env.board.cause:
            levels.append(env.render())
            observation = env.step(astar.predict(observation)[0])[0]
        escapes += [play_under_the_referee(env, agent, it, seed, options, 12) for it in levels[-9:]]
    assert any(escapes)


@pytest.mark.parametrize("name", CAREFUL)
@pytest.mark.parametrize("grow", [False, True])
def test_a_lone_head_keeps_out_of_a_dead_end(name, grow):
    report = snake_agents.evaluate(name, GRID, 3, level="H...*\n..###", grow=grow)
    assert set(report.causes) == {"starved"}


@pytest.mark.parametrize("side", [20, 40])
def test_it_waits_out_a_long_body_in_a_large_pocket(side):
    """The snake walls off the top of the board, and lies in rows below that."""
    rows = ["*" + "." * (side - 1), *["." * side] * (side // 2 - 1), ">" * (side - 1) + "H"]
    for row in range(side // 2 - 2):
        rows.append(">" * (side - 1) + "^" if row % 2 else "^" + "<" * (side - 1))
    rows[side // 2 - 1], rows[side // 2] = "." * (side - 1) + "H", ">" * (side - 1) + "^"
    env = started("\n".join(rows))
    agent, (observation, _) = snake_agents.make("safe", env), env.reset(seed=0)
    for _ in range(env.board.length):
        observation, _, ended, _, _ = env.step(agent.predict(observation)[0])
        assert not ended
