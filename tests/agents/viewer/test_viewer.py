import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from snake_agents import evaluate, record
from snake_agents.viewer import recorder as film
from snake_agents.viewer.live_game import LiveGame
from snake_agents.viewer.thoughts import chooser_of
from snake_agents.viewer.window import Viewer
from snake_env.rendering.picture import picture_of
from snake_env.rendering.window import pygame
from tests.helpers import AGENTS, run_python

STORED_RUN = Path(__file__).parents[2] / "data" / "run-format-1"
THOUGHTLESS = {"random", "greedy", "zigzag", "patrol"}


@pytest.fixture
def stage_for():
    stages = []

    def make(game, agent, by_hand=False, **options):
        pygame.display.init(), pygame.event.clear()
        show = LiveGame(agent, game, 0, options)
        show.by_hand = by_hand
        stages.append(Viewer(show, with_thoughts=False))
        return stages[-1]

    yield make
    for stage in stages:
        stage.window.destroy()


def tap(stage, *keys, seconds=0):
    for key in keys:
        for kind in (pygame.KEYDOWN, pygame.KEYUP):
            pygame.event.post(pygame.Event(kind, key=pygame.key.key_code(key)))
    stage.frame(seconds)


@pytest.mark.parametrize("actions", ["relative", "absolute"])
def test_quick_keys_are_queued_and_none_leads_into_the_neck(stage_for, actions):
    stage = stage_for("grid", "greedy", True, level="....*\n.....\n.>>H.", actions=actions)
    tap(stage, "left", "up", "up", "left", "space")
    heads = [(tap(stage, "n"), stage.show.batch.view(0).head)[1] for _ in range(3)]
    assert heads == [(1, 3), (1, 2), (1, 1)]


def test_pause_step_speed_restart_and_quit(stage_for):
    stage = stage_for("pursuit", "fuzzy")
    tap(stage, seconds=0.05)
    tap(stage, "space", seconds=1)
    tap(stage, "n", "n", seconds=1)
    assert stage.show.steps == 5
    tap(stage, "-", "-", "space", seconds=0.1)
    assert stage.show.steps == 8
    tap(stage, "r", "escape")
    assert (stage.show.episode, stage.show.steps, stage.is_open) == (1, 0, False)


@pytest.mark.parametrize(
    ("game", "agent", "options"),
    [("arena", "hunter", {}), ("pursuit", "patrol", {"tanks": 2, "actions": "continuous"})],
)
def test_a_selected_character_goes_to_the_keyboard_and_back(stage_for, game, agent, options):
    stage = stage_for(game, agent, **options)
    boards = stage.show.batch.world.boards
    angles = (boards.snakes if game == "arena" else boards.entities)["angle"][0]
    before = angles[1]
    tap(stage, "tab", "h", "left", "left", "n", "n", "n")
    turn = np.radians(10) if game == "arena" else 0.075
    assert (before - angles[1]) % (2 * np.pi) == pytest.approx(2 * turn)
    tap(stage, "h")
    assert stage.show.selected == 1 and not stage.show.by_hand


def test_the_keyboard_steers_and_splits_a_colonys_oldest_snake(stage_for):
    stage = stage_for("colony", "neural", True, walls=0, colonies=1, snakes=1, mass=3)
    row, column = stage.show.batch.view(0).snakes[0].body[0]
    tap(stage, "up", "n", "n", "s", "n")
    assert [it.body[0] for it in stage.show.batch.view(0).snakes] == [
        (row - 2, column),
        (row - 1, column),
    ]


def test_weights_follow_keys_and_mouse(stage_for):
    stage = stage_for("pursuit", "fuzzy")
    tap(stage, "down", "left", "left")
    track = stage._tracks[2]
    pygame.event.post(pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=track.center))
    pygame.event.post(pygame.Event(pygame.MOUSEMOTION, pos=(track.x - 50, 0)))
    pygame.event.post(pygame.Event(pygame.MOUSEBUTTONUP, button=1, pos=(0, 0)))
    tap(stage, "n")
    assert chooser_of(stage.show.place.runner.agent)[["distance", "angle", "time"]].item() == (
        1,
        0.9,
        -1,
    )


@pytest.mark.parametrize(
    ("game", "agent"),
    [(game, name) for game in AGENTS for name in AGENTS[game]] + [("grid", STORED_RUN)],
)
def test_every_agent_can_be_watched_and_most_show_thoughts(game, agent):
    show = LiveGame(agent, game, 0, {})
    for _ in range(3):
        show.step()
    (plain, _), (scene, bars) = show.scene(False), show.scene(True)
    has_thoughts = bars is not None or (picture_of(plain) != picture_of(scene)).any()
    assert has_thoughts == (agent not in THOUGHTLESS)
    if bars and bars.title == "Action probabilities":
        assert sum(bars.values.values()) == pytest.approx(1, abs=1e-5)


def test_a_long_game_is_sped_up_to_fit_and_is_the_one_evaluated(tmp_path, monkeypatch):
    monkeypatch.setattr(film, "MAX_FRAMES", 20)
    record("zigzag", "grid", tmp_path / "out.gif", 7, size=4)
    show = LiveGame("zigzag", "grid", 7, {"size": 4})
    while not show.is_over:
        show.step()
    assert show.steps == evaluate("zigzag", "grid", 1, 7, size=4).steps[0] > 40
    with Image.open(tmp_path / "out.gif") as gif:
        assert 10 <= gif.n_frames <= 20
        gif.seek(gif.n_frames - 1)
        assert (
            np.abs(np.array(gif.convert("RGB"), float) - picture_of(show.scene(False)[0])).mean()
            < 2
        )


@pytest.mark.parametrize("game", ["arena", "colony", "pursuit"])
def test_record_makes_a_video(snake, game):
    snake(f"watch {game} --record out.mp4 --thoughts --set max_steps=8")
    assert imageio_ffmpeg.count_frames_and_secs("out.mp4")[0] == (5 if game == "pursuit" else 9)


def test_with_no_display_it_says_what_to_do(tmp_path):
    output = run_python(
        """
        import os, sys, snake_agents.cli
        for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
            os.environ.pop(name, None)
        for line in ("watch grid --set size=2 --record a.gif", "play grid", "watch grid"):
            sys.argv = ["snake", *line.split()]
            try:
                snake_agents.cli.main()
            except SystemExit as stop:
                print(stop.code)
        """,
        cwd=tmp_path,
    )
    assert (tmp_path / "a.gif").exists()
    assert ["--record" in line for line in output.splitlines()] == [
        False,
        True,
        True,
    ] or sys.platform != "linux"


@pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
def test_a_real_window_takes_keys_resizes_and_closes(tmp_path):
    with subprocess.Popen(
        ["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1280x900x24"],
        stdout=subprocess.PIPE,
        text=True,
    ) as screen:
        try:
            environment = os.environ | {
                "DISPLAY": f":{screen.stdout.readline().strip()}",
                "SDL_VIDEODRIVER": "x11",
                "SDL_VIDEO_X11_WMCLASS": "snake",
            }
            line = "play grid --record a.gif --set grow=false --set win_score=1 --set"
            command = [sys.executable, "-m", "snake_agents", *line.split(), "level=.*#\n>H."]
            game = subprocess.Popen(command, env=environment, cwd=tmp_path)

            def xdotool(line):
                call = ["xdotool", *line.split()]
                return subprocess.run(call, env=environment, capture_output=True, timeout=40).stdout

            def wait_for(condition):
                deadline = time.monotonic() + 90
                while not condition():
                    assert time.monotonic() < deadline and game.poll() is None
                    time.sleep(0.05)

            def steer():
                # SDL first opens a window that it throws away, so any of these may fail.
                found = "search --onlyvisible --class snake"
                xdotool(f"{found} windowsize 500 300 windowfocus")
                xdotool("key Up")
                return (tmp_path / "a.gif").exists()

            try:
                wait_for(steer)
                xdotool("key Escape")
                assert game.wait(30) == 0
            finally:
                game.kill(), game.wait()
        finally:
            screen.terminate()
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 2
