"""The recipes of every game, at every budget."""

import pytest

from snake_agents.profiles.recipes import DQN, Budget, between, dqn_for
from snake_agents.training.plan import plan_run
from snake_env.engine.registry import GAMES
from tests.helpers import GRID

BUDGETS = [Budget(), Budget(1), Budget(200_000), Budget(3_000_000), Budget(seconds=36_000.0)]


def plan(game, algo, budget, **options):
    return plan_run(game, algo, options, {}, budget, False)


@pytest.mark.parametrize("game", GAMES)
def test_a_shorter_budget_gets_fewer_envs_and_whole_batches(game):
    recipes = [plan(game, "ppo", Budget(int(10**power))).recipe for power in (3, 5.5, 6.1, 6.8, 9)]
    envs = [it.envs for it in recipes]
    assert envs == sorted(envs) and envs[0] < envs[-1]
    assert not any(it.envs * it.rollout_steps % it.batch_size for it in recipes)


@pytest.mark.parametrize("budget", BUDGETS)
def test_the_grids_algorithms_get_the_same_game_and_no_hint(budget):
    ppo, *others = (plan(GRID, it, budget).record["options"] for it in ("ppo", "dqn", "a2c"))
    assert ppo["rewards"]["stray"] == 0 and others == [ppo, ppo]


def test_settings_are_blended_between_the_budgets_that_were_tuned():
    short = dqn_for(Budget(100_000), DQN, 1, gamma=0.5, envs=16)
    long = between(10_000_000, DQN)
    middle = between(1_000_000, short, long)
    assert (middle.steps, middle.envs, middle.layers) == (1_000_000, 64, DQN.layers)
    assert middle.gamma == pytest.approx(0.9)  # horizons of 2 and 50 steps give 10
