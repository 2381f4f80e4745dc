"""Random games under random options, with Numba's bounds checks on.

The tests run a short version. For a long one, with this many seconds for each game:

    python -m tests.compiler.soak 120 [GAME...]
"""

import contextlib
import sys
import time
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

import snake_agents
import snake_env
from snake_env.adapters.crowd import ChangingCrowd
from snake_env.compiler.jit import bounds_checked
from snake_env.engine.registry import find_id, game_type
from snake_env.rendering.picture import picture_of
from snake_env.support.checks import BadValue
from tests.compiler.soak_options import (
    OPTIONS,
    any_agent_options,
    any_changes,
    any_indices,
    any_model,
    any_options,
)
from tests.helpers import AGENTS, GRID, MULTIPLAYER

#: The long version also plays these, with budgets that end in the middle of a line.
SEARCHES = [{"simulations": 7}, {"simulations": 150}, {"simulations": 40, "policy": "ppo"}]
#: Agents' options in the short version.
QUICKER = {"minimax": {"nodes": 300}}


def plant_an_overrun():
    envs = gym.make_vec(GRID, 1, obs="tabular")
    envs.reset()
    envs.batch.kernel_args.boards.state["head"] = 10**6
    with pytest.raises(IndexError):  # or else the checks are not on
        envs.step([0])


def play(game, name, options, rng, steps=100, **agent_options):
    envs = gym.make_vec(find_id(game), 4, **options)
    observations, _ = envs.reset(seed=int(rng.integers(2**32)))
    agent = snake_agents.make(name, envs, **agent_options)
    for _ in range(steps):
        observations, rewards, *_ = envs.step(agent.predict(observations)[0])
        assert np.isfinite(rewards).all()
        if name == "neural":
            agent.learn_from(rewards, rewards < 0)
    assert observations in envs.observation_space
    picture_of(envs.batch.game.draw(envs.board[0]), tuple(rng.integers(1, 300, 2).tolist()))
    return 4 * steps


def move_at_random(make, game, options, rng, steps=100):
    """Every observation of every step is checked. `make` is `gym.make_vec` or `crowd_env`."""
    options = options | {"actions": str(rng.choice(game_type(game).action_modes))}
    is_image = options.get("obs") in ("grid", "pixels", "planes")
    envs = make(find_id(game), 16 if is_image else 512, **options)
    observations, _ = envs.reset(seed=int(rng.integers(2**32)))
    space, moves, done = envs.single_observation_space, envs.single_action_space, 0
    low, high = (space.low, space.high) if space.shape else (0, space.n - 1)
    for _ in range(steps):
        shape = (len(observations), *moves.shape)
        actions = rng.uniform(-1, 1, shape) if moves.shape else rng.integers(moves.n, size=shape)
        observations, rewards, *_ = envs.step(actions)
        assert (low <= observations).all() and (observations <= high).all(), options
        assert np.isfinite(rewards).all(), options
        done += len(observations)
    return done


def save_and_load(make, game, options, rng, steps=20):
    """Between steps, some boards are saved and others go back to any slot."""
    envs = make(find_id(game), 6, **options)
    envs.reset(seed=int(rng.integers(2**32)))
    bank, moves = envs.unwrapped.state_bank(9), envs.single_action_space
    bank.save(np.arange(9), np.arange(9) % 6)
    for _ in range(steps):
        bank.save(rng.integers(9, size=3), rng.integers(6, size=3))
        seen = bank.load(rng.integers(9, size=2), rng.integers(6, size=2), int(rng.integers(99)))
        assert all(row in envs.single_observation_space for row in seen), options
        rows = len(envs.observe()[0]) if isinstance(envs, ChangingCrowd) else envs.num_envs
        envs.step(rng.integers(moves.n, size=rows))
    return 6 * steps


def change_options(game, name, options, rng, steps=60):
    """The options change under two agents and a bank, which gets indices and seeds in any form."""
    envs = gym.make_vec(find_id(game), 5, threads=2, **options)
    envs.reset(seed=int(rng.integers(2**32)))
    agent = snake_agents.make(name, envs, **QUICKER.get(name, {}))
    agents = [agent, snake_agents.make("mcts", envs, **rng.choice(SEARCHES))]
    bank = envs.state_bank(9)
    bank.save(range(9), 0)
    for _ in range(steps):
        if rng.random() < 0.2:
            with contextlib.suppress(BadValue):
                envs.set_options(**any_changes(game, rng))
        if rng.random() < 0.1:
            count = int(rng.integers(4))
            bank.save(any_indices(9, count, rng), any_indices(5, count, rng))
            seed = [None, 0, 2**63 - 1, 2**70, rng.integers(2**63, size=count)][rng.integers(5)]
            bank.load(any_indices(9, count, rng), rng.integers(5, size=count), seed)
        if rng.random() < 0.1:
            reset = {"reset_mask": rng.random(5) < 0.5}
            if getattr(envs.batch.game.params, "layout", None):
                reset["levels"] = rng.choice([0, 9, 2**31 - 1], 5)
            elif game == "grid" and options["obs"] not in ("grid", "pixels"):
                reset["level"] = "\n".join(["." * 20] * 20)
            envs.reset(seed=[None, 7][rng.integers(2)], options=reset)
        observations = envs.batch.observe()[0]
        assert observations in envs.observation_space, envs.batch.game.options()
        envs.action_masks()
        envs.step([each.predict(observations)[0] for each in agents][rng.integers(2)])
    return 5 * steps


def train_and_search(game, options, rng):
    """A fast algorithm learns in odd sizes, and then its model plays, alone and within mcts."""
    envs = snake_env.sb3.make_vec_env(game, int(rng.choice([1, 3, 37])), 0, **options)
    if len(envs.observation_space.shape) != 1:
        return 0
    model = any_model(envs, rng)
    model.learn(model.n_envs * 40)
    snake_agents.evaluate(model, game, 2, max_episode_steps=20, **options)
    return model.num_timesteps + play(game, "mcts", options, rng, 3, simulations=20, policy=model)


def play_every_agent(game):
    rng = np.random.default_rng(0)
    for name in 12 * list(AGENTS[game]):
        play(game, name, OPTIONS[game](rng), rng, **QUICKER.get(name, {}))
    done = 0
    while done < 50_000:
        done += move_at_random(gym.make_vec, game, OPTIONS[game](rng), rng)
    save_and_load(gym.make_vec, game, OPTIONS[game](rng), rng)
    if game == "grid":  # the search is the same in every game, and slow to compile
        for simulations in 4 * (4, 40, 300):
            play(game, "mcts", OPTIONS[game](rng), rng, 30, simulations=simulations)


def soak(game, seconds):
    """How many steps were made of each kind."""
    rng, counts, end = np.random.default_rng(1), Counter(), time.monotonic() + seconds
    while time.monotonic() < end:
        options, name = any_options(game, rng), rng.choice(list(AGENTS[game])).item()
        rivals = options.pop("opponents", None)
        try:
            gym.make_vec(find_id(game), 512, **options).reset(seed=0)
        except BadValue:
            counts["refused options"] += 1
            continue
        try:
            with_rivals = options | ({"opponents": rivals} if rivals else {})
            own = any_agent_options(game, name, rng)
            counts[f"by {name}"] += play(game, name, with_rivals, rng, 300, **own)
            counts["by mcts"] += play(game, "mcts", with_rivals, rng, 30, **rng.choice(SEARCHES))
            counts["with a bank"] += save_and_load(gym.make_vec, game, with_rivals, rng)
            counts["as options change"] += change_options(game, name, with_rivals, rng)
            counts["in training"] += train_and_search(game, options, rng)
            counts["at random"] += move_at_random(gym.make_vec, game, options, rng)
            if find_id(game) in MULTIPLAYER:
                counts["in crowds"] += move_at_random(snake_env.crowd_env, game, options, rng, 30)
                counts["with a bank"] += save_and_load(snake_env.crowd_env, game, options, rng)
        except Exception as error:
            error.add_note(f"{name} against {rivals}, with {options}")
            raise
        counts["sets of options"] += 1
    return dict(counts)


if __name__ == "__main__":
    with bounds_checked():
        for game in sys.argv[2:] or OPTIONS:
            print(game, soak(game, float(sys.argv[1])), flush=True)
