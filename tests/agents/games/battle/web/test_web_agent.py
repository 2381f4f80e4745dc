import copy
import json
import socket
import threading
import time
from collections import Counter
from pathlib import Path

import gymnasium as gym
import pytest

import snake_agents
from snake_agents.evaluation.shipping import Payload
from snake_agents.games.battle.web.client import Client
from snake_agents.sources.parse import parse_agent
from snake_agents.storage import bundle, runs
from snake_agents.support.trust import NeedsTrust
from snake_agents.training.bundling import gather
from snake_env.support.checks import BadInput
from tests.agents.games.battle.web.helpers import first_open

PATIENT = "#timeout=20000"


class FirstOpen:
    OPTIONS = {"actions": "absolute"}  # noqa: RUF012

    def act(self, board):
        return first_open(board.request())


def test_a_bot_plays_as_the_same_rule_does_in_python(new_bot):
    url, options = new_bot().url + "/bots/a.py" + PATIENT, {"size": 7, "max_steps": 30}
    ours, its = (snake_agents.evaluate(it, "battle", 5, **options) for it in (FirstOpen, url))
    assert (its.steps == ours.steps).all() and (its.causes == ours.causes).all()
    assert len(set(its.steps)) > 1 and its.summary()["counts"] == {"late": 0, "bad": 0}
    ours, its = (
        snake_agents.evaluate("greedy", "battle", 4, opponents=it, **options)
        for it in (FirstOpen, url)
    )
    assert (its.steps == ours.steps).all() and (its.scores == ours.scores).all()


def test_each_seat_hears_of_the_start_of_each_turn_and_of_the_end(new_bot):
    bot = new_bot(lambda handler, request: {"move": first_open(request), "shout": "ha" * 200})
    result = snake_agents.match([bot.url + PATIENT] * 2, "battle", 2, snakes=2, size=7)
    by_snake = {}
    for path, request in bot.calls:
        if request:
            key = request["game"]["id"], request["you"]["id"]
            by_snake.setdefault(key, []).append((path, request["turn"]))
    assert list(Counter(game for game, _ in by_snake).values()) == [2, 2]
    for calls in by_snake.values():
        turns = len(calls) - 2
        assert calls == [("/start", 0), *(("/move", it) for it in range(turns)), ("/end", turns)]
    assert sum(len(it["board"]["snakes"]) for it in bot.requests("/end")) == 2 * result.scores.sum()
    later = next(it for it in bot.requests("/move") if it["turn"])
    assert later["game"]["timeout"] == 20000
    assert [it["shout"] for it in later["board"]["snakes"]] == ["ha" * 128] * 2


@pytest.mark.parametrize("learner", ["greedy", FirstOpen])
def test_every_game_of_an_evaluation_is_ended(new_bot, learner):
    bot = new_bot()
    snake_agents.evaluate(learner, "battle", 3, snakes=2, max_steps=4, opponents=bot.url + PATIENT)
    assert [it["turn"] for it in bot.requests("/end")] == [4] * 3


def test_boards_seats_and_bots_are_asked_at_once(new_bot):
    everyone = threading.Barrier(6, timeout=20)

    def when_all_are_asked(handler, request):
        everyone.wait()
        return {"move": "left"}

    one, other = (new_bot(when_all_are_asked).url + PATIENT for _ in range(2))
    envs = gym.make_vec("SnakeBattle-v0", 2, opponents=[one, one, other])
    envs.reset(seed=0)
    envs.step([0, 0])
    assert (envs.unwrapped.batch.kernel_args.boards.snakes["heading"][:, 1:] == 3).all()
    envs.close()


def trickle(handler):
    for letter in b'HTTP/1.1 200 OK\r\nContent-Length: 14\r\n\r\n{"move": "up"}':
        handler.wfile.write(bytes([letter]))
        time.sleep(0.05)


FAULTS = {
    "silence": ("late", lambda it: time.sleep(0.5) or {"move": "up"}),
    "trickle": ("late", trickle),
    "no move": ("bad", lambda it: {"move": ["up"]}),
    "capitals": ("bad", lambda it: {"move": "UP"}),
    "no object": ("bad", lambda it: "up"),
    "no JSON": ("bad", lambda it: it.reply(b"\xff<html>")),
    "deep": ("bad", lambda it: it.reply(b"[" * 60_000)),
    "huge": ("bad", lambda it: {"move": "up", "shout": "a" * 2**17}),
    "status": ("bad", lambda it: it.reply(b'{"move": "up"}', 500)),
    "redirect": ("bad", lambda it: it.reply(b"", 307, Location="/elsewhere")),
    "hang up": ("bad", lambda it: setattr(it, "close_connection", True)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_late_or_bad_reply_repeats_the_last_move(new_bot, caplog, fault):
    kind, misbehave = FAULTS[fault]
    bot = new_bot(lambda it, request: misbehave(it) if request["turn"] == 1 else {"move": "right"})
    url = bot.url + ("#timeout=300" if kind == "late" else PATIENT)
    report = snake_agents.evaluate(url, "battle", 1, seed=1, snakes=1, wrap=True, max_steps=3)
    start, end = (bot.requests(it)[0]["you"]["head"] for it in ("/start", "/end"))
    assert end == {"x": (start["x"] + 3) % 11, "y": start["y"]}
    assert report.summary()["counts"] == {"late": 0, "bad": 0, kind: 1}
    assert f"gave a {kind} reply" in caplog.text and not bot.requests("/elsewhere")


def test_a_bot_may_drop_a_connection_that_it_kept_open(new_bot):
    def then_hang_up(handler, request):
        handler.close_connection = True
        return {"move": first_open(request)}

    report = snake_agents.evaluate(new_bot(then_hang_up).url + PATIENT, "battle", 2, max_steps=9)
    assert report.summary()["counts"] == {"late": 0, "bad": 0}


def test_a_copy_of_an_env_and_its_next_episode_are_new_games(new_bot):
    bot = new_bot()
    env = gym.make("SnakeBattle-v0", snakes=2, opponents=bot.url + PATIENT)
    env.reset(seed=0), env.step(0)
    twin = copy.deepcopy(env)
    twin.step(0), env.reset(), env.step(0)
    assert len({it["game"]["id"] for it in bot.requests("/start")}) == 3
    assert [it["game"]["id"] for it in bot.requests("/end")] == [bot.calls[1][1]["game"]["id"]]
    env.close(), twin.close(), twin.close()
    assert len(bot.requests("/end")) == 3


def test_mistakes_in_a_url_are_named(new_bot):
    bot = new_bot()
    for game, url, words in [
        ("battle", "http://", "is like"),
        ("battle", "http://127.0.0.1:port", "is like"),
        ("battle", bot.url.replace("//", "//me:secret@"), "is like"),
        ("battle", bot.url + "#timeout=0.5", "whole number"),
        ("battle", bot.url + "#speed=1", "timeout, at_once"),
        ("grid", bot.url, "cannot ask a bot"),
    ]:
        with pytest.raises(BadInput, match=words):
            snake_agents.evaluate(url, game, 1)
    assert not bot.calls
    bot.RequestHandlerClass = lambda *arguments: None
    with pytest.raises(BadInput, match="no Battlesnake bot answers"):
        snake_agents.evaluate(bot.url, "battle", 1)


def test_a_tournament_plays_a_bot_anew_and_a_strangers_does_not_call_it(new_bot, snake):
    url = (bot := new_bot()).url + PATIENT
    line = f"tournament battle {url} greedy random --set snakes=2 --set max_steps=9 --seeds 1"
    assert "Played 6 of 6" in snake(f"{line} --out results")
    assert "Played 4 of 6" in snake(f"{line} --out results")
    plan = Path("results/tournament.json")
    game = 2 * [url in it for it in json.loads(plan.read_text())["tables"]].index(True)
    watch = f"watch battle --tournament results --episode {game} --last 0 --record a.gif"
    assert not snake(watch)
    plan.write_text(plan.read_text() + "\n")
    bot.calls.clear()
    assert "--trust" in snake(watch) and not bot.calls
    assert not snake(f"{watch} --trust") and bot.requests("/move")


def test_a_run_keeps_its_opponents_url_and_calls_it_only_for_its_owner(new_bot, tmp_path):
    url = (bot := new_bot()).url + "/bot.py"
    options = {"obs": "moves", "actions": "relative", "opponents": url}
    record = {"env_id": "SnakeBattle-v0", "options": options, "algo": "ppo", "recipe": {}}
    record |= {"seed": 0, "steps": 0, "seconds": 0, "curve": []}
    files = gather(record, options)
    runs.write_record(tmp_path, record)
    with pytest.raises(NeedsTrust):
        snake_agents.evaluate(tmp_path, "battle", 1)
    assert not bot.calls
    bundle.store(tmp_path, record, files)
    assert runs.options_of(tmp_path)["opponents"] == url
    assert Payload.of([parse_agent(url, "battle")], options, True).options == options


def test_a_client_keeps_to_the_address_that_answered_while_it_does(new_bot, monkeypatch):
    port, dialled, refusing = new_bot().server_port, [], set()
    connect = socket.create_connection

    def dial(place, timeout):
        dialled.append(place[0])
        if place[0] in refusing:
            raise ConnectionRefusedError
        return connect(("127.0.0.1", port), timeout)

    monkeypatch.setattr(socket, "create_connection", dial)
    client = Client(f"http://localhost:{port}", 1)
    for call in range(3):
        if call == 2:
            refusing.add("127.0.0.1")
        assert client.send("", None, 20).result().fault is None
        client.hang_up()
    assert dialled == ["localhost", "127.0.0.1", "127.0.0.1", "localhost"]
