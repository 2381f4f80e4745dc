import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import HTTPError

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from starlette.testclient import TestClient

from snake_agents.games.colony.server.app import new_app
from snake_agents.games.colony.server.host import Host

MANUAL = Path(__file__).parents[3] / "docs" / "server.md"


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
    app = new_app(Host(), 60, per_address=2)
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
def browser(tmp_path):
    programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
    if None in programs:
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    flags = (
        "headless disable-gpu disable-background-networking disable-component-update no-first-run"
    )
    for flag in flags.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(programs[1])) as driver:
        yield driver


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


def test_the_page_shows_a_bot_and_a_player_steers(server, manuals_bot, browser):
    browser.get(server.url)
    wait, element = WebDriverWait(browser, 30, 0.02), lambda name: browser.find_element("id", name)
    wait.until(
        lambda _: (
            manuals_bot in element("ranking").text and "greedy01 (house)" in element("ranking").text
        )
    )
    picture = "return document.getElementById('board').toDataURL()"
    first = browser.execute_script(picture)
    wait.until(lambda _: browser.execute_script(picture) != first)
    browser.execute_script(
        "drawRanking([{name: '<img src=x>', colony: 0, cells: 1, snakes: []}]);"
        "window.images = document.images.length"
    )
    assert browser.execute_script("return images") == 0
    element("name").send_keys("<b>x</b>", Keys.ENTER)
    wait.until(lambda _: "3 to 16 letters" in element("message").text)
    element("name").clear(), element("name").send_keys("Person", Keys.ENTER)
    wait.until(lambda _: "Arrow keys" in element("message").text)
    assert browser.execute_script("return player.session") not in browser.page_source

    def went(key, step):
        browser.find_element("tag name", "body").send_keys(key)
        body = next(bot for bot in server.get("board")["ranking"] if bot["name"] == "Person")[
            "snakes"
        ][0]
        return [a - b for a, b in zip(body[0], body[min(1, len(body) - 1)], strict=True)] == step

    for key, step in ((Keys.UP, [-1, 0]), (Keys.LEFT, [0, -1]), (Keys.DOWN, [1, 0])):
        wait_until(lambda key=key, step=step: went(key, step))
