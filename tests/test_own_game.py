"""examples/own_game, installed as the package of its own that it is."""

import ast
import json
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest

import snake_env
from snake_env.engine.registry import GAMES
from snake_env.user_files.references import load_reference
from tests.helpers import ROOT, run_python

EXAMPLE = ROOT / "examples" / "own_game"
miner = load_reference(str(EXAMPLE / "gem_miner" / "game.py"))
USES = """
    import contextlib, json, sys
    import gymnasium as gym, pygame, snake_env, snake_agents.cli

    def snake(line):
        sys.argv = ["snake", *line.split()]
        try:
            snake_agents.cli.main()
        except SystemExit as stop:
            assert not stop.code, stop.code

    snake_env.check_game("GemMiner-v0", compile_fields=True)
    env, envs = gym.make("GemMiner-v0", size=6), gym.make_vec("GemMiner-v0", 2, size=6)
    venv = snake_env.sb3.make_vec_env("miner", 2, seed=3, size=6)
    assert (env.reset(seed=3)[0] == envs.reset(seed=3)[0][0]).all()
    assert (venv.reset() == envs.reset(seed=3)[0]).all()
    gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json())).reset()
    with contextlib.redirect_stdout(sys.stderr):
        snake("list")
        snake("train miner --steps 60000 --out run --episodes 2")
        planned = snake_agents.evaluate("mcts:simulations=200", "miner", 4)
        assert planned.mean_score > 15, planned
        snake("watch miner --agent run --record miner.gif")
        pygame.display.init()
        keys = [pygame.Event(pygame.KEYDOWN, key=it) for it in (pygame.K_UP, pygame.K_ESCAPE)]
        pygame.event.get = lambda *_, **__: [keys.pop(0)] if keys else []
        snake("play miner")
    snake("eval miner run --episodes 30 --workers 1 --json")
"""


def test_once_installed_it_works_everywhere(tmp_path):
    source, site = shutil.copytree(EXAMPLE, tmp_path / "source"), tmp_path / "site"
    install = "pip install -q --no-deps --no-build-isolation --no-index --target"
    subprocess.run([sys.executable, "-m", *install.split(), site, source], check=True)
    path = os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")])
    ranking = json.loads(run_python(USES, tmp_path, PYTHONPATH=path))["agents"]
    scores = {row["agent"]: row["mean_score"] for row in ranking}
    assert set(scores) == {"run", "greedy", "random", "neural"}
    assert min(scores["run"], scores["greedy"]) > scores["random"] + 2
    assert (tmp_path / "miner.gif").stat().st_size


def test_it_uses_public_names_only():
    imported = {
        node.module
        for path in EXAMPLE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("snake")
    }
    assert imported and imported <= {"snake_env", "snake_agents"}


def forgetful_reset(params, board, rng):
    score = board.state.score
    miner.reset(params, board, rng)
    board.state.score = score


def unseeded_step(params, board, rng, action):
    return miner.step(params, board, rng, np.random.randint(4))


def overrunning_step(params, board, rng, action):
    board.pits[board.state.row + 1, 0] = False
    return miner.step(params, board, rng, action)


def unknown_cause(params, board, rng, action):
    return 0.0, 9


def partial_observe(params, board, scratch, out, i):
    out[i, 0] = 0


def large_observe(params, board, scratch, out, i):
    miner.observe(params, board, scratch, out, i)
    out[i, 0] = board.state.steps_in_dark


def changed(**parts):
    class Changed(miner.Miner):
        def setup(self):
            super().setup()
            self.logic = self.logic._replace(**parts)

    return Changed


class NoSuccess(miner.Miner):
    class info_type(NamedTuple):
        score: int


@pytest.fixture
def check():
    def register_and_check(game):
        snake_env.register("Faulty-v0", game)
        snake_env.check_game("Faulty-v0")

    yield register_and_check
    del GAMES["Faulty-v0"], gym.registry["Faulty-v0"]


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (changed(reset=forgetful_reset), "`reset` leaves something of the last episode"),
        (changed(step=unseeded_step), "one seed gave two different games"),
        (changed(step=overrunning_step), "an index is out of an array's bounds"),
        (changed(step=unknown_cause), "no index in `causes`"),
        (changed(observe=partial_observe), "`observe` must write every entry"),
        (changed(observe=large_observe), "outside its space"),
        (NoSuccess, "must have the field is_success"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_check_game_finds_the_usual_mistakes(check, game, message):
    with pytest.raises(ValueError, match=message):
        check(game)


def test_check_game_finds_what_a_saved_state_misses(check):
    def counting_observe(params, board, scratch, out, i):
        miner.observe(params, board, scratch, out, i)
        scratch[0] = scratch[0] + 1 if board.state.steps_in_dark else 0
        out[i, 5] = scratch[0] / 1e6

    class Counting(changed(observe=counting_observe)):
        def new_scratch(self, boards):
            return np.zeros(1)

    with pytest.raises(ValueError, match="keep all that changes in the board"):
        check(Counting)
