import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecNormalize

import snake_agents
import snake_env
from snake_env.engine.registry import find_id
from tests.helpers import AGENTS, GRID, LEFT, started

PLANNERS = [name for name in AGENTS["grid"] if name not in ("random", "neural")]


@pytest.mark.parametrize("name", PLANNERS)
def test_a_planner_plays_alike_through_every_adapter(name):
    env = gym.wrappers.FlattenObservation(gym.make(GRID, size=6, obs="grid"))
    envs = gym.make_vec(GRID, 2, size=6, autoreset_mode="SameStep", obs="tabular")
    venv = VecNormalize(snake_env.sb3.make_vec_env(GRID, 3, seed=0, size=6))
    adapters = (env, envs, venv)
    agents = [snake_agents.make(name, it) for it in adapters]
    observations = [env.reset(seed=0)[0], envs.reset(seed=0)[0], venv.reset()]
    for _ in range(400):
        actions = [agent.predict(it)[0] for agent, it in zip(agents, observations, strict=True)]
        assert actions[0] == actions[1][0] == actions[2][0]
        assert agents[0].predict(observations[0])[0] == actions[0]
        results = [it.step(action) for it, action in zip(adapters, actions, strict=True)]
        observations = [result[0] for result in results]
        if results[0][2]:
            observations[0] = env.reset()[0]


def test_a_planner_refuses_an_observation_of_another_env_or_step():
    env = gym.make(GRID)
    agent = snake_agents.make("astar", env)
    old, _ = env.reset(seed=0)
    latest = env.step(agent.predict(old.copy())[0])[0]
    for observation in (old, started(seed=1).reset()[0], np.stack([latest] * 2)):
        with pytest.raises(ValueError, match="latest observation"):
            agent.predict(observation)
    with pytest.raises(ValueError, match="shape"):
        agent.predict(np.zeros(3))


def test_make_refuses_what_it_cannot_serve():
    for env in (gym.make_vec(GRID, 2, "sync"), gym.make("CartPole-v1"), None):
        with pytest.raises(TypeError, match="native"):
            snake_agents.make("astar", env)
    with pytest.raises(ValueError, match="one of random, greedy"):
        snake_agents.make("a-star", started())
    with pytest.raises(TypeError, match="no option 'depth'"):
        snake_agents.make("astar", started(), depth=3)


def test_sb3s_evaluate_policy_takes_a_baseline():
    env = Monitor(gym.make(GRID, level=">H**"))
    assert evaluate_policy(snake_agents.make("greedy", env), env, 3) == (2, 0)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda pair: pickle.loads(pickle.dumps(pair))])
def test_an_agent_is_copied_with_its_env(clone):
    env = started()
    agent = snake_agents.make("astar", env)
    observation = env.step(agent.predict(env.reset()[0])[0])[0]
    assert clone((env, agent))[1].predict(observation) == agent.predict(observation)


def test_greedy_takes_the_nearest_move_that_does_not_kill():
    env = started("....\n>H#*\n.#..")
    assert snake_agents.make("greedy", env).predict(env.reset()[0])[0] == LEFT


def test_random_is_uniform_and_seeded():
    env = started(actions="absolute")
    one, other = (snake_agents.make("random", env, seed=1) for _ in range(2))
    actions, _ = one.predict(np.zeros((8000, 63)))
    assert np.array_equal(actions, other.predict(np.zeros((8000, 63)))[0])
    assert np.allclose(np.bincount(actions) / 8000, [0.25] * 4, atol=0.02)


@pytest.mark.parametrize(
    ("env_id", "name"),
    [
        (GRID, "filler"),
        (GRID, "astar"),
        (GRID, "ppo"),
        ("SerpentArena-v0", "hunter"),
        ("TankPursuit-v0", "fuzzy"),
    ],
)
def test_threads_change_no_planners_moves(env_id, name):
    def moves(threads):
        envs = gym.make_vec(env_id, 40, threads=threads)
        agent, (observations, _) = snake_agents.make(name, envs), envs.reset(seed=0)
        for _ in range(60):
            yield (actions := agent.predict(observations)[0])
            observations = envs.step(actions)[0]

    np.testing.assert_array_equal(list(moves(1)), list(moves(3)))


@pytest.mark.parametrize("game", AGENTS)
def test_no_agent_minds_how_its_observations_lie_in_memory(game):
    for name in AGENTS[game]:
        moves = []
        for lay_out in (np.array, np.asfortranarray, lambda it: np.repeat(it, 2, axis=1)[:, ::2]):
            envs = gym.make_vec(find_id(game), 32)
            observations, agent = envs.reset(seed=0)[0], snake_agents.make(name, envs)
            agent.seed(range(32))
            moves.append(agent.predict(lay_out(observations))[0].tolist())
        assert moves == [moves[0]] * 3, name


def test_copies_of_an_unseeded_random_agent_play_apart():
    envs = gym.make_vec(GRID, 64)
    observations, agent = envs.reset()[0], snake_agents.make("random", envs)
    assert len({copy.deepcopy(agent).predict(observations)[0].tobytes() for _ in range(3)}) == 3
