import copy
import json

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snake_env
from snake_env.battle.position import options_of, seat_of
from snake_env.support.checks import BadInput
from tests.battle.helpers import UP, points, request_of, table_at
from tests.battle.referee import Referee
from tests.helpers import BATTLE

ONE, OTHER = [(2, 3), (1, 3), (0, 3), (0, 3)], [(8, 3), (8, 2), (7, 2)]
REQUEST = request_of(ONE, OTHER, food=[(5, 0), (0, 4)], hazards=[(1, 1)] * 3, size=(5, 9))


def changed(request, path, value):
    parent = request = copy.deepcopy(request)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return request


@pytest.mark.parametrize(
    "options",
    [
        {"size": (9, 14), "wrap": True, "royale": True, "shrink_every": 2, "hazard_damage": 3},
        {"constrictor": True, "wrap": True, "min_food": 3, "food_chance": 40},
        {"snakes": 1},
    ],
)
def test_a_request_gives_back_its_game_and_its_board(options):
    env = snake_env.parallel_env(BATTLE, **options)
    env.reset(seed=1)
    for _ in range(8):
        seen = env.step({name: it.argmax() for name, it in env.action_masks().items()})[0]
    seats = [it.seat for it in env.board.snakes]
    request = json.loads(json.dumps(env.board.request(seats[-1])))
    twin = snake_env.parallel_env(BATTLE, **options_of(request) | {"snakes": env.game.seats})
    assert twin.game.options() == env.game.options() and seat_of(request) == len(seats) - 1
    again = twin.reset(options={"position": request, "seats": seats})[0]
    assert twin.board.request(seats[-1]) == request and twin.agents == env.agents
    np.testing.assert_array_equal(list(again.values()), [seen[it] for it in env.agents])
    assert twin.reset() and twin.board.turn == 0


def test_the_seats_without_a_snake_are_out():
    env = table_at(REQUEST, snakes=4)
    assert env.agents == ["snake_0", "snake_1"] and env.board.hazards[1, 1] == 3
    env.reset(options={"position": REQUEST, "seats": [3, 1]})
    assert [(it.seat, it.heading) for it in env.board.snakes] == [(1, 0), (3, 1)]
    assert env.step({"snake_1": 1, "snake_3": 0})[1] == {"snake_1": -1, "snake_3": 1}
    assert env.board.request(1)["you"]["id"] == "snake_1"
    with pytest.raises(ValueError, match="no snake for seat 0"):
        env.board.request(0)
    for seats, message in (([1, 1], "its own"), ([1, 4], "at most 3"), ([0], "2 to 2 entries")):
        with pytest.raises(ValueError, match=message):
            env.reset(options={"position": REQUEST, "seats": seats})
    with pytest.raises(ValueError, match="learner's"):
        gym.make(BATTLE, size=(5, 9)).reset(options={"position": REQUEST, "seats": [1, 2]})


BODY = ("board", "snakes", 0, "body")
FAULTS = [
    (("board",), [], "board must be a JSON object"),
    (("board", "width"), 26, "board.width must be at most 25"),
    (("board", "width"), 10, r"needs an env with size=\(5, 10\)"),
    (("board", "height"), True, "whole number"),
    (("board", "snakes"), [], "1 to 16 entries"),
    (("board", "snakes"), [{}] * 3, "needs an env with snakes=3"),
    (("board", "snakes", 0, "health"), 0, "health must be at least 1"),
    (("board", "snakes", 0, "health"), 101, "health must be at most 100"),
    (("board", "snakes", 0, "length"), 3, "length is not that of its body"),
    (("board", "snakes", 0, "head"), {"x": 0, "y": 0}, "not the first cell"),
    (BODY, [], "1 to 48 entries"),
    (BODY, points([(0, 0)] * 49), "1 to 48 entries"),
    (BODY, points([(0, 0), (8, 0)]), r"body\[1\] is not beside"),
    (BODY, points([(0, 0), (0, 0), (1, 0)]), r"body\[1\] is not beside"),
    (BODY, points([(0, 0), (1, 0), (0, 0)]), r"\(0, 0\) more than once"),
    (BODY, points([(8, 4), (8, 3)]), r"\(8, 3\) more than once"),
    (BODY, points([(0, 5)]), "the y of a point in board.snakes.0..body must be at most 4"),
    (BODY, points([(0.5, 0)]), "whole number"),
    (("board", "food"), points([(1, 3)]), "more than once"),
    (("board", "food"), points([(-1, 3)]), "at least 0"),
    (("board", "hazards"), points([(0, 9)]), "at most 4"),
    (("board", "hazards"), [None], "must be a JSON object"),
    (("turn",), 2**63, "turn must be at most"),
    (("game", "ruleset", "name"), "squad", "must be one of standard"),
    (("game", "ruleset", "name"), "wrapped", "needs an env with wrap=True"),
]


def test_a_bad_position_is_refused_by_name_and_changes_nothing():
    env = table_at(REQUEST)
    before = env.get_state()
    for path, value, message in FAULTS:
        with pytest.raises(BadInput, match=message):
            env.reset(seed=5, options={"position": changed(REQUEST, path, value)})
    assert env.get_state() == before


def test_what_other_maps_and_servers_send_is_taken():
    request = changed(REQUEST, ("board", "hazards"), points([(0, 9), (0, 0)]))
    request["game"] |= {"map": "snail_mode"}
    request["game"]["ruleset"] |= {"settings": {"royale": {"shrinkEveryNTurns": 0}}}
    request["board"]["food"] = None
    board = table_at(request).board
    assert board.hazards.sum() == 1 and not board.food


def paths_in(data, path=()):
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    return [it for key in keys for it in [(*path, key), *paths_in(data[key], (*path, key))]]


def test_any_change_to_a_request_is_refused_or_plays_by_the_rules():
    env = table_at(REQUEST)
    request = env.board.request(0)
    odd = st.sampled_from([None, True, 1.5, float("nan"), "3", [], [[]], {}, {"x": 1}, 10**30])
    accepted = []

    @settings(max_examples=400)
    @given(st.sampled_from(paths_in(request)), st.integers(-1, 9) | odd)
    def check(path, value):
        try:
            env.reset(options={"position": changed(request, path, value)})
        except BadInput:
            accepted.append(False)
            return
        accepted.append(True)
        referee = Referee(env.board, env.game.config)
        env.step(dict.fromkeys(env.agents, UP)), referee.tick([UP, UP])
        referee.accept(env.board)

    check()
    assert 0.2 < np.mean(accepted) < 0.9
