import copy
import pickle
import shutil

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import snake_agents
import snake_env
from snake_agents.planning.advisors import DenseAdvisor
from snake_agents.planning.agent import DISCOUNT
from snake_agents.sources.parse import parse_agent
from snake_agents.storage.bundle import Bundle
from snake_agents.support.files import write_files
from snake_env.sb3 import make_vec_env
from tests.helpers import ARENA, BATTLE, COLONY, FORWARD, GRID, LEFT, RIGHT, started


def batch(env_id=GRID, count=3, seed=0, **options):
    envs = gym.make_vec(env_id, count, **options)
    envs.reset(seed=seed)
    return envs


def moves_of(envs, steps=40, **options):
    agent, played = snake_agents.make("mcts", envs, **options), []
    for _ in range(steps):
        played.append(agent.search()[0].argmax(axis=1))
        envs.step(played[-1])
    return np.array(played)


def test_it_outplays_astar_and_never_takes_more_steps_than_its_budget():
    assert snake_agents.evaluate("mcts:simulations=400", GRID, 4, size=6).mean_score > 28
    for budget in (3, 32, 1000, 2500):
        agent = snake_agents.make("mcts", batch(), simulations=budget)
        weights, _ = agent.search()
        steps = agent.last_search.steps
        assert (steps <= budget).all() and (steps > budget / 2).all()
        np.testing.assert_allclose(weights.sum(axis=1), 1)


@pytest.mark.parametrize(("env_id", "options"), [(GRID, {"sticky": 0.3}), (GRID, {}), (BATTLE, {})])
def test_its_moves_do_not_depend_on_the_real_generator(env_id, options):
    envs, twin = batch(env_id, **options), batch(env_id, **options)
    agents = [snake_agents.make("mcts", each, simulations=300) for each in (envs, twin)]
    for step in range(20):
        twin.batch.episodes[:] = envs.batch.episodes
        twin.batch.episodes["rng"] += np.uint64(step + 1)
        for source, target in zip(envs.batch.boards, twin.batch.boards, strict=True):
            target[:] = source
        twin.batch.reset_counts[:], before = envs.batch.reset_counts, envs.get_state()
        (weights, values), (twins_weights, twins_values) = (agent.search() for agent in agents)
        assert envs.get_state() == before != twin.get_state()
        assert (weights == twins_weights).all() and (values == twins_values).all()
        envs.step(weights.argmax(axis=1))


def test_it_repeats_exactly_whatever_the_batch_and_the_threads():
    wide = moves_of(batch(count=5, threads=2), simulations=300)
    assert (wide == moves_of(batch(count=5, threads=1), simulations=300)).all()
    assert (wide[:, 3:4] == moves_of(batch(count=1, seed=3), simulations=300, seed=3)).all()
    assert (wide != moves_of(batch(count=5), simulations=300, seed=9)).any()


def test_what_an_earlier_search_left_in_the_tree_does_not_count():
    envs = batch(count=1, size=5, patience=6)
    agent = snake_agents.make("mcts", envs, simulations=30)
    agent.compile()
    for _ in range(1100):  # three of these searches run out of steps on a new first move
        agent._workspaces[0].tree.nodes["loses"] = 99
        envs.step(agent.search()[0].argmax(axis=1))
        assert (agent.last_search.tallies["losses"] <= agent.last_search.tallies["futures"]).all()


def test_it_shuns_a_meal_that_would_trap_it():
    env = started(">>H*#\n...##\n.....", patience=None)
    weights, _ = snake_agents.make("mcts", env).search()
    assert weights.tolist() == [[0, 0, 1]]


def test_a_value_is_the_discounted_return_of_the_envs_rewards():
    def tenfold(board, events):
        return 10.0 * events.ate

    for rewards, meal in (({"food": 2.0}, 2), (tenfold, 10)):
        env = started(">>H.*", grow=False, win_score=1, rewards=rewards)
        weights, values = snake_agents.make("mcts", env).search()
        assert weights.argmax() == FORWARD and values == pytest.approx([DISCOUNT * meal])


@pytest.mark.parametrize("policy", [None, "ppo"])
def test_it_simulates_the_rules_of_each_boards_episode(policy):
    envs = batch(count=4, level=">>H.*", grow=False, win_score=1)
    agent = snake_agents.make("mcts", envs, policy=policy)
    envs.set_options(rewards={"food": 5.0})
    assert agent.search()[1] == pytest.approx([DISCOUNT] * 4)
    for mask, meals in (([False, True, True, False], [1, 5, 5, 1]), ([True] * 4, [5] * 4)):
        envs.reset(options={"reset_mask": np.array(mask)})
        assert agent.search()[1] == pytest.approx(DISCOUNT * np.array(meals))


def test_a_policy_of_images_refuses_a_board_that_has_outgrown_them():
    net = {"features_extractor_class": snake_env.sb3.SmallCnn}
    model = PPO("CnnPolicy", make_vec_env(GRID, 1, obs="grid", size=5), policy_kwargs=net)
    envs = batch(count=1, size=5)
    agent = snake_agents.make("mcts", envs, simulations=3, policy=model)
    envs.set_options(size=6)
    envs.reset()
    with pytest.raises(ValueError, match="policy cannot see"):
        agent.search()


def test_it_shows_what_it_weighs():
    env = started("...\n>H*\n...", grow=False, win_score=1)
    agent = snake_agents.make("mcts", env)
    agent.search()
    returns, losses = agent.draw_thoughts(None)
    assert returns.values == pytest.approx(
        {"forward": 1, "left": DISCOUNT**2, "right": DISCOUNT**2}
    )
    assert set(losses.values.values()) == {0}


def test_a_time_limit_takes_the_place_of_the_budget(monkeypatch):
    clock = iter(np.arange(0, 10, 0.001))
    monkeypatch.setattr("snake_agents.planning.agent.perf_counter", lambda: next(clock))
    agent = snake_agents.make("mcts", batch(), ms=100)
    agent.search()
    assert 0.08 < next(clock) < 0.105 and agent.last_search.steps.min() > 1000


def test_a_copy_plays_on_alike_and_a_larger_level_is_no_obstacle():
    env = started(size=4)
    agent = snake_agents.make("mcts", env, simulations=100)
    agent.search()
    twins = [copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))]
    assert len({each.search()[1].item() for each in (agent, *twins)}) == 1
    observation, _ = env.reset(options={"level": "." * 30 + "\n" + "*" + "." * 26 + ">>H"})
    assert agent.predict(observation)[0] == LEFT


def test_it_plays_any_seat_of_a_battle():
    table = snake_env.parallel_env(BATTLE, snakes=2)
    names = ("greedy", "mcts")
    agents = [snake_agents.make(name, table, seat=seat) for seat, name in enumerate(names)]
    winners = []
    for seed in range(3):
        seen, _ = table.reset(seed=seed)
        while table.agents:
            moves = {name: agents[int(name[-1])].predict(seen[name])[0] for name in table.agents}
            seen, rewards, *_ = table.step(moves)
        winners.append(max(rewards, key=rewards.get))
    assert winners == ["snake_1"] * 3


def test_it_steers_each_snake_of_a_colony():
    options = {"size": 16, "walls": 0, "colonies": 2, "snakes": 3, "mass": 70, "max_steps": 25}
    cells = {}
    for name in ("random", "mcts:simulations=200"):
        envs = batch(COLONY, opponents=["greedy", name], **options)
        for _ in range(9):
            envs.step(np.full(3, 4))
        cells[name] = envs.batch.standings()[:, 1]
    assert (cells["mcts:simulations=200"] > cells["random"] + 2).all()


def test_continuous_actions_are_those_of_the_named_moves():
    envs = batch(ARENA, 2, actions="continuous")
    agent = snake_agents.make("mcts", envs, simulations=60)
    actions = agent.predict(envs.batch.observe()[0])[0]
    assert actions in envs.action_space and set(actions.ravel()) <= {-1, 0, 1}
    assert agent.search()[0].shape == (2, 3)


def test_ppo_guides_it_in_either_action_mode():
    relative, absolute = (batch(size=6, actions=mode) for mode in ("relative", "absolute"))
    for envs in (relative, absolute):
        moves_of(envs, simulations=100, policy="ppo")
    assert list(map(str, relative.board)) == list(map(str, absolute.board))
    assert min(board.score for board in relative.board) > 3


def value_after_one_step(model, wrap=lambda seen: seen):
    """With three simulations each move gets one step, so a value comes straight from the critic."""
    envs = batch(count=1, rewards={"food": 0.0})
    weights, values = snake_agents.make("mcts", envs, simulations=3, policy=model).search()
    first = envs.batch.observe()[0]
    return values[0], torch.as_tensor(wrap(envs.step(weights.argmax(axis=1))[0])), first


@pytest.mark.parametrize("is_compiled", [True, False])
def test_it_uses_a_models_value_and_its_scaling(is_compiled, monkeypatch):
    if not is_compiled:
        monkeypatch.setattr(DenseAdvisor, "suits", lambda guide, game: False)
    venv = VecNormalize(make_vec_env(GRID, 4, seed=0))
    model = PPO("MlpPolicy", venv, n_steps=16, gamma=0.5, n_epochs=1, seed=0).learn(64)
    value, seen, _ = value_after_one_step(model, venv.normalize_obs)
    expected = 0.5 * venv.ret_rms.var**0.5 * model.policy.predict_values(seen).item()
    assert value == pytest.approx(expected, rel=1e-3)

    model = DQN("MlpPolicy", make_vec_env(GRID, 1), gamma=0.8, buffer_size=9, seed=0)
    value, seen, _ = value_after_one_step(model)
    assert value == pytest.approx(0.8 * model.q_net(seen).max().item(), rel=1e-3)


def test_a_policy_gets_the_frames_of_the_real_game_and_then_of_its_line():
    model = PPO("MlpPolicy", VecFrameStack(make_vec_env(GRID, 1), 3), gamma=0.5, seed=0)
    envs = batch(count=1)
    agent = snake_agents.make("mcts", envs, simulations=3, policy=model)
    frames = [envs.batch.observe()[0]]
    for _ in range(3):
        agent.search()  # to look twice at a position adds no frame
        weights, values = agent.search()
        frames.append(envs.step(weights.argmax(axis=1))[0])
    expected = model.policy.predict_values(torch.as_tensor(np.hstack(frames[-3:]))).item()
    assert values[0] == pytest.approx(0.5 * expected, rel=1e-3)


def test_a_recurrent_policy_plays_and_its_errors_are_raised(monkeypatch):
    model = RecurrentPPO("MlpLstmPolicy", GRID, policy_kwargs={"lstm_hidden_size": 4})
    agent = snake_agents.make("mcts", batch(count=1), simulations=12, policy=model)
    assert agent.search()[0].argmax() in (FORWARD, LEFT, RIGHT) and agent.last_search.passes > 8
    monkeypatch.setattr(model.policy, "get_distribution", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        agent.search()


def test_a_run_brings_its_options_and_goes_along_when_the_agent_is_sent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = {"obs": "local", "actions": "absolute", "rewards": {"food": 0.3}, "size": 5}
    snake_agents.train("grid", steps=500, out="run", **own)
    snake_agents.export("run", "net.npz")
    names = [f"mcts:policy={policy},simulations=40" for policy in ("run", "net.npz")]
    with_critic, without = (snake_agents.evaluate(name, GRID, 6) for name in names)
    assert min(with_critic.mean_score, without.mean_score) > 3 and without.scores.max() <= 22
    with pytest.raises(ValueError, match="actions='absolute'"):
        snake_agents.make("mcts", batch(), policy="run")
    snake_agents.export("run", "net.onnx")
    assert parse_agent("mcts:policy=net.onnx", GRID).load({}).options["obs"] == "local"

    bundle = Bundle()
    sent = bundle.add(parse_agent(names[0], GRID).files({}))
    write_files(tmp_path, bundle)
    shutil.rmtree("run")
    assert (snake_agents.evaluate(sent, GRID, 6, size=5).steps == with_critic.steps).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"simulations": 2}, "at least 3"),
        ({"simulations": 10.5}, "whole number"),
        ({"ms": 0}, "ms must be"),
        ({"policy": "astar"}, "policy must be ppo"),
        ({"policy": lambda board: 0}, "policy must be ppo"),
        ({"policy": "nowhere"}, "no saved run"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        snake_agents.make("mcts", batch(), **options)


def test_it_is_listed_but_plays_only_when_named(snake):
    assert "simulations=" in snake("list pursuit")
    assert "mcts" in snake("eval grid --agent mcts:simulations=9 --episodes 2")
    assert "mcts" not in snake("eval pursuit --episodes 2 --set max_steps=5")
