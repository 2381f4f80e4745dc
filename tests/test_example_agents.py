"""The classic agents of examples/agents. The starters' test is in test_hand_written.py."""

import runpy
import shutil

import numpy as np
import pytest

from snake_agents import evaluate
from tests.helpers import ARENA, GRID, ROOT

EXAMPLES = ROOT / "examples" / "agents"


@pytest.mark.parametrize(
    ("file", "game", "options", "least"),
    [
        ("astar.py", GRID, {}, 30),
        ("astar.py", GRID, {"size": 8, "wrap": True, "walls": 5, "food": 3}, 20),
        ("fuzzy_grid.py", GRID, {}, 18),
        ("fuzzy_arena.py", ARENA, {"max_steps": 400}, 5),
    ],
)
def test_an_example_scores(file, game, options, least):
    assert evaluate(EXAMPLES / file, game, 6, **options).mean_score > least


@pytest.mark.parametrize("size", [4, 6, (5, 6), (6, 5)])
def test_the_cycle_always_wins(size):
    assert evaluate(EXAMPLES / "hamiltonian.py", GRID, 20, size=size).win_rate == 1


def test_the_cycle_refuses_a_board_that_has_none():
    with pytest.raises(ValueError, match="two odd sides"):
        evaluate(EXAMPLES / "hamiltonian.py", GRID, 1, size=5)


def test_evolution_finds_weights_that_the_file_then_plays_with(tmp_path):
    file = shutil.copy(EXAMPLES / "genetic.py", tmp_path)
    script = runpy.run_path(file)
    np.save(script["WEIGHTS"], script["evolve"](generations=30))
    assert evaluate(file, GRID, 50).mean_score > 10
