import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from snake_agents import Agent, evaluate, record
from snake_agents.viewer import panel, video
from snake_agents.viewer.gif import save_gif
from snake_agents.viewer.history import bytes_of
from snake_agents.viewer.window import Viewer
from snake_env.rendering import lettering
from snake_env.rendering.window import pygame
from tests.agents.viewer.helpers import drag, live, played_out, tap
from tests.helpers import AGENTS, DATA, run_python

STORED_RUN = DATA / "run-format-1"


@pytest.mark.parametrize("actions", ["relative", "absolute"])
def test_quick_keys_are_queued_and_none_leads_into_the_neck(stage_for, actions):
    stage = stage_for("grid", "greedy", True, level="....*\n.....\n.>>H.", actions=actions)
    tap(stage, "left", "up", "up", "left")
    heads = [(tap(stage, "n"), stage.show.view.head)[1] for _ in range(3)]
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
    boards = stage.show.batch.kernel_args.boards
    angles = (boards.snakes if game == "arena" else boards.entities)["angle"][0]
    before = angles[1]
    tap(stage, "tab", "h", "left", "left", "n", "n", "n")
    turn = np.radians(10) if game == "arena" else 0.075
    assert (before - angles[1]) % (2 * np.pi) == pytest.approx(2 * turn)
    tap(stage, "h")
    assert stage.show.selected == 1 and not stage.show.by_hand


def test_the_keyboard_steers_and_splits_a_colonys_oldest_snake(stage_for):
    stage = stage_for("colony", "neural", True, walls=0, colonies=1, snakes=1, mass=3)
    row, column = stage.show.view.snakes[0].body[0]
    tap(stage, "up", "n", "n", "s", "n")
    assert [it.body[0] for it in stage.show.view.snakes] == [
        (row - 2, column),
        (row - 1, column),
    ]


def test_every_key_is_listed_under_an_agents_bars(stage_for, monkeypatch):
    stage, written = stage_for("arena", "forager"), {}

    def write(picture, words, size, x, y):
        written[words.text] = (x + lettering.lettering(words, size).shape[1], y + size * 5 // 4)
        return lettering.write(picture, words, size, x, y)

    monkeypatch.setattr(panel, "write", write)
    tap(stage, "t", "n")
    assert "Threats: forward" in written
    for key, meaning in stage._legend():
        right, bottom = written[meaning]
        assert key in written and right <= panel.WIDTH and bottom <= stage.window.size[1]


def test_weights_follow_keys_and_mouse(stage_for):
    stage = stage_for("pursuit", "fuzzy")
    tap(stage, "down", "left", "left")
    drag(stage, 3, 0.5, -1)
    tap(stage, "n")
    weights = {name: it[0] for name, it in stage.show.sliders().items()}
    assert weights == {"distance": 1, "angle": 0.9, "time": -1}


@pytest.mark.parametrize(
    ("game", "agent"),
    [(game, name) for game in AGENTS for name in AGENTS[game]] + [("grid", STORED_RUN)],
)
def test_every_agent_can_be_watched_and_most_show_thoughts(game, agent):
    show = live(agent, game)
    for _ in range(3):
        show.step()
    plain, show.with_thoughts = show.shot(), True
    shot = show.shot()
    has_thoughts = bool(shot.bars) or (plain.picture() != shot.picture()).any()
    agents = AGENTS[game]
    assert has_thoughts == (
        agent not in agents or agents[agent].draw_thoughts != Agent.draw_thoughts
    )
    shares = [bars.values for bars in shot.bars if bars.title == "Action probabilities"]
    assert shares or agent != STORED_RUN
    assert all(sum(values.values()) == pytest.approx(1) for values in shares)


@pytest.mark.parametrize("colours", [3, 3000])
def test_every_frame_of_a_gif_is_as_pillow_would_show_it_alone(tmp_path, colours):
    rng = np.random.default_rng(0)
    paints = rng.integers(256, size=(colours, 3), dtype=np.uint8)
    frames = [paints[rng.integers(colours, size=(30, 50))]]
    for top, left in [(0, 0), (30, 50), (9, 20), (29, 49)]:  # the second changes nothing
        frames.append(frame := frames[-1].copy())
        frame[top::2, left::3] = paints[rng.integers(colours)] * (top > 0)
    save_gif(tmp_path / "a.gif", iter(frames), frames, [10, 20, 30, 40, 50])
    palette = Image.fromarray(np.vstack(frames)).quantize(255, Image.Quantize.MAXCOVERAGE, 1)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 5 and gif.info["loop"] == 0
        for place, frame in enumerate(frames):
            gif.seek(place)
            alone = Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
            assert np.array_equal(gif.convert("RGB"), alone.convert("RGB"))
            assert gif.info["duration"] == 10 * (place + 1)


def test_a_recording_of_large_frames_keeps_fewer(tmp_path, monkeypatch):
    size = bytes_of(live("zigzag", "grid", size=4).shot().scene)
    monkeypatch.setattr(video, "MAX_BYTES", 12 * size)
    with Image.open(record("zigzag", "grid", tmp_path / "out.gif", size=4)) as gif:
        assert 2 < gif.n_frames <= 13 < evaluate("zigzag", "grid", 1, size=4).steps[0]


def test_ctrl_c_closes_the_window_and_keeps_the_recording(tmp_path, monkeypatch):
    def frame(viewer, seconds):
        signal.raise_signal(signal.SIGINT)
        viewer._step()

    pygame.display.init()
    monkeypatch.setattr(Viewer, "frame", frame)
    with pytest.raises(KeyboardInterrupt):
        Viewer(live("zigzag", "grid"), video.VideoRecorder(tmp_path / "out.gif")).run()
    with Image.open(tmp_path / "out.gif") as gif:
        assert gif.n_frames == 2


def test_a_long_game_is_sped_up_to_fit_and_is_the_one_evaluated(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "MAX_FRAMES", 20)
    record("zigzag", "grid", tmp_path / "out.gif", 7, size=4)
    show = played_out(live("zigzag", "grid", seed=7, size=4))
    assert show.steps == evaluate("zigzag", "grid", 1, 7, size=4).steps[0] > 40
    with Image.open(tmp_path / "out.gif") as gif:
        assert 10 <= gif.n_frames <= 20
        gif.seek(gif.n_frames - 1)
        assert np.abs(np.array(gif.convert("RGB"), float) - show.shot().picture()).mean() < 2


@pytest.mark.parametrize("game", ["arena", "colony", "pursuit"])
def test_record_makes_a_video(snake, game):
    snake(f"watch {game} --record out.mp4 --thoughts --set max_steps=8")
    assert imageio_ffmpeg.count_frames_and_secs("out.mp4")[0] == (5 if game == "pursuit" else 9)


@pytest.mark.parametrize("name", ["12:30.mp4", "-a%d.MP4", "pipe:1.mp4", "é:.gif"])
def test_any_name_of_a_file_is_only_that(snake, name):
    snake(f"watch grid --agent zigzag --set size=4 --last 3 --record={name}")
    assert [it.name for it in Path().iterdir()] == [name]
    assert imageio_ffmpeg.count_frames_and_secs(Path(name).absolute())[0] >= 4


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("watch grid --agent bfs --agent dfs", "has one seat, and cannot take 2 agents"),
        ("watch pursuit --agent fuzzy --agent patrol --set tanks=1", "cannot take 2 agents"),
        ("watch grid --seed 1 --seed=2", "--seed is given twice"),
        ("join here --agent greedy --agent neural", "--agent is given twice"),
        ("train grid --out a --out b", "--out is given twice"),
        ("watch grid --worst --episode 3", "--worst picks the episode"),
        ("watch grid --episodes 3", "give --episode"),
        ("watch arena --tournament results", "needs --episode"),
        ("play arena --agent human --agent human", "only one agent"),
    ],
)
def test_nothing_that_is_given_is_dropped(snake, line, words):
    assert words in snake(line)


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
    if sys.platform == "linux":  # elsewhere there is always a display
        assert ["--record" in line for line in output.splitlines()] == [False, True, True]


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
