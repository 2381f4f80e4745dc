import asyncio
import json
import re
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.testclient import TestClient
from uvicorn.server import ServerState

from snake_agents.base import listening
from snake_agents.base.server import Server
from snake_agents.games.colony.server.app import new_app
from snake_agents.games.colony.server.host import ColonyHost
from snake_agents.profiles.registry import profile_of
from snake_agents.sources.parse import parse_agent
from tests.helpers import ROOT

MANUAL = ROOT / "docs" / "server.md"


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_it_listens_on_loopback_and_stalled_clients_are_cut_off(server):
    assert server.url.startswith("http://127.0.0.1:")
    stalled = [socket.create_connection(("127.0.0.1", server.port), 20) for _ in range(2)]
    stalled[0].sendall(b"GET /game/?user=Slow HT")
    tick = server.get("board")["tick"]
    for connection in stalled:
        with connection:
            assert connection.recv(99) == b""
    assert server.get("board")["tick"] > tick


@pytest.mark.parametrize(
    ("request_bytes", "answer"),
    [
        (b"GET /game/?move=" + b"u" * 100_000, "at most 8192 bytes"),
        (b"hello\r\n\r\n", "not an HTTP"),
    ],
    ids=["huge", "garbage"],
)
def test_a_bad_request_gets_json(server, request_bytes, answer):
    with socket.create_connection(("127.0.0.1", server.port), 20) as connection:
        connection.sendall(request_bytes)
        assert answer in json.loads(connection.recv(9999).partition(b"\r\n\r\n")[2])["answer"]


def test_refusals_are_json_and_no_one_else_sees_a_session(server):
    session = server.get("game/?user=Secretive")["session"]
    assert server.get("game/?user=Secretive") == {"answer": "Name is busy."}
    assert (
        list(server.get("game/?user=Secretive&session=0"))
        == list(server.get("game/"))
        == ["answer"]
    )
    assert "data" in server.get(f"game/?user=Secretive&session={session}&move=u/_")
    assert session not in json.dumps(server.get("board"))
    with pytest.raises(HTTPError) as error:
        server.get("nothing")
    with error.value:
        assert "answer" in json.load(error.value)


def test_one_other_machine_cannot_fill_the_server():
    app = new_app(ColonyHost(), 60, per_address=2)
    one, other = (TestClient(app, client=(it, 1)) for it in ("192.0.2.1", "192.0.2.2"))
    replies = [
        client.get(f"/game/?user=Bot{at}").json() for at, client in enumerate([one] * 3 + [other])
    ]
    assert ["session" in it for it in replies] == [True, True, False, True]


def test_join_plays_an_agent(server, snake):
    output = snake(f"join {server.url} --agent greedy --name Joiner --ticks 12")
    assert output.splitlines()[-1].startswith("Joiner, tick 12: ")
    assert "Name is busy" in snake(f"join {server.url} --name Joiner")
    assert "none of the agents" in snake(f"join {server.url} --agent nobody")
    assert "URL is like" in snake("join file:///game")


@pytest.fixture
def manuals_bot(server):
    code = re.search(r"```py\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    assert len(code.splitlines()) <= 20
    with subprocess.Popen(
        [sys.executable, "-S", "-c", code, server.url, name := f"Doc{time.time_ns() % 10**9}"]
    ) as bot:
        yield name
        bot.kill()


def test_the_manuals_bot_plays(server, manuals_bot):
    wait_until(lambda: server.cells_of(manuals_bot) > 6)


def test_an_empty_session_signs_up(server):
    assert server.get("game/?user=Blank&session=&move=")["answer"] == "Hellow, Blank!"


def test_join_keeps_the_original_servers_pause_and_takes_its_refusal(snake):
    host, gaps, moves = ColonyHost(seed=0, size=20, walls=0, mass=30), [], []

    class Original(BaseHTTPRequestHandler):
        replied_at = 0.0

        def do_GET(self):
            gaps.append(time.monotonic() - Original.replied_at)
            query = dict(parse_qsl(urlsplit(self.path).query))
            moves.append(query.get("move"))
            if "session" not in query:
                reply = host.sign_up(query["user"], None)
            elif len(gaps) == 4:  # its timer has run late
                reply = '{"answer":"Between request must be pause 10 ms."}'
            else:
                host.tick()
                reply = host.poll(query["user"], query["session"], query.get("move", ""))
            Original.replied_at = time.monotonic()
            self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{reply}".encode())

    with HTTPServer(("127.0.0.1", 0), Original) as original:
        threading.Thread(target=original.serve_forever).start()
        try:
            output = snake(f"join 127.0.0.1:{original.server_port} --ticks 5")
        finally:
            original.shutdown()
    assert "tick 5: " in output and min(gaps) >= 0.05
    assert [bool(it) for it in moves] == [False, False, True, True, False, True, True, True]


def test_uvicorn_has_the_private_names_that_the_guard_uses():
    async def protocol():
        return listening.HttpToolsProtocol(
            uvicorn.Config(Starlette(), log_config=None), ServerState(), {}
        )

    made = asyncio.run(protocol())
    missing = [name for name in listening.PRIVATE_NAMES if not hasattr(made, name)]
    assert not missing, f"uvicorn has moved {missing}; mend {listening.__file__}"


def test_serve_and_join_go_through_the_games_profile(snake, monkeypatch):
    class Echo(Server):
        def serve(self, settings, say):
            say(f"{settings.port} {list(map(str, settings.agents))} {settings.options}")

        def join(self, url, agent, name, ticks):
            yield f"{url} {agent}"

    assert "has no server" in snake("serve pursuit")
    monkeypatch.setattr(profile_of("pursuit"), "server", Echo())
    assert (
        snake("serve pursuit --port 5 --agent patrol --set mice=3") == "5 ['patrol'] {'mice': 3}\n"
    )
    assert snake("join there --game pursuit") == "there fuzzy\n"


def test_a_file_plays_as_house_bot_and_joined_and_outlasts_its_errors(server, snake, caplog):
    Path("flaky.py").write_text(
        "def act(board):\n"
        "    assert board.you.body and board.steps != 2, 'the third move'\n"
        "    return ['up', 'left'][board.steps % 2]\n"
    )
    assert "flaky" in snake(f"join {server.url} --agent flaky.py --ticks 5").splitlines()[-1]
    assert caplog.text.count("AssertionError: the third move") == 2  # the line, and its traceback
    host, heads = ColonyHost([parse_agent("flaky.py", "colony", 5)], seed=1, walls=0, mass=6), []
    for _ in range(6):
        heads.append(host.batch.view(0).snakes[0].body[0])
        host.tick()
    assert np.diff(heads, axis=0)[2:].tolist() == [[0, -1], [-1, 0], [0, -1]]
    Path("broken.py").write_text("def act(")
    assert "SyntaxError" in snake("serve --agent broken.py --port 0")
