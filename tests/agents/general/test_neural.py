import gymnasium as gym
import numpy as np
import pytest

import snake_agents
import snake_env
from snake_agents import duel, evaluate, train
from snake_agents.general.neural import Neural
from snake_agents.policies.net import Net, load_net, save_net, train_output
from snake_env.compiler.jit import kernel
from tests.helpers import COLONY, DATA, GRID, run_python


def outputs(layers, inputs):
    for layer in layers:
        inputs = 1 / (1 + np.exp(-layer.astype(float) @ np.append(inputs, 1)))
    return inputs


def one_step(net, inputs, work):
    train_output(net, inputs, 1, 0.99, 1.0, work)


@pytest.mark.parametrize("sizes", [[7, 3], [6, 5, 2], [4, 9, 1, 6, 3]])
def test_the_gradient_against_finite_differences(sizes):
    rng = np.random.default_rng(0)
    net, inputs = Net.random(sizes, 0), rng.normal(size=sizes[0]).astype(np.float32)
    net.weights[:] = rng.normal(size=len(net.weights))
    before = net.weights.astype(float)

    def error(weights):
        return (0.99 - outputs(Net(net.sizes, weights).layers(), inputs)[1]) ** 2 / 2

    slopes = [(error(before + it) - error(before - it)) / 2e-5 for it in 1e-5 * np.eye(len(before))]
    kernel(one_step, net, inputs, net.new_units())(net, inputs, net.new_units())
    np.testing.assert_allclose(before - net.weights, slopes, atol=3e-7, rtol=1e-4)
    assert np.abs(slopes).max() > 1e-3


@pytest.mark.parametrize(
    ("memory", "shares"),
    [
        ("none", [1]),
        ("uniform", [1] * 8),
        ("linear", [1 - age / 8 for age in range(8)]),
        ("halving", [0.5**age for age in range(8)]),
    ],
)
def test_each_result_trains_the_last_moves_of_its_snake(memory, shares):
    env = snake_env.parallel_env(COLONY, colonies=1, snakes=4)
    agent, (observations, _) = (
        snake_agents.make("neural", env, seat=0, memory=memory, trained=False),
        env.reset(seed=0),
    )
    weights, pasts, targets = agent.net.layers()[0].astype(float), {}, set()
    for _ in range(31):
        names = env.agents
        moves = agent.predict(np.array([observations[it] for it in names]))[0]
        for name, move in zip(names, moves, strict=True):
            pasts.setdefault(name, []).append((np.append(observations[name], 1), move))
        observations, rewards, terminated, _, infos = env.step(dict(zip(names, moves, strict=True)))
        agent.learn_from([rewards[it] for it in names], [terminated[it] for it in names])
        for name in names:
            info = infos[name]
            target = 0.99 if info["ate"] else 0.2 if info["lost"] else 0.5
            target = (
                (0.01 if info["length"] + info["lost"] == 1 else 0.1) if info["stuck"] else target
            )
            targets.add(target)
            for share, (inputs, move) in reversed(
                list(zip(shares, pasts[name][::-1], strict=False))
            ):
                value = 1 / (1 + np.exp(-weights[move] @ inputs))
                weights[move] += 0.5 * share * (target - value) * value * (1 - value) * inputs
        np.testing.assert_allclose(agent.net.layers()[0], weights, atol=1e-4)
    assert len(targets) >= 4


def test_each_episode_starts_from_the_same_weights():
    one, many = (evaluate("neural:trained=no", COLONY, 9, batch_size=size) for size in (1, 4))
    assert many.learns and one.steps.tolist() == many.steps.tolist()


def test_a_users_learner_starts_each_episode_anew_too():
    class Tiring:
        lessons = 0

        def predict(self, observation, state=None, episode_start=None, deterministic=True):
            return np.full(np.shape(observation)[:-1], int(self.lessons == 1)), None

        def learn_from(self, rewards, dones):
            self.lessons += 1

    agent = Tiring()
    for size in (None, 3):
        assert evaluate(agent, GRID, 3, batch_size=size, level=">H...*").steps.tolist() == [2] * 3
    assert agent.lessons == 0


@pytest.mark.parametrize(
    ("game", "steps", "options"),
    [
        ("grid", 100_000, {}),
        ("arena", 600_000, {"snakes": 1, "food": 60}),  # among rivals it needs five times as long
        ("colony", 100_000, {}),
    ],
)
def test_once_trained_it_clearly_beats_random(tmp_path, game, steps, options):
    folder = train(game, "neural", steps=steps, out=tmp_path, progress=False, **options)
    trained, random = (evaluate(agent, game, **options) for agent in (folder, "random"))
    assert trained.interval[0] > 2.5 * random.interval[1]


def test_it_needs_no_torch(tmp_path):
    code = """
        import sys, snake_agents
        snake_agents.evaluate(snake_agents.train("grid", "neural", steps=99), "grid", 1)
        print("torch" in sys.modules)
    """
    assert run_python(code, cwd=tmp_path) == "False"


def test_it_saves_and_loads_without_pickle(tmp_path):
    env, path = gym.make(GRID), tmp_path / "net.npz"
    agent = snake_agents.make("neural", env, layers=[59, 4, 3], rate=0.25, memory=None, seed=5)
    agent.save(path)
    loaded = Neural.load(path, env)
    assert np.load(path, allow_pickle=False)["layer_1"].shape == (3, 5)
    assert (loaded.rate, loaded.memory) == (0.25, "none") and (
        loaded.net.weights == agent.net.weights
    ).all()
    with pytest.raises(ValueError, match="trained on the grid game"):
        evaluate(path, COLONY)


def test_a_bad_file_is_named(tmp_path):
    path, about = tmp_path / "net.npz", '{"format": 1}'
    for arrays in (
        {"layer_0": np.zeros((2, 3))},
        {"about": about, "layer_0": np.array([{}])},
        {"about": about, "layer_0": np.zeros((2, 3)), "layer_1": np.zeros((2, 9))},
        {"about": about, "layer_0": np.full((2, 3), np.nan)},
    ):
        np.savez(path, **arrays)
        with pytest.raises(ValueError, match="not a saved net"):
            load_net(path)
    save_net(path, Net.random([2, 2], 0), {"format": 99})
    with pytest.raises(ValueError, match="newer"):
        load_net(path)


@pytest.mark.parametrize(
    "options",
    [
        {"layers": [80, 5]},
        {"layers": [81]},
        {"layers": [81, 10**6, 5]},
        {"memory": "long"},
        {"rate": -1},
        {"trained": True, "layers": [81, 3, 5]},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        snake_agents.make("neural", gym.make(COLONY), **options)


def test_a_duel_swaps_sides_and_gives_a_verdict():
    result = duel("random", "neural:trained=no,memory=linear", COLONY, 4, max_steps=150)
    assert (
        result.winner == 1
        and result.shares.shape == (4, 2, 151)
        and (result.shares[..., 0] == 0.5).all()
    )
    mirror = duel("greedy", "greedy", COLONY, 3, max_steps=50)
    assert mirror.winner is None and (mirror.standings[:, 0] == mirror.standings[:, 1, ::-1]).all()
    assert duel("hunter", "fuzzy", "arena", 3, max_steps=300).winner == 0
    with pytest.raises(ValueError, match="even number of seats"):
        duel("greedy", "random", GRID)


def test_a_stored_net_of_format_1_still_plays():
    path = DATA / "net-format-1.npz"
    assert evaluate(path, COLONY, 20).mean_score > 25


def test_many_colonies_take_memory_for_their_own_snakes_alone():
    def bytes_for(colonies):
        options = {"colonies": colonies, "snakes": 2, "mass": 60 * colonies, "size": 128}
        env = gym.make(
            COLONY, opponents=[f"neural:trained=no,seed={it}" for it in range(colonies)], **options
        )
        env.reset(seed=0), env.step(0), env.step(0)
        agents = [it.places[0].runner.agent for it in env.unwrapped.batch.opponents]
        return sum(it._memory.inputs.nbytes for it in agents)

    assert bytes_for(40) < 20 * bytes_for(4)


@pytest.mark.parametrize("name", ["neural:trained=no,explore=0.2", "random"])
def test_one_agent_plays_many_seats_as_an_agent_in_each_would(name):
    apart = [f"{name}{',' if ':' in name else ':'}seed={'0' * it}" for it in range(1, 5)]
    one, many = (evaluate("greedy", COLONY, 3, opponents=it, max_steps=60) for it in (name, apart))
    assert one.scores.tolist() == many.scores.tolist() and one.scores.any()


@pytest.mark.parametrize(
    ("game", "least"), [("grid", 30), ("walls", 10), ("arena", 12), ("pursuit", 0.5)]
)
def test_the_shipped_weights_play_well(game, least):
    assert evaluate("neural", game, 200 if least > 1 else 30).mean_score >= least


@pytest.mark.parametrize("game", ["colony", "battle"])
def test_the_shipped_weights_beat_greedy(game):
    lead = evaluate("neural", game, 40).gap_to(evaluate("greedy", game, 40))
    assert lead.is_real and lead.mean > 0


def sees_59_zeros(board, out):
    out[:] = 0


@pytest.mark.parametrize(
    ("game_options", "options"),
    [
        ({}, {"trained": False}),
        ({}, {"layers": [59, 3]}),
        ({"obs": "lookahead"}, {}),
        ({"actions": "absolute"}, {}),
        ({"obs": snake_env.observation(gym.spaces.Box(-1, 1, (59,)))(sees_59_zeros)}, {}),
    ],
)
def test_it_starts_afresh_where_the_shipped_weights_do_not_fit(game_options, options):
    agent = snake_agents.make("neural", gym.make(GRID, **game_options), **options)
    assert agent.rate == 0.5 and len(agent.net.sizes) == 2
    assert (agent.net.weights == Net.random(agent.net.sizes, 0).weights).all()


def test_shipped_weights_learn_on_only_at_a_rate_above_0():
    fixed, learning = (evaluate(agent, GRID, 3) for agent in ("neural", "neural:rate=2"))
    assert learning.learns and not fixed.learns
    assert learning.steps.tolist() != fixed.steps.tolist()


def test_evolution_learns_repeats_and_resumes(tmp_path):
    recipe = {"mutation": 0.3, "learning_rate": 0.5, "exploration": 0, "envs": 128, "layers": [8]}
    how = {"steps": 1_500_000, "recipe": recipe, "progress": False}
    runs = [train("grid", "neural", out=tmp_path / name, **how) for name in "ab"]
    one, other = (load_net(run / "net.npz")[0].weights for run in runs)
    assert (one == other).all()
    report = evaluate(snake_agents.resume(runs[0], steps=1_600_000, progress=False), GRID)
    assert report.mean_score > 5 and not report.learns


@pytest.mark.parametrize("recipe", [{"envs": 7}, {"memory": "linear"}, {"exploration": 0.1}])
def test_a_setting_that_evolution_cannot_follow_is_refused(tmp_path, recipe):
    with pytest.raises(ValueError, match=next(iter(recipe))):
        train("grid", "neural", recipe=recipe, out=tmp_path)
