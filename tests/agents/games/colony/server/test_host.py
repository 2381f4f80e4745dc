import gc
import json
import re
import tracemalloc

import numpy as np
import pytest

from snake_agents.games.colony.server import host as hosting
from snake_agents.games.colony.server.host import ColonyHost, Refusal
from snake_agents.games.colony.server.mirror import Mirror

STEPS = {"u": (0, -1), "d": (0, 1), "l": (-1, 0), "r": (1, 0)}


def join(host, name):
    session = json.loads(host.sign_up(name, None))["session"]
    return lambda move="": json.loads(host.poll(name, session, move))["data"]


def heads(data):
    return [(snake["body"][0]["x"], snake["body"][0]["y"]) for snake in data["snakes"]]


def empty_host():
    return ColonyHost(seed=1, size=(150, 200), walls=0, mass=6)


def test_the_replies_are_the_originals():
    host = ColonyHost(seed=0, size=(20, 30), walls=7, mass=90)
    reply = host.sign_up("Bot1", None)
    assert re.fullmatch(r'{"answer":"Hellow, Bot1!","session":"[0-9a-f]{32}"}', reply)
    reply = json.loads(host.poll("Bot1", json.loads(reply)["session"], ""))
    area, (snake,) = np.array(reply["data"]["area"]), reply["data"]["snakes"]
    assert reply["answer"] == "Sent game data." and area.shape == (32, 22)
    assert snake == {"num": 0, "body": [snake["body"][0]] * 3, "energe": 10, "dead": False}
    assert (
        area[heads(reply["data"])[0]] == 2
        and (area[[0, -1]] == -2).all()
        and (area[:, [0, -1]] == -2).all()
    )
    assert [(area[1:-1, 1:-1] == it).sum() for it in (-2, -1, 1)] == [7, 87, 0]


def test_commands_repeat_but_a_split_happens_once():
    host = empty_host()
    ask = join(host, "Bot1")
    for command, step in (("u", "u"), ("", "u"), ("_", "u"), ("rddd", "r"), ("d", "d"), ("l", "l")):
        if step == "l":
            ask("d"), host.tick()
        (before,) = heads(ask(command))
        host.tick()
        assert np.subtract(heads(ask())[0], before).tolist() == list(STEPS[step])
    (before,) = heads(ask("/"))
    host.tick()
    assert [len(snake["body"]) for snake in ask()["snakes"]] == [1, 2] and heads(ask())[0] == before
    host.tick()
    assert len(ask()["snakes"]) == 2 and heads(ask())[0] == (before[0] - 1, before[1])


def test_commands_reach_the_snakes_that_the_bot_saw_and_it_always_has_one():
    host = empty_host()
    ask = join(host, "Bot1")
    for command in "uuu/uuuuu":
        ask(command), host.tick()
    assert [it["energe"] for it in ask("uu")["snakes"]] == [1, 1]
    host.tick()  # the first snake starves
    (before,) = heads(ask("lr"))
    host.tick()
    assert heads(ask()) == [(before[0] + 1, before[1])]
    for _ in range(60):
        host.tick()
        assert ask()["snakes"]


def test_refusals():
    host = ColonyHost(["random"], mass=9)
    ask = join(host, "Bot1")
    for name in ("", "ab", "a" * 17, "<b>x</b>", "Bot 2", "Böt", "Bot2\n"):
        with pytest.raises(Refusal, match="3 to 16 letters"):
            host.sign_up(name, None)
    with pytest.raises(Refusal, match="cannot have 'é'"):
        host.sign_up("José", None)
    with pytest.raises(Refusal, match=r"^Name is busy\.$"):
        host.sign_up("bot1", None)
    for name, session in (("Bot1", "0" * 32), ("Bot1", "é"), ("Bot2", ""), ("random01", "")):
        with pytest.raises(Refusal, match="Wrong name or session"):
            host.poll(name, session, "u")
    before = host.batch.get_state(0)
    for move in ("uxu", "U", "u" * 1025):
        with pytest.raises(Refusal, match="A move is"):
            ask(move)
    assert host.batch.get_state(0) == before
    join(host, "Bot2")
    with pytest.raises(Refusal, match="full"):
        join(host, "Bot3")


def test_the_silent_are_dropped_and_memory_stays_flat(monkeypatch):
    host, sizes = ColonyHost(["neural"], seed=0, size=24, walls=5, mass=60), []
    monkeypatch.setattr(hosting, "SILENCE", -1)
    tracemalloc.start()
    for wave in range(120):
        for bot in range(5):
            host.sign_up(f"wave{wave}bot{bot}", "here")
        host.tick()
        if wave in (20, 119):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    board = host.batch.view(0)
    assert list(host.bots) == ["neural01"] and set(board.owners.flat) == {-1, 0}
    assert len(board.food) + sum(board.colony_cells) == 60 and sizes[1] - sizes[0] < 20_000


def test_a_joined_agent_sees_and_learns_what_a_house_bot_would():
    options = {"seed": 3, "size": (20, 30), "walls": 9, "mass": 250, "colonies": 1}
    agent = "neural:trained=no"  # it eats nothing on the tick before a mirror first sees it
    house, host = ColonyHost([agent], **options), ColonyHost([agent], **options)
    host.batch.opponents, host._house, host.bots["neural01"].session = [], [], "key"
    mirror = Mirror(agent, (32, 22))
    nets = [it.places[0].runner.agent for it in (house._house[0], mirror.controller)]
    house._house[0].learn(), nets[0].seed([0]), nets[1].seed([0])
    for _ in range(28):
        mirror.copy(json.loads(host.poll("neural01", "key", "", exact=True))["data"])
        host.poll("neural01", "key", mirror.commands())
        seen, true = (it.view(0) for it in (mirror._batch, host.batch))
        assert [it[2:] for it in seen.snakes] == [it[2:] for it in true.snakes]
        assert str(seen) == str(true) and seen.colony_cells == true.colony_cells
        np.testing.assert_array_equal(*(it.net.weights for it in nets))
        house.tick(), host.tick()
        assert str(house.batch.view(0)) == str(host.batch.view(0))


@pytest.mark.parametrize("ticks_a_poll", [1, 3])
def test_a_bot_that_skips_snakes_of_unchanged_energe_skips_none(ticks_a_poll):
    """So does the original bot, by place in the list. Meals, deaths and splits must not fool it."""
    host, rng = ColonyHost(seed=0, size=20, walls=0, mass=250, colonies=2), np.random.default_rng(0)
    session = json.loads(host.sign_up("Bot1", None))["session"]

    def energe(move="", exact=False):
        data = json.loads(host.poll("Bot1", session, move, exact))["data"]
        return [snake["energe"] for snake in data["snakes"]]

    last, last_true, true_repeats, most_snakes = {}, {}, 0, 0
    for _ in range(400):
        told, true = energe(), energe(exact=True)
        assert not dict(enumerate(told)).items() & last.items()
        assert all(1 <= a <= 10 and abs(a - b) <= 2 for a, b in zip(told, true, strict=True))
        assert energe("".join(rng.choice(list("udlr/"), len(told)))) == told  # the same tick
        true_repeats += len(dict(enumerate(true)).items() & last_true.items())
        last, last_true = last | dict(enumerate(told)), dict(enumerate(true))
        most_snakes = max(most_snakes, len(told))
        for _ in range(ticks_a_poll):
            host.tick()
    assert true_repeats > 50 and most_snakes > 10


def test_each_of_a_persons_keys_gets_a_tick():
    host = empty_host()
    session = json.loads(host.sign_up("Ann", None))["session"]
    host.press("Ann", session, "u", False), host.press("Ann", session, "ld", False)
    path = []
    for _ in range(5):
        path += heads(json.loads(host.poll("Ann", session, ""))["data"])
        host.tick()
    assert list(map(tuple, np.diff(path, axis=0))) == [STEPS[it] for it in "uldd"]


def test_a_mirror_survives_bodies_that_overlap_or_break():
    mirror, cells = Mirror("greedy", (9, 9)), lambda *xs: [{"x": x, "y": 2} for x in xs]
    bodies = [cells(1, 2, 3, 3), cells(3, 2, 1), cells(5, 7)]
    mirror.copy({"area": [[0] * 9] * 9, "snakes": [{"body": it, "energe": 0} for it in bodies]})
    assert len(mirror.commands()) == 3
    assert [len(it.body) for it in mirror._batch.view(0).snakes] == [4, 3, 2]
