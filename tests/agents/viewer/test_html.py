"""The replay as HTML, mostly in a real browser."""

import base64
import io
import json
import re
from pathlib import Path

import gymnasium as gym
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from PIL import Image
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import snake_agents
import snake_env
from snake_agents.play.failures import Failure
from snake_agents.viewer import history
from snake_agents.viewer.html import filming
from snake_agents.viewer.html.clip import player_script
from snake_agents.viewer.recorded_game import clip_of_moves
from snake_agents.viewer.window import Viewer
from snake_env.engine.registry import GAMES
from snake_env.rendering.picture import picture_of, place_of, usual_size
from snake_env.rendering.window import pygame
from snake_env.support.checks import BadValue
from snake_env.user_files.references import load_reference
from tests.agents.games.battle.web.helpers import game_of_greedy
from tests.agents.viewer.helpers import live, played_out, tap
from tests.helpers import GRID, ROOT

DESKTOP, PHONE = (1280, 720), (390, 700)
NASTY = "</script><img src=x onerror=alert(1)> '\"&amp; <!-- {0} 蛇 ثعبان \u202e\U0001f40d"
TWO_STEPS_FROM_A_WALL = {"level": "....*\n>H..#\n....."}


class Player:
    """One player on the browser's page."""

    def __init__(self, browser, number=0):
        self.browser = browser
        self.host = browser.find_elements("class name", "snake-replay")[number]

    @classmethod
    def open(cls, browser, path, size=DESKTOP):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1}
        browser.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride", metrics | {"mobile": size == PHONE}
        )
        browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": size == PHONE})
        browser.get(Path(path).resolve().as_uri())
        player = cls(browser)
        player.until(lambda: player.text("#when"))
        return player

    def __getitem__(self, selector):
        return self.host.shadow_root.find_element("css selector", selector)

    def text(self, selector):
        return self[selector].get_property("textContent")

    @property
    def step(self):
        return int(self.text("#when").split()[-1])

    def until(self, condition):
        WebDriverWait(self.browser, 20, 0.02).until(lambda _: condition())

    def reaches(self, step):
        self.until(lambda: self.step == step)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def touch(self, selector, *moves):
        """Put a finger on the middle of this, move it right by so many pixels, and lift it."""
        box = self[selector].rect
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        steps = [("touchStart", 0), *(("touchMove", move) for move in moves)]
        events = [(kind, [{"x": x + move, "y": y}]) for kind, move in steps] + [("touchEnd", [])]
        for kind, points in events:
            self.browser.execute_cdp_cmd(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": points}
            )

    def picture(self, width, height):
        canvas = self["#picture"]
        style = f"width: {width}px; height: {height}px; max-height: none"
        self.browser.execute_script("arguments[0].style = arguments[1]", canvas, style)
        self.until(lambda: [*map(canvas.get_property, ("width", "height"))] == [width, height])
        url = self.browser.execute_script("return arguments[0].toDataURL()", canvas)
        image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
        return np.asarray(image.convert("RGB"), int)


def field_in_the_window(scene):
    """The field's pixels, and where labels lie on it, whose letters differ between fonts."""
    place = place_of(scene, usual_size(scene))
    rows, columns = np.indices((place.height, place.width))
    is_label = np.zeros(rows.shape, bool)
    for point, words in scene.labels:
        x, y = place.scale * np.add(point, scene.margin)
        is_label |= (abs(rows - y) < 16) & (abs(columns - x) < 10 * len(words.text))
    return picture_of(scene)[place.top + rows, place.left + columns], is_label


@pytest.fixture
def outside_game():
    miner = load_reference(str(ROOT / "examples/own_game/gem_miner/game.py"))
    snake_env.register("Miner-v0", miner.Miner, "miner")
    yield
    del GAMES["Miner-v0"], gym.registry["Miner-v0"]


@pytest.mark.parametrize(
    ("game", "agent", "options"),
    [
        ("grid", "astar", {}),
        ("arena", "hunter", {"max_steps": 60}),
        ("colony", "greedy", {"max_steps": 30}),
        ("pursuit", "fuzzy", {"max_steps": 60}),
        ("battle", "flood", {}),
        ("miner", "random", {}),
    ],
)
def test_the_picture_is_the_windows(
    game, agent, options, browser, outside_game, tmp_path, monkeypatch
):
    monkeypatch.setattr(filming, "_CHUNK_ITEMS", 3000)
    show = live(agent, game, **options)
    show.with_thoughts = True
    path = filming.film(show, last=0).save(tmp_path / "game.html")
    player, end = Player.open(browser, path), show.steps
    for step in (end, end // 2):
        player.press(Keys.LEFT * (player.step - step)), player.reaches(step)
        show.history.seek(step)
        shot = show.shot()
        expected, is_label = field_in_the_window(shot.scene)
        errors = abs(player.picture(*is_label.shape[::-1]) - expected).max(axis=2)[~is_label]
        assert errors.mean() < 1.5 and (errors > 80).sum() < 10  # edges are smoothed otherwise
        assert player.text("#status") == "".join(words.text for words in shot.scene.status)
        assert player.text("#players") == "".join(shot.names)
        assert player.text("#event") == shot.event
        assert all(bars.title in player.text("#thoughts") for bars in shot.bars)


def test_keys_mouse_and_touch(browser, tmp_path):
    path = snake_agents.record("zigzag", "grid", tmp_path / "game.html", last=5, size=6)
    end = played_out(live("zigzag", "grid", size=6)).steps
    player = Player.open(browser, path)
    assert player.step == end - 5
    for keys, step in [("b", end - 6), (Keys.END + "n", end), (Keys.HOME + Keys.RIGHT, 1)]:
        player.press(keys), player.reaches(step)
    player.press("+" * 9, " "), player.reaches(end)
    assert player["#speed"].get_property("value") == "256" and "won" in player.text("#status")
    player["[name=back]"].click(), player.reaches(end - 1)
    player["#timeline"].click()
    player.until(lambda: abs(player.step - end / 2) < 2)

    player = Player.open(browser, path, PHONE)
    controls = player["#controls"].rect
    assert controls["y"] + controls["height"] < PHONE[1]
    assert browser.execute_script("return document.documentElement.scrollWidth") == PHONE[0]
    player.touch("[name=back]"), player.reaches(end - 6)
    player.touch("#picture", -30, -75), player.reaches(end - 13)
    player.touch("#picture"), player.reaches(end)


def test_names_messages_and_each_agents_thoughts_stay_text(browser, tmp_path):
    def first(board):
        snake_agents.show_label(NASTY)
        snake_agents.show_label("\ud800", at=(1e30, 3))
        snake_agents.show_bars({NASTY: float("nan"), "b": -float("inf")}, NASTY)
        return "forward"

    def second(board):
        snake_agents.show_label("second thoughts")
        return "left"

    first.__name__ = first.__qualname__ = NASTY
    path = snake_agents.record([first, second], "arena", tmp_path / "a.html", last=9, max_steps=5)
    player = Player.open(browser, path, PHONE)
    assert NASTY in player.text("#players") and NASTY in browser.title
    assert not player.text("#thoughts")
    player.press("t")
    player.until(lambda: player.text("#thoughts") == f"{NASTY}{NASTY}nanb-inf{NASTY}")
    assert browser.execute_script("return document.documentElement.scrollWidth") == PHONE[0]
    player.press("p")
    player.until(lambda: player.text("#thoughts") == "second thoughts")
    assert not re.search(r"https?:|<img", path.read_text("utf-8"))


def test_a_page_of_many_clips_gives_keys_to_one_and_draws_only_those_in_sight(browser, tmp_path):
    died = clip_of_moves(GRID, TWO_STEPS_FROM_A_WALL, 0, 4, [0, 0, 0], NASTY, last=2, score=0)
    failure = Failure("error", NASTY)
    failed = clip_of_moves(GRID, TWO_STEPS_FROM_A_WALL, 0, 4, [0], "student-02", failure)
    page = died.element() + player_script() + 30 * failed.element() + player_script()
    (tmp_path / "class.html").write_text(page, "utf-8")
    first = Player.open(browser, tmp_path / "class.html")
    assert first.text("#event") == "Died at step 3: wall" and "step 1 on" in first.text("#cut")
    last = Player(browser, -1)
    assert not last.text("#when")
    last["#speed"].send_keys("")
    last.until(lambda: last.text("#event") == f"Failed at step 1: error, {NASTY}")
    last.press(Keys.LEFT), last.reaches(0)
    first["[name=back]"].click(), first.reaches(2)


@pytest.mark.parametrize(("moves", "score"), [([0, 0], 0), ([0, 0, 0, 0], 0), ([0, 0, 0], 1)])
def test_moves_that_make_another_game_are_refused(moves, score):
    with pytest.raises(BadValue, match="went otherwise"):
        clip_of_moves(GRID, TWO_STEPS_FROM_A_WALL, 0, 0, moves, "student-01", score=score)


@pytest.mark.parametrize(("module", "most"), [(filming, 9000), (history, 200_000)])
def test_a_long_game_keeps_its_end_and_says_so(module, most, browser, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES", most)
    monkeypatch.setattr(filming, "_CHUNK_ITEMS", 5000)
    clip = filming.film(show := live("safe", "grid", size=8), last=0)
    player = Player.open(browser, clip.save(tmp_path / "game.html"))
    assert player.step == show.steps and len(clip.element()) < most + 500
    player.press(Keys.HOME)
    player.until(lambda: player.text("#cut").endswith(f"from step {player.step} on."))
    assert 0 < player.step < show.steps - 10


def test_the_earliest_thoughts_make_room_for_steps(browser, tmp_path, monkeypatch):
    def noisy(board):
        snake_agents.show_label(np.random.default_rng(board.hunger).bytes(400).hex())
        return "left"

    monkeypatch.setattr(filming, "MAX_BYTES", 12_000)
    monkeypatch.setattr(filming, "_CHUNK_ITEMS", 1500)
    path = tmp_path / "game.html"
    snake_agents.record(noisy, "grid", path, last=1, thoughts=True, patience=50)
    player = Player.open(browser, path)
    assert len(player.text("#thoughts")) == 800
    player.press(Keys.HOME), player.reaches(0)
    assert player.text("#thoughts") == "Its thoughts on this step were not kept."


def test_a_won_game_is_small(tmp_path):
    path = snake_agents.record("safe", "grid", tmp_path / "won.html", size=12)
    assert path.stat().st_size < 300_000 and '"isCut":false' in path.read_text("utf-8")


def test_a_log_is_a_page_with_what_an_agent_would_have_played(browser, snake):
    requests = list(game_of_greedy(seed=2, size=7, snakes=2))
    Path("game.jsonl").write_text("\n".join(map(json.dumps, requests[3:])))
    assert not snake("watch battle --replay game.jsonl --agent greedy --last 999 --record a.HTML")
    player = Player.open(browser, "a.HTML")
    assert player.text("#when") == "game.jsonl, turn 3" and not player.text("#cut")
    assert player.text("#thoughts").count("greedy agrees") == 2


def test_a_game_in_the_window_is_saved_as_far_as_it_went(browser, tmp_path):
    pygame.display.init(), pygame.event.clear()
    stage = Viewer(live("astar", "grid"), filming.PageRecorder(tmp_path / "game.html"))
    tap(stage, "n", "n", "n", "b", "escape"), stage.run()
    Player.open(browser, tmp_path / "game.html").reaches(3)


def test_watch_opens_the_window_outside_a_notebook(monkeypatch):
    shown = []
    monkeypatch.setattr(Viewer, "run", lambda it: (shown.append(it.show), it.window.destroy()))
    assert snake_agents.watch("astar", "grid", episode=3, thoughts=True) is None
    assert shown[0].episode == 3 and shown[0].with_thoughts


def test_watch_shows_each_replay_once_in_a_notebook(tmp_path):
    call = 'snake_agents.watch("random", "grid")'
    cells = [f"import snake_agents\nreplay = {call}", call, "replay", f"for _ in 'ab': {call}"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert [len(cell.outputs) for cell in notebook.cells] == [1, 1, 1, 2]
    assert player_script() in notebook.cells[2].outputs[0].data["text/html"]
