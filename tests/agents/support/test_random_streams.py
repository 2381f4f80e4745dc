"""An agent that draws from a global generator repeats, and leaves the caller's alone."""

import random
from pathlib import Path

import numba
import numpy as np
import pytest
import torch

from snake_agents import duel, evaluate
from snake_agents.support.random_streams import RandomStreams
from tests.helpers import ARENA, GRID, run_python


@numba.njit
def compiled_draws():
    return random.random(), np.random.normal()


def draws():
    return random.random(), np.random.normal(), *compiled_draws(), torch.randn(1).item()


def test_a_stream_depends_only_on_its_seed_however_it_is_interrupted():
    with RandomStreams() as whole:
        whole.start(7)
        expected = [draws() for _ in range(3)]
    streams, found = RandomStreams(), []
    streams.seed(0, 7), streams.seed(1, 8)
    for _ in range(3):
        with streams:
            streams.switch_to(1)
            other = draws()
            streams.switch_to(0)
            found.append(draws())
        draws()
    assert found == expected and len({*other, *np.ravel(found)}) == 20


def test_the_callers_generators_go_on_undisturbed():
    def act(board):
        return int(sum(draws()) > 1)

    def callers_draws(interruption):
        with RandomStreams() as caller:
            caller.start(1)
            first = draws()
            interruption()
            return first, draws()

    expected = callers_draws(lambda: None)
    assert callers_draws(lambda: evaluate(act, GRID, 2)) == expected
    assert callers_draws(lambda: duel(act, act, ARENA, 2, max_steps=5)) == expected


@pytest.mark.parametrize("draw", [lambda: torch.rand(1), lambda: compiled_draws()[1]])
def test_an_agent_that_draws_from_torch_or_inside_numba_repeats(draw):
    steps = [evaluate(lambda board: int(draw() > 0.5), GRID, 9).steps.tolist() for _ in range(2)]
    assert steps[0] == steps[1] and len(set(steps[0])) > 1


def test_torch_is_seeded_also_if_the_agent_is_the_first_to_import_it(tmp_path):
    Path(tmp_path, "mine.py").write_text(
        "import torch\n"
        "odds = torch.rand(3)\n"
        "def act(board): return torch.multinomial(odds, 1).item()\n"
    )
    code = "import snake_agents; print(snake_agents.evaluate('mine.py', 'grid', 9).steps)"
    here = evaluate(tmp_path / "mine.py", GRID, 9).steps
    assert run_python(code, tmp_path) == str(here)
