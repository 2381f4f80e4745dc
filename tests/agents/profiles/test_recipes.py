"""The recipes of every game, at every budget."""

import pytest

from snake_agents.profiles.tuning import DQN, Budget, between, dqn_for
from snake_agents.training.plan import plan_run
from snake_agents.training.sb3.models import anneal, make_model
from snake_env.engine.registry import GAMES
from snake_env.sb3 import make_vec_env
from tests.helpers import ARENA, GRID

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


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        ("ppo", {"clip_range": 0.3, "clip_range_vf": 0.4, "target_kl": 0.05, "max_grad_norm": 2}),
        ("a2c", {"normalize_advantage": False, "max_grad_norm": 2}),
        ("dqn", {"learning_starts": 0, "gradient_steps": 3, "tau": 0.5, "max_grad_norm": 2}),
        ("sac", {"learning_starts": 7, "tau": 0.5, "target_entropy": -3}),
    ],
)
def test_a_recipe_reaches_sb3s_usual_settings(algo, settings):
    made = plan_run(ARENA, algo, {}, settings | {"activation": "tanh"}, Budget(1), False)
    model = make_model(algo, made.recipe, make_vec_env(ARENA, 16, **made.options), 0)
    found = {name: getattr(model, name) for name in settings}
    assert {name: it(1) if callable(it) else it for name, it in found.items()} == settings
    assert "Tanh" in str(model.policy) and "ReLU" not in str(model.policy)
    with pytest.raises(ValueError, match="SB3's n_steps is called r"):
        made.recipe.changed({"n_steps": 5})


def test_schedules_follow_the_recipe():
    changes = {"exploration": 0.9, "final_exploration": 0.1, "exploration_fraction": 0.5}
    changes |= {"learning_rate": 0.5, "decay": False, "warm_up": 0.5, "buffer_size": 9}
    recipe, found = DQN.changed(changes), []
    model = make_model("dqn", recipe, make_vec_env(GRID), 0)
    for progress in (0, 0.25, 0.5, 0.9):
        anneal(model, recipe, progress)
        found += [model.lr_schedule(1), model.exploration_schedule(1)]
    assert found == pytest.approx([0, 0.9, 0.25, 0.3, 0.5, 0.1, 0.5, 0.1])


def test_only_a_long_run_on_images_of_an_open_board_gets_a_curriculum():
    assert plan(GRID, "ppo", Budget(), obs="grid").recipe.curriculum == (4, 6, 8, 10)
    assert plan(GRID, "ppo", Budget(), obs="pixels", size=(4, 10)).recipe.curriculum == (4, 6, 8)
    assert not plan(GRID, "ppo", Budget(1_500_000), obs="grid").recipe.curriculum
    for board in ({"size": 4}, {"size": 11}, {"walls": 2}, {"start_length": 40}, {"obs": "ego"}):
        assert not plan(GRID, "ppo", Budget(), **{"obs": "grid"} | board).recipe.curriculum


@pytest.mark.parametrize(("game", "obs"), [(GRID, "pixels"), ("battle", "planes")])
def test_another_network_on_images_gets_the_recipe_of_a_slow_net(game, obs):
    usual = plan(game, "ppo", Budget(), obs=obs).recipe
    changes = {"network": "snake_env.sb3.extractor:SmallCnn"}
    slow = plan_run(game, "ppo", {"obs": obs}, changes, Budget(), False).recipe
    assert usual.steps >= 10 * slow.steps and usual.layers and not slow.layers
    assert not (slow.curriculum or slow.network_options)
