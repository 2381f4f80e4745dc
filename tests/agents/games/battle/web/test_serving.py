import contextlib
import copy
import itertools
import json
import re
import signal
import socket
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

import snake_agents
from snake_agents.games.battle.web import workers as working
from snake_agents.games.battle.web.app import Protocol, details_of, new_app
from snake_agents.games.battle.web.workers import Workers
from snake_agents.sources.parse import parse_agent
from snake_env.compiler import jit
from tests.agents.games.battle.web.helpers import game_of_greedy, position
from tests.helpers import ROOT

MANUAL = ROOT / "docs" / "battle-bots.md"
RIVAL = [(5, 5), (5, 4), (5, 3)]
#: Only right is safe.
CORNERED = [(0, 6), (0, 5), (0, 4)]


@contextlib.contextmanager
def serving(agent, count=2, margin=None, **options):
    with (
        contextlib.closing(Workers(parse_agent(agent, "battle"), options, count, 0)) as workers,
        TestClient(new_app(workers, details_of({}), margin)) as client,
    ):
        client.workers = workers
        client.move = lambda request: client.post("/move", json=request).json()["move"]
        yield client


def file_with(tmp_path, code, move_timeout=0.3):
    (tmp_path / "bot.py").write_text(f'OPTIONS = {{"actions": "absolute"}}\n{code}')
    return parse_agent(tmp_path / "bot.py", "battle", move_timeout)


@pytest.fixture(scope="module")
def greedy():
    with serving("greedy") as client:
        yield client


@pytest.mark.parametrize(
    "options",
    [
        {"size": (5, 19), "snakes": 1, "max_steps": 30},
        {"size": 7, "wrap": True, "constrictor": True},
        {"size": 25, "snakes": 16, "royale": True, "shrink_every": 2, "max_steps": 30},
    ],
    ids=["solo", "wrapped_constrictor", "royale"],
)
def test_any_board_is_played_as_in_the_env_with_nothing_new_compiled(greedy, caplog, options):
    requests, builds = list(game_of_greedy(**options)), len(jit._builds)
    height, width = requests[0]["board"]["height"], requests[0]["board"]["width"]
    steps = {(0, 1): "up", (1, 0): "right", (0, height - 1): "down", (width - 1, 0): "left"}
    pairs = [it for it in itertools.pairwise(requests) if it[0]["you"]["id"] == it[1]["you"]["id"]]
    for now, then in pairs:
        old, new = now["you"]["head"], then["you"]["head"]
        played = steps[(new["x"] - old["x"]) % width, (new["y"] - old["y"]) % height]
        assert greedy.move(now) == played
    assert len(pairs) > 3 and len(jit._builds) == builds and not caplog.text


def test_an_agent_sees_the_request_and_remembers_each_game_apart():
    seen = []

    class Diarist:
        def __init__(self):
            self.turns = []

        def act(self, board):
            self.turns.append(board.steps)
            rivals = [it.seat for it in board.rivals]
            seen.append((list(self.turns), rivals, board.hazards[1, 2], snake_agents.time_left()))
            return "left"

    third = [(1, 1), (1, 0), (2, 0)]
    with serving(Diarist, count=1, margin=4) as client:
        seen.clear()
        for game in "ab":
            assert client.move(position(RIVAL, CORNERED, third, game_id=game, turn=1)) == "left"
        later = position(RIVAL, CORNERED, third, game_id="a", turn=2)
        del later["board"]["snakes"][1]
        later["board"]["snakes"].reverse()
        later["board"]["hazards"] = [{"x": 1, "y": 2}] * 2
        client.move(later)
        client.post("/end", json=later | {"board": {"snakes": []}}).raise_for_status()
        client.move(later | {"turn": 3})
    assert [it[:3] for it in seen] == [([1], [1, 2], 0)] * 2 + [([1, 2], [2], 2), ([3], [1], 2)]
    assert 0 < seen[0][3] < 1 and 0 < seen[1][3] < 0.5  # two games share the worker
    assert snake_agents.time_left() == float("inf")


def test_a_file_that_fails_gets_a_safe_move_and_plays_on(tmp_path, caplog):
    code = """
import os
def act(board):
    if board.turn == 1: raise KeyError("oh")
    if board.turn == 2: return "sideways"
    if board.turn == 3: os._exit(1)
    while board.turn == 5: pass
    return "down"
"""
    with serving(file_with(tmp_path, code), count=1) as client:
        moves = [
            client.move(position(CORNERED, RIVAL, turn=turn, timeout=200 if turn == 5 else 20_000))
            for turn in (0, 1, 1, 2, 3, 4, 5, 6)
        ]
    assert moves == ["down", "right", "right", "right", "right", "down", "right", "down"]
    for words in ("KeyError: 'oh';", "is no move", "crashed", "no move in time"):
        assert caplog.text.count(words) == 1


def test_a_file_thinks_about_several_games_at_once_and_may_use_a_long_timeout(tmp_path):
    code = f"""
import os, time
def act(board):
    if board.turn:
        open({str(tmp_path)!r} + f"/{{os.getpid()}}.thinks", "w").close()
        while sum(it.endswith("thinks") for it in os.listdir({str(tmp_path)!r})) < 3:
            time.sleep(0.01)
        time.sleep(0.3)
    return "down"
"""
    requests = [position(CORNERED, RIVAL, game_id=it, timeout=20_000) for it in "abc"]
    with serving(file_with(tmp_path, code, 0.1), count=3) as client, ThreadPoolExecutor(3) as pool:
        assert list(pool.map(client.move, requests)) == ["down"] * 3


def test_games_that_never_end_are_forgotten(greedy):
    for number in range(2 * working.MOST_SNAKES):
        greedy.post("/start", json=position(CORNERED, RIVAL, game_id=str(number)))
    kept = sum(len(it._host._seats) for it in greedy.workers._workers)
    assert len(greedy.workers._snakes) == working.MOST_SNAKES >= kept > 0


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"", "not JSON"),
        (b"\xff{", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[1]", "JSON object"),
        (position(RIVAL) | {"you": {"id": "\ud800"}}, "`you`"),
    ],
    ids=range(5),
)
def test_a_bad_request_gets_400_and_the_cause(greedy, body, words):
    for path in ("/start", "/move"):
        reply = greedy.post(path, content=body if isinstance(body, bytes) else json.dumps(body))
        assert reply.status_code == 400 and words in reply.json()["error"]


def ruled(name, request):
    return request | {"game": request["game"] | {"ruleset": {"name": name}}}


def test_each_kind_of_fault_is_printed_once_and_gets_a_move_if_there_is_one(caplog):
    odd = {
        "not beside": position(CORNERED, [(3, 3), (5, 3)]),
        "at most 6": position(CORNERED, [(7, 0)]),
        "more than once": ruled("squad", position(CORNERED, RIVAL, RIVAL)),
        "ruleset.name": ruled("new\x1b[2J", position(CORNERED)),
        "at most 25": position([(0, 29), (0, 28), (0, 27)], size=30),
        "game.timeout": position(CORNERED, timeout=-1),
        "game.id": position(CORNERED, game_id=[]),
    }
    with serving("greedy", count=1) as client:
        for body in (b"", b"{", b"[1]", b"[2]"):
            assert client.post("/move", content=body).status_code == 400
        assert {client.move(request) for request in [*odd.values()] * 2} == {"right"}
        assert client.move(position([(0, 30), (0, 29), (0, 28)], size=31)) == "right"
    for words in (*odd, "not JSON", "JSON object"):
        assert caplog.text.count(words) == 1
    assert "\x1b" not in "".join(caplog.messages)


def test_the_agent_itself_plays_other_engines_positions(caplog):
    seen = []

    def act(board):
        seen.append((len(board.rivals), board.wrap, board.constrictor, board.hazards[3, 3]))
        return "left"

    with_dead, hazardous = position(RIVAL, CORNERED, RIVAL), position(RIVAL)
    with_dead["board"]["snakes"][2]["health"] = 0
    hazardous["board"]["hazards"] = [{"x": 3, "y": 3}] * 20_000
    rulesets = [ruled(name, position(RIVAL, CORNERED)) for name in ("squad", "wrapped-constrictor")]
    with serving(act, count=1) as client:
        seen.clear()
        for request in (with_dead, hazardous, *rulesets):
            client.move(request)
    assert seen == [(1, 0, 0, 0), (0, 0, 0, 255), (1, 0, 0, 0), (1, 1, 1, 0)] and not caplog.text
    assert len(json.dumps(hazardous)) < Protocol.most_bytes


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


SAMPLE = json.loads(json.dumps(position(CORNERED, RIVAL)))
SAMPLE["game"]["ruleset"]["settings"] = {"minimumFood": 1, "royale": {"shrinkEveryNTurns": 5}}
ODD = [None, True, -1, 0, 3, 2**31, 2**70, 0.5, float("nan"), "", "x", [], [[]], {}, {"x": 1}]


def test_no_value_in_any_place_breaks_the_server(greedy):
    statuses = Counter()

    @settings(max_examples=20)
    @given(st.sampled_from(list(places_in(SAMPLE))[1:]))
    def send_odd_values(place):
        for value in ODD:
            request = parent = copy.deepcopy(SAMPLE)
            for key in place[:-1]:
                parent = parent[key]
            parent[place[-1]] = value
            statuses[greedy.post("/move", content=json.dumps(request)).status_code] += 1
            assert greedy.post("/end", content=json.dumps(request)).status_code in (200, 400)

    send_odd_values()
    assert set(statuses) == {200, 400} and statuses[200] > statuses.total() / 5


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("battle --agent greedy --agent random", "one agent"),
        ("battle --agent nobody", "none of the agents"),
        ("battle --agent broken.py", "SyntaxError"),
        ("battle --about color=red", "#ff8800"),
        ("battle --about hat=big", "author, color"),
        ("battle --workers 0", "at least 1"),
        ("battle --tick 1", "takes no --tick"),
        ("--margin 0.1", "colony server takes no --margin"),
    ],
)
def test_the_command_names_mistakes(snake, line, words):
    Path("broken.py").write_text("def act(")
    assert words in snake(f"serve {line} --port 0")


def test_the_manuals_bot_plays_over_http_as_it_does_here(tmp_path):
    (bot := tmp_path / "bot.py").write_text(
        re.search(r"```py\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    )
    line = f"-m snake_agents serve battle --agent {bot} --port 0 --workers 2 --about author=123"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, *line.split()], **pipes) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            with urlopen(url) as reply:
                assert json.load(reply) == {"apiversion": "1", "color": "#00b282", "author": "123"}
            for sent in (
                b"hello\r\n\r\n",
                b"POST /move HTTP/1.1\r\nContent-Length: 9999999\r\n\r\n" + b" " * 2**20,
            ):
                with socket.create_connection(("127.0.0.1", int(url[17:-1])), 20) as connection:
                    connection.sendall(sent)
                    assert connection.recv(999).startswith(b"HTTP/1.1 400")
            here, there = (
                snake_agents.evaluate(it, "battle", 3, size=7, max_steps=60)
                for it in (str(bot), f"{url}#timeout=20000")
            )
        finally:
            server.send_signal(signal.SIGINT)
        assert server.stdout.read().splitlines() == [
            "A request was refused. That is not an HTTP request.",
            "A request was refused. A request is at most 1048576 bytes.",
        ]
    assert (here.steps == there.steps).all() and (here.causes == there.causes).all()
    assert here.steps.sum() > 30
