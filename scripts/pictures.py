"""Draws the pictures in docs/img."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import imsave

import snake_agents
from snake_env.grid.level import STEPS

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


def frame_after(name: str, steps: int, **options: Any) -> np.ndarray:
    env: Any = gym.make("SnakeGrid-v0", render_mode="rgb_array", **options)
    agent = snake_agents.make(name, env)
    observation, _ = env.reset(seed=1)
    for _ in range(steps):
        observation = env.step(agent.predict(observation)[0])[0]
    return env.render()


def draw_games() -> None:
    frames = [
        frame_after("safe", 150, walls=12, food=3),
        frame_after("filler", 1000),
        frame_after("safe", 500, level="cross"),
    ]
    imsave(FOLDER / "grid.png", np.hstack(frames))


def draw_arena() -> None:
    frames = []
    for debug in (False, True):
        opponents = ["hunter", "fuzzy", "astar"]
        env: Any = gym.make(
            "SerpentArena-v0", render_mode="rgb_array", opponents=opponents, debug=debug
        )
        agent = snake_agents.make("hunter", env)
        observation, _ = env.reset(seed=3)
        # Stop when a rival is close ahead, so that the sensor has something to show.
        while env.unwrapped.board.steps < 300 or observation[18:27].max() < 0.7:
            observation, _, terminated, truncated, _ = env.step(agent.predict(observation)[0])
            if terminated or truncated:
                observation, _ = env.reset()
        frames.append(env.render())
    imsave(FOLDER / "arena.png", np.hstack(frames))


def draw_search(axes: Any, name: str, **options: Any) -> None:
    env: Any = gym.make("SnakeGrid-v0", level=SEARCH_LEVEL)
    agent: Any = snake_agents.make(name, env, **options)
    agent.predict(env.reset()[0])
    assert agent.mind.tools.space.searches == 1, "the keys below are cells only in the first pass"
    board, space, plan = env.unwrapped.board, agent.mind.tools.space, agent.mind.memory
    rows, columns = np.divmod(space.seen["key"][space.seen["search"] == 1], board.size[1] + 2)
    shades = np.zeros(board.size)
    shades[rows - 1, columns - 1], shades[board.walls], shades[board.free_in > 0] = 1, 2, 3
    axes.imshow(shades, cmap=ListedColormap(["#f3f4f6", "#bfe0f5", "#707a8c", "#0a64aa"]))
    headings = plan.headings[0, : plan.notes["size"][0]]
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


if __name__ == "__main__":
    draw_games()
    draw_arena()
    draw_searches()
