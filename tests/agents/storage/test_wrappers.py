"""A model plays through the wrappers that it trained with. SB3's own are the referee."""

import copy
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecFrameStack,
    VecMonitor,
    VecNormalize,
    VecTransposeImage,
)

from snake_agents import duel, evaluate, export, match
from snake_agents.games.colony.server.mirror import Mirror
from snake_agents.play.controller import seat_opponent
from snake_agents.sources.parse import parse_agent
from snake_agents.storage.sb3.zips import save_model
from snake_env.engine.batch import Batch
from snake_env.engine.registry import make_game
from snake_env.sb3 import make_vec_env
from snake_env.support.checks import BadValue

GRID, ARENA, COLONY = "SnakeGrid-v0", "SerpentArena-v0", "SnakeColony-v0"
CHAINS = {
    "normalized": ("ego", VecNormalize),
    "rewards alone": ("ego", lambda it: VecNormalize(it, norm_obs=False)),
    "stacked": ("ego", lambda it: VecFrameStack(it, 3)),
    "stacked, normalized": ("ego", lambda it: VecNormalize(VecFrameStack(it, 2), clip_obs=2)),
    "normalized, stacked": ("lookahead", lambda it: VecFrameStack(VecNormalize(it), 2)),
    "pixels": ("pixels", lambda it: it),
    "pixels, stacked": ("pixels", lambda it: VecFrameStack(it, 2)),
    "pixels, turned first": ("pixels", lambda it: VecFrameStack(VecTransposeImage(it), 2)),
    "pixels, normalized": ("pixels", lambda it: VecNormalize(VecTransposeImage(it))),
    "planes, turned by SB3": ("grid", lambda it: VecFrameStack(it, 4)),
    "planes": ("grid", lambda it: VecTransposeImage(VecFrameStack(it, 4), skip=True)),
}


def trained(wrap, obs="ego", algo=A2C, env_id=GRID, **options):
    env = wrap(make_vec_env(env_id, 4, **{"obs": obs} if env_id == GRID else {}, **options))
    policy, network, settings = "MlpPolicy", {"net_arch": [8]}, {"n_steps": 5}
    if algo is RecurrentPPO:
        policy, network["lstm_hidden_size"], settings["batch_size"] = "MlpLstmPolicy", 8, 20
    elif algo is DQN:
        settings = {"buffer_size": 64}
    return algo(policy, env, policy_kwargs=network, seed=0, **settings).learn(20)


def saved_by_sb3(model, folder):
    model.save(folder / "model.zip")
    if model.get_vec_normalize_env():
        model.get_vec_normalize_env().save(folder / "vecnormalize.pkl")
    return folder / "model.zip"


def watched(player):
    """A list that grows by each question that the player's policy is asked, with its answer."""
    asked, act = [], player.actor.act
    player.actor.act = lambda it: asked.append((it, act(it))) or asked[-1][1]
    return asked


def check_plays_as_in_sb3(agent, model, obs, **options):
    loaded = parse_agent(agent, GRID).load(options)
    assert loaded.options["obs"] == obs
    bare, wrapped = make_vec_env(GRID, 4, **loaded.options), model.get_env()
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = False
    bare.seed(5), wrapped.seed(5)
    raw, seen, player = bare.reset(), wrapped.reset(), loaded.make(bare)
    asked, state, dones, ends = watched(player), None, np.ones(4, bool), 0
    moves = np.random.default_rng(0).integers(3, size=(30, 4))
    for move in moves:
        expected, state = model.predict(seen, state, dones, deterministic=True)
        np.testing.assert_array_equal(player.predict(raw)[0], expected)
        np.testing.assert_array_equal(asked[-1][0].observations, seen)
        for ours, theirs in zip(asked[-1][1][1], state or (), strict=True):
            np.testing.assert_allclose(ours.swapaxes(0, 1), theirs, atol=1e-6)
        raw, (seen, _, dones, _) = bare.step(move)[0], wrapped.step(move)
        ends += dones.sum()
    assert ends


@pytest.mark.filterwarnings("ignore:Treating image space as channels-last")
@pytest.mark.parametrize("form", ["live", "SB3's zip", "our zip"])
@pytest.mark.parametrize("chain", CHAINS)
def test_a_model_sees_what_it_saw_in_training(chain, form, tmp_path):
    obs, wrap = CHAINS[chain]
    agent = model = trained(wrap, obs, size=6)
    if form == "SB3's zip":
        agent = saved_by_sb3(model, tmp_path)
    elif form == "our zip":
        save_model(model, agent := tmp_path / "model.zip")
    check_plays_as_in_sb3(agent, model, obs, size=6)


@pytest.mark.parametrize("algo", [DQN, RecurrentPPO])
def test_so_do_off_policy_and_recurrent_ones(algo, tmp_path):
    model = trained(CHAINS["stacked, normalized"][1], algo=algo, size=6)
    check_plays_as_in_sb3(saved_by_sb3(model, tmp_path), model, "ego", size=6)


def test_evaluating_changes_neither_the_statistics_nor_the_env():
    model = trained(lambda it: VecNormalize(VecFrameStack(it, 2)))
    env = model.get_env()
    before = copy.deepcopy([vars(env.obs_rms), vars(env.ret_rms), env.stacked_obs.stacked_obs])
    together, apart = (evaluate(model, GRID, 6, batch_size=size) for size in (6, 1))
    assert together.steps.tolist() == apart.steps.tolist()
    after = [vars(env.obs_rms), vars(env.ret_rms), env.stacked_obs.stacked_obs]
    np.testing.assert_equal(after, before)
    assert env.training


@pytest.mark.parametrize("algo", [A2C, DQN])
def test_missing_statistics_are_named(algo, tmp_path):
    trained(VecNormalize, algo=algo).save(path := tmp_path / "model.zip")
    agents = [path, algo.load(path), algo.load(path, VecNormalize(make_vec_env(GRID, 2)))]
    agents += [algo.load(path, make_vec_env(GRID, 2))] if algo is A2C else []
    for agent in agents:
        with pytest.raises(BadValue, match=r"VecNormalize.*missing.*vecnormalize\.pkl"):
            evaluate(agent, GRID, 2)


@pytest.mark.parametrize("algo", [A2C, DQN])
def test_another_models_statistics_are_left_alone(algo, tmp_path):
    saved_by_sb3(trained(VecNormalize), tmp_path)
    model = trained(lambda it: it, algo=algo, size=6)
    model.save(tmp_path / "plain.zip")
    check_plays_as_in_sb3(tmp_path / "plain.zip", model, "ego", size=6)


def test_scaled_rewards_need_no_statistics(tmp_path):
    model = trained(CHAINS["rewards alone"][1], size=6)
    model.save(tmp_path / "model.zip")
    check_plays_as_in_sb3(tmp_path / "model.zip", model, "ego", size=6)


def test_a_checkpoint_of_sb3s_callback_finds_its_own_statistics(tmp_path):
    model = trained(VecNormalize, size=6)
    model.learn(40, CheckpointCallback(5, tmp_path, save_vecnormalize=True))
    loaded = parse_agent(tmp_path / "rl_model_20_steps.zip", GRID).load({})
    (normalize,) = loaded.make(make_vec_env(GRID, 1)).wrappers
    theirs = pickle.loads((tmp_path / "rl_model_vecnormalize_20_steps.pkl").read_bytes())
    np.testing.assert_array_equal(normalize.statistics.mean, theirs.obs_rms.mean)


@pytest.mark.parametrize("name", ["best_model.zip", "SnakeGrid-v0.zip", "rl_model_40_steps.zip"])
def test_each_zip_of_the_rl_zoo_finds_its_statistics(name, tmp_path):
    model = trained(VecNormalize)
    model.save(tmp_path / name)
    (tmp_path / GRID).mkdir()
    model.get_vec_normalize_env().save(tmp_path / GRID / "vecnormalize.pkl")
    saved, live = (evaluate(agent, GRID, 4) for agent in (tmp_path / name, model))
    assert saved.steps.tolist() == live.steps.tolist()


def test_statistics_are_never_unpickled(tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    model = trained(VecNormalize)
    model.get_env().extra = Touches()
    path = saved_by_sb3(model, tmp_path)
    assert evaluate(path, GRID, 3).steps.tolist() == evaluate(model, GRID, 3).steps.tolist()
    for content in (
        pickle.dumps(Touches()),
        b"",
        (tmp_path / "vecnormalize.pkl").read_bytes()[:99],
    ):
        (tmp_path / "vecnormalize.pkl").write_bytes(content)
        with pytest.raises(BadValue, match=r"vecnormalize\.pkl is not a saved VecNormalize"):
            evaluate(path, GRID, 3)
    assert not (tmp_path / "ran").exists()


def test_a_wrapper_that_cannot_be_repeated_is_named():
    class Halved(VecNormalize):
        def normalize_obs(self, obs):
            return obs / 2

    def halved_env():
        return gym.wrappers.TransformObservation(gym.make(GRID), lambda it: it / 2, None)

    for env in (Halved(make_vec_env(GRID, 1)), DummyVecEnv([halved_env])):
        with pytest.raises(BadValue, match=r"trained through (Halved|TransformObservation)"):
            evaluate(A2C("MlpPolicy", env), GRID, 1)
    watching = VecMonitor(DummyVecEnv([lambda: gym.make(GRID)]))
    assert len(evaluate(A2C("MlpPolicy", watching), GRID, 1).scores) == 1


def test_a_wider_board_is_not_taken_for_stacked_frames(tmp_path):
    path = saved_by_sb3(trained(lambda it: it, "grid", size=(12, 26)), tmp_path)
    with pytest.raises(BadValue, match="no such spaces"):
        evaluate(path, GRID, 1)


def test_frames_and_memory_follow_each_snake_of_a_colony():
    model = trained(lambda it: VecFrameStack(it, 2), algo=RecurrentPPO, env_id=COLONY)
    batch = Batch(make_game(COLONY, size=32).with_open_seats(), 3)
    controller = seat_opponent(model, batch, [0])
    (place,) = controller.places
    asked, known, counts = watched(place.runner.agent), {}, []
    batch.reset([1, 2, 3])
    generator = np.random.default_rng(0)
    for step in range(120):
        if step == 100:
            batch.reset([4, 5, 6])
            known = {}
        controller.steer()
        (question, (_, memory)), roster = asked[-1], place.team.roster
        seen = place.team.observe()
        size, before, known = seen.shape[1], known, {}
        for row, snake in enumerate(zip(roster.boards, roster.ids, strict=True)):
            frame, hidden = before.get(snake, (0, 0))
            assert (question.observations[row, :size] == frame).all()
            assert not question.memory or (question.memory[0][row] == hidden).all()
            known[snake] = seen[row], memory[0][row]
        counts.append((len(known.keys() - before.keys()), len(before.keys() - known.keys())))
        place.team.steer(generator.integers(5, size=len(roster.ids)))
        batch.step_steered(ask_opponents=False)
    assert np.sum(counts[1:100], axis=0).all()  # some were born, and some died


def test_they_follow_each_snake_on_a_server_too():
    def data(*heads):
        snakes = [{"body": [{"x": x, "y": y}], "energe": 9} for x, y in heads]
        return {"area": np.zeros((20, 20), int).tolist(), "snakes": snakes}

    mirror = Mirror(trained(lambda it: VecFrameStack(it, 2), env_id=COLONY), (20, 20))
    asked = watched(mirror.controller.places[0].runner.agent)
    for heads in ([(2, 2), (17, 17)], [(17, 16), (9, 9)]):  # one dies, one moves, one is born
        mirror.copy(data(*heads))
        mirror.commands()
    (_, first), (older, _) = (np.split(it.observations, 2, axis=1) for it, _ in asked)
    assert first[1].any()
    np.testing.assert_array_equal(older, [first[1], 0 * first[1]])


def test_every_seat_plays_through_them(tmp_path):
    """One Player for several seats, one for each, and plain weights, all make the same moves."""
    model = trained(lambda it: VecNormalize(VecFrameStack(it, 2)), env_id=ARENA)
    path, weights = saved_by_sb3(model, tmp_path), export(model, tmp_path / "policy.npz")
    options = {"snakes": 4, "max_steps": 60}
    assert duel(model, weights, ARENA, 3, **options).share == 0.5
    alike, mixed = (match(it, ARENA, 4, **options) for it in ([path] * 4, [model, weights] * 2))
    np.testing.assert_array_equal(alike.scores, mixed.scores)
    together, apart = (
        evaluate("random", ARENA, 4, opponents=it, **options)
        for it in (model, [model, path, weights])
    )
    np.testing.assert_array_equal(together.returns, apart.returns)


@pytest.mark.parametrize(
    ("algo", "title"), [(DQN, "Action values"), (RecurrentPPO, "Action probabilities")]
)
def test_the_window_shows_the_numbers_behind_the_move(algo, title):
    model, envs = trained(VecNormalize, algo=algo), make_vec_env(GRID, 1, seed=0)
    player, seen = parse_agent(model, GRID).load({}).make(envs), envs.reset()
    for _ in range(5):
        moves = player.predict(seen)[0]
        bars = player.draw_thoughts(None)
        assert (bars.title, np.argmax(list(bars.values.values()))) == (title, moves[0])
        seen = envs.step(moves)[0]
