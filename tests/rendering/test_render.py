import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import snake_env
from snake_env.engine import scene
from snake_env.grid import draw
from snake_env.rendering import picture, renderer
from snake_env.rendering.window import pygame
from tests.helpers import BATTLE, FORWARD, GRID, run_python, started


def test_a_frame_shows_each_thing_in_its_cell():
    frame = started("#..*\n>H..", render_mode="rgb_array").render()
    top, cell = picture.MARGIN + picture.SCORE_LINE, 120
    centres = frame[top + cell // 2 :: cell, picture.MARGIN + cell // 2 :: cell]
    assert frame.dtype == np.uint8
    assert [tuple(centres[it]) for it in ((0, 0), (0, 3), (1, 1))] == [
        scene.WALL,
        scene.FOOD,
        tuple(draw.HEAD),
    ]


@pytest.mark.parametrize("size", [2, (2, 256), 256])
def test_all_frames_of_an_env_have_one_shape(size):
    env = started(size=size, render_mode="rgb_array")
    shape = env.render().shape
    env.reset(options={"level": "H.*"})
    assert env.render().shape == shape


def test_a_vector_env_renders_each_board():
    envs = gym.make_vec(GRID, 2, render_mode="ansi")
    envs.reset(seed=4)
    assert envs.render() == (started(seed=4).render(), started(seed=5).render())


def test_closing_one_window_leaves_the_others(monkeypatch):
    one, other = (started("H...*", render_mode="human") for _ in range(2))
    pictures = started(render_mode="rgb_array")
    before = pictures.render()
    one.close(), one.close()
    shown = []
    monkeypatch.setattr(
        other._renderer._window, "_clock", type("Clock", (), {"tick": shown.append})()
    )
    other.step(FORWARD)
    assert other.render() is None
    assert len(shown) == 2
    other.close()
    pygame.quit()
    np.testing.assert_array_equal(pictures.render(), before)


def test_pictures_need_no_display_and_cost_nothing_until_asked_for():
    output = run_python(
        """
        import sys, gymnasium as gym
        env = gym.make("snake_env:SnakeGrid-v0", render_mode="rgb_array")
        env.reset(), env.step(0)
        print("pygame" in sys.modules, env.render().shape)
        """,
        SDL_VIDEODRIVER="no-such-driver",
    )
    assert output == "False (544, 512, 3)"


def test_another_envs_close_leaves_our_windows_working():
    """In a process of its own, since the fault was a crash."""
    output = run_python(
        """
        import gc, gymnasium as gym, snake_env
        from snake_env.rendering.window import pygame

        ours = [gym.make("SnakeGrid-v0", render_mode="human") for _ in range(3)]
        for env in ours:
            env.metadata["render_fps"] = 0
            env.reset()
        for end in ("close", pygame.display.quit, pygame.quit):
            other = gym.make("CartPole-v1", render_mode="human")
            other.reset()
            other.close() if end == "close" else end()
            other = gym.make("CartPole-v1", render_mode="human")
            other.reset()
            ours[0].step(0), ours[0].reset(), ours[1].reset(), gc.collect(), other.step(0)
            print(*(it.unwrapped._renderer._window._window.title for it in ours[:2]))
        for env in ours:
            env.close()
        other.step(0), other.close()
        """,
        SDL_AUDIODRIVER="dummy",
    )
    assert output.splitlines() == ["snake grid snake grid"] * 3


def test_under_plain_pygame_pictures_work_and_a_window_says_what_to_do(tmp_path):
    (tmp_path / "pygame.py").write_text("")  # like plain pygame, it has no IS_CE and no Window
    output = run_python(
        """
        import gymnasium as gym, snake_agents

        env = gym.make("snake_env:SnakeGrid-v0", render_mode="rgb_array")
        env.reset()
        print(env.render().shape, snake_agents.record("greedy", "grid", "a.gif", size=3).exists())
        try:
            gym.make("SnakeGrid-v0", render_mode="human").reset()
        except ImportError as error:
            print(error)
        """,
        cwd=tmp_path,
    )
    assert output.startswith("(544, 512, 3) True") and output.endswith("pip install pygame-ce")


@pytest.fixture
def no_display(monkeypatch):
    """SDL stays on the dummy driver, as if it had fallen back on it unasked."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    monkeypatch.delenv("SDL_VIDEODRIVER")
    monkeypatch.setattr(pygame, "Clock", lambda: type("Clock", (), {"tick": float})())
    renderer._tell_of_no_display.cache_clear()


def test_with_no_display_every_interface_prints_the_board_and_says_why_once(
    no_display, capsys, caplog
):
    options = {"render_mode": "human", "snakes": 2}
    for env, action in (
        (gym.make(BATTLE, **options).unwrapped, 0),
        (gym.make_vec(BATTLE, 2, **options), [0, 0]),
        (snake_env.parallel_env(BATTLE, **options), {"snake_0": 0, "snake_1": 0}),
        (snake_env.sb3.make_vec_env(BATTLE, 2, **options), np.zeros(2, int)),
        (snake_env.sb3.make_vec_env(BATTLE, seats="all", **options), np.zeros(2, int)),
    ):
        for call in (env.reset, lambda env=env, action=action: env.step(action), env.render):
            call()
            assert capsys.readouterr().out == f"{env.batch.view(0)}\n\n"
    assert caplog.text.count("no display") == 1


def test_gymnasiums_check_passes_with_no_display(no_display, capsys):
    check_env(gym.make(GRID).unwrapped)
    assert "H" in capsys.readouterr().out


def test_the_dummy_driver_shows_and_says_nothing(monkeypatch, capsys, caplog):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    started(render_mode="human").close()
    assert not capsys.readouterr().out and not caplog.text
