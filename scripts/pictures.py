"""Draws the pictures in docs/img. That of the live page needs Chromium and ChromeDriver."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import imsave
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import snake_agents
from snake_agents.fuzzy import membership
from snake_agents.profiles.registry import agent_options, profile_of
from snake_agents.viewer.gif import save_gif
from snake_agents.viewer.live_game import LiveGame
from snake_agents.viewer.logged_game import LoggedGame
from snake_agents.viewer.seating import seat_agents
from snake_agents.viewer.window import Viewer
from snake_env.grid.config import LAYOUTS
from snake_env.grid.level import STEPS
from snake_env.rendering.picture import picture_of
from snake_env.rendering.window import pygame

FOLDER = Path(__file__).parents[1] / "docs" / "img"
SEARCH_LEVEL = """
    .v............
    .v............
    .v......#.....
    .v......#.....
    .v......#.....
    .>>>H...#..*..
    ........#.....
    ........#.....
    ..............
    ..............
"""
#: By game and agent: for each option that bounds a membership, the statement and what is measured.
MEMBERSHIPS = {
    ("grid", "fuzzy"): {
        "cramped_bounds": ("it is cramped", "free cells in reach / length"),
        "room_bounds": ("it loses room", "cells cut off"),
        "course_bounds": ("it is off course", "degrees from the food"),
        "hunger_bounds": ("it is hungry", "steps unfed / cells"),
    },
    ("arena", "fuzzy"): {
        "snake_bounds": ("a bone is near", "distance / sector radius"),
        "density_bounds": ("bones are dense", "share of a full sector"),
        "wall_bounds": ("a wall is near", "distance / sector radius"),
    },
    ("arena", "forager"): {
        "snake_bounds": ("a bone is near", "distance / sector radius"),
        "wall_bounds": ("a wall is near", "distance / sector radius"),
        "head_bounds": ("a head is close", "distance / sensor radius"),
        "facing_bounds": ("it faces us", "degrees off its heading"),
        "in_way_bounds": ("it is in the way", "degrees from the sector"),
        "aside_bounds": ("the pellet is to that side", "degrees"),
        "edge_bounds": ("the pellet is by a wall", "distance / sensor radius"),
    },
    ("pursuit", "fuzzy"): {
        "reach": ("the target is near", "distance"),
        "spread": ("it is ahead", "degrees"),
        "devotion": ("it is long chased", "seconds"),
    },
}


def frame_after(name: str, steps: int, **options: Any) -> np.ndarray:
    env: Any = gym.make("SnakeGrid-v0", render_mode="rgb_array", **options)
    agent = snake_agents.make(name, env)
    observation, _ = env.reset(seed=1)
    for _ in range(steps):
        observation = env.step(agent.predict(observation)[0])[0]
    return env.render()


def draw_grid() -> None:
    frames = [
        frame_after("safe", 150, walls=12, food=3),
        frame_after("filler", 1000),
        frame_after("safe", 500, level="cross"),
    ]
    imsave(FOLDER / "grid.png", np.hstack(frames))


def draw_layouts() -> None:
    rows = [
        [
            frame_after("safe", 60, layout=layout, start_level=level, num_levels=1)
            for level in range(5)
        ]
        for layout in LAYOUTS
    ]
    imsave(FOLDER / "layouts.png", np.vstack([np.hstack(row) for row in rows])[::2, ::2])


def show_after(agent: str, game: str, steps: int, seed: int = 0, **options: Any) -> LiveGame:
    show = LiveGame(*seat_agents([agent], game, seed, options))
    for _ in range(steps):
        show.step()
    return show


def picture_now(show: LiveGame, size: tuple[int, int] | None = None) -> np.ndarray:
    """The game's own picture, with no caption and no marks."""
    return picture_of(show.game.draw(show.view), size)


def draw_arena() -> None:
    show = show_after("hunter", "arena", 300, opponents=["hunter", "fuzzy", "astar"])
    show.select_next()
    show.select_next()
    show.with_thoughts = True
    # Stop when the sensor has something to show.
    while sum(max(bars.values.values()) >= 0.2 for bars in show.shot().bars) < 2:
        show.step()
    imsave(FOLDER / "arena.png", np.hstack([picture_now(show), picture_of(show.shot().scene)]))


def draw_battle() -> None:
    shows = [
        show_after("ppo", "battle", 70, 1, opponents="ppo"),
        show_after("flood", "battle", 85, 1, opponents="flood", royale=True, wrap=True),
        show_after("flood", "battle", 16, 1, opponents="flood", constrictor=True),
    ]
    imsave(FOLDER / "battle.png", np.hstack([picture_now(show) for show in shows]))


def draw_games() -> None:
    """Each show, with the steps that it makes for a frame."""
    shows = [
        (show_after("ppo", "grid", 600), 1),
        (show_after("ppo", "battle", 40, 1, opponents="ppo"), 1),
        (show_after("ppo", "arena", 500, opponents="hunter", size=450), 2),
        (show_after("greedy", "colony", 10, size=28, walls=25, mass=190, snakes=2), 1),
        (show_after("fuzzy", "pursuit", 30, size=400, tanks=2, mice=10, opponents="patrol"), 4),
    ]
    frames = []
    for _ in range(90):
        frames.append(np.hstack([picture_now(show, (400, 432)) for show, _ in shows]))
        for show, steps in shows:
            for _ in range(steps):
                show.step()
    save_gif(FOLDER / "games.gif", frames, frames[::40], [70] * len(frames))


def save_window(show: LiveGame, name: str) -> None:
    viewer = Viewer(show)
    viewer.frame(0)
    pygame.image.save(viewer.window.get_surface(), FOLDER / f"{name}.png")


def draw_window() -> None:
    chase = show_after("fuzzy", "pursuit", 75, tanks=3)
    view = chase.batch.view(0)
    while np.sort(np.hypot(*(view.mice.positions - view.tanks.positions[0]).T))[2] > 150:
        chase.step()  # until there are mice to choose between
    worst = snake_agents.evaluate("astar", "grid").worst
    death = LiveGame(*seat_agents(["astar"], "grid", 0, {}), worst)
    while not death.is_over:
        death.step()
    shows = {"window": show_after("filler", "grid", 301), "pursuit": chase, "death": death}
    for name, show in shows.items():
        show.with_thoughts = True
        save_window(show, name)


def draw_replay() -> None:
    """Of a log that is written here."""
    played, lines = show_after("flood", "battle", 0, opponents="flood", royale=True), []
    while not played.is_over:
        lines.append(json.dumps(played.batch.view(0).request()))
        played.step()
    with tempfile.TemporaryDirectory() as folder:
        (log := Path(folder, "game.jsonl")).write_text("\n".join(lines))
        show = LoggedGame(log, "battle", ["minimax"])
    for _ in range(60):
        show.step()
    save_window(show, "replay")


def draw_search(axes: Axes, name: str, **options: Any) -> None:
    env: Any = gym.make("SnakeGrid-v0", level=SEARCH_LEVEL)
    agent: Any = snake_agents.make(name, env, **options)
    agent.predict(env.reset()[0])
    board, space, plan = (
        env.unwrapped.board,
        agent.planner_state.tools.space,
        agent.planner_state.memory,
    )
    rows, columns = np.divmod(space.seen["cell"][space.seen["search"] > 0], board.size[1] + 2)
    shades = np.zeros(board.size)
    shades[rows - 1, columns - 1], shades[board.walls], shades[board.free_in > 0] = 1, 2, 3
    axes.imshow(shades, cmap=ListedColormap(["#f3f4f6", "#bfe0f5", "#707a8c", "#0a64aa"]))
    headings = plan.headings[0, : plan.notes["steps"][0]]
    path = np.cumsum([board.head, *(STEPS[heading] for heading in headings)], axis=0)
    axes.plot(path[:, 1], path[:, 0], color="#11151c", linewidth=1.5)
    axes.plot(*board.food[0][::-1], "o", color="#f0a514")
    label = " ".join([name, *options.values()])
    axes.set_title(f"{label}\n{agent.counts()['nodes'][0]} nodes, {len(headings)} steps", size=10)
    axes.set_axis_off()


def draw_searches() -> None:
    figure = Figure(figsize=(11, 2.1), dpi=130, layout="constrained")
    panels = figure.subplots(1, 5)
    draw_search(panels[0], "dfs")
    draw_search(panels[1], "bfs")
    for axes, heuristic in zip(panels[2:], ("manhattan", "euclidean", "direction"), strict=True):
        draw_search(axes, "astar", heuristic=heuristic)
    figure.savefig(FOLDER / "searches.png")


def draw_memberships(game: str, agent: str) -> None:
    """The agent's membership functions, with its default options."""
    defaults: dict[str, Any] = agent_options(profile_of(game).agents[agent])
    plots = MEMBERSHIPS[game, agent]
    columns, rows = min(len(plots), 4), math.ceil(len(plots) / 4)
    figure = Figure(figsize=(2.3 * columns, 1.7 * rows), dpi=110, layout="constrained")
    for place, (option, (statement, measure)) in enumerate(plots.items(), 1):
        given = defaults[option]
        bounds = {"reach": (given, 0), "spread": (given, 0), "devotion": (0, given)}.get(
            option, given
        )
        values = np.sort([0, *bounds, 1.25 * max(bounds)])
        axes = figure.add_subplot(rows, columns, place)
        axes.plot(values, [membership(value, *bounds) for value in values], color="#0a64aa")
        axes.set_title(f"{statement}\n{option}", size=9)
        axes.set_xlabel(measure, size=9)
        axes.set_xticks(bounds, [f"{bound:g}" for bound in bounds], size=9)
        axes.set_yticks((0, 1), ("0", "1"), size=9)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(FOLDER / f"memberships-{game}-{agent}.png")


def save_live_page(url: str) -> None:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    options.add_argument("--headless")
    options.add_argument("--disable-background-networking")
    if sys.platform != "win32" and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # or Chromium refuses to run as root
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as browser:

        def wait_for(element: str, pattern: str) -> None:
            wait = WebDriverWait(browser, 60, 0.05)
            wait.until(lambda _: re.search(pattern, browser.find_element("id", element).text))

        screen = {"width": 1000, "height": 640, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get(url)
        wait_for("tick", r"[6-9]\d")  # so that the house bots have grown
        browser.find_element("id", "name").send_keys("Ann", Keys.ENTER)
        wait_for("ranking", "Ann")
        browser.find_element("tag name", "body").send_keys(Keys.UP, Keys.LEFT)
        time.sleep(0.5)
        browser.save_screenshot(FOLDER / "server.png")


def draw_server() -> None:
    line = "-m snake_agents serve --port 0 --seed 1 --set size=40 --set walls=20 --set mass=300"
    house = [f"--agent={name}" for name in ("greedy", "neural", "greedy", "ppo")]
    command = [sys.executable, *line.split(), *house]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            save_live_page(server.stdout.readline().split()[-1])
        finally:
            server.terminate()


if __name__ == "__main__":
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    pygame.display.init()
    draw_grid()
    draw_replay()
    draw_layouts()
    draw_arena()
    draw_battle()
    draw_searches()
    for game, agent in MEMBERSHIPS:
        draw_memberships(game, agent)
    draw_games()
    draw_window()
    draw_server()
