import hashlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import gymnasium as gym
import numpy as np

from snake_agents.profiles.registry import profile_of
from snake_env.engine.registry import GAMES, game_type

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
#: For every registered game, its agents.
AGENTS = {it.name: profile_of(it).agents for it in map(game_type, GAMES)}

GRID, ARENA = "SnakeGrid-v0", "SerpentArena-v0"
COLONY, PURSUIT, BATTLE = "SnakeColony-v0", "TankPursuit-v0", "SnakeBattle-v0"
OBSERVATIONS = ["ego", "lookahead", "grid", "tabular", "pixels", "local"]
FORWARD, LEFT, RIGHT = range(3)
#: Of the games for several players, with options under which they have several.
MULTIPLAYER = {
    it: kind.duel_options for it in GAMES if hasattr(kind := game_type(it), "duel_options")
}


def started(level=None, seed=0, **options):
    """A grid env without wrappers, after its first reset."""
    env = gym.make(GRID, level=level, **{"render_mode": "ansi", **options}).unwrapped
    env.reset(seed=seed)
    return env


def short(env_id):
    """Options that keep a game's episodes short."""
    return {"max_steps": 25} if hasattr(game_type(env_id).config_type(), "max_steps") else {}


def careful_action(env, rng):
    return int(rng.choice(np.flatnonzero(env.unwrapped.action_masks())))


def run_python(code, cwd=None, **environment):
    """The stdout of `code` in a new process."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | environment,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def digest_of_a_game(env_id, **options):
    env, digest = gym.make(env_id, render_mode="ansi", **options), hashlib.sha256()
    env.reset(seed=2027)
    for step in range(600):
        observation, *rest = env.step(step // 3 % env.action_space.n)
        if rest[1] or rest[2]:
            digest.update(
                repr(((observation * 20).astype(int).tolist(), rest, env.render())).encode()
            )
            env.reset()
    return digest.hexdigest()[:12]


def keep_ray_at_home(folder):
    """An environment in which a Ray that is started uses loopback alone, and writes only here."""
    # Without this file, Ray asks the clouds' metadata services where it is running.
    Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
