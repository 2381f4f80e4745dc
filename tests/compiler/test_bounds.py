import dataclasses

import numpy as np
import pytest

import snake_env
from snake_env.compiler.jit import bounds_checked
from snake_env.engine.registry import GAMES, game_type
from tests.compiler import soak
from tests.compiler.soak_options import any_options


@pytest.mark.parametrize("env_id", GAMES)
def test_every_game_passes_check_game(env_id):
    snake_env.check_game(env_id)


def test_the_checks_are_on():
    with bounds_checked():
        soak.plant_an_overrun()


@pytest.mark.parametrize("game", soak.OPTIONS)
def test_no_kernel_leaves_its_arrays(game):
    with bounds_checked():
        soak.play_every_agent(game)


@pytest.mark.parametrize("env_id", GAMES)
def test_the_long_soak_tries_every_option_and_observation(env_id):
    kind, rng = game_type(env_id), np.random.default_rng(0)
    drawn = [any_options(kind.name, rng) for _ in range(200)]
    names = {it.name for it in dataclasses.fields(kind.config_type)}
    assert names - set().union(*drawn) <= {"obs", "actions", "rewards"}
    assert {it.get("obs", kind.observations[0]) for it in drawn} == set(kind.observations)
