import numpy as np
import pytest

import snake_agents
import snake_env
from tests.colony.referee import Referee
from tests.helpers import COLONY


def number_of(name):
    return int(name.rpartition("_")[2])


@pytest.mark.parametrize(
    "options",
    [
        {"size": (7, 12), "walls": 6, "colonies": 3, "snakes": 2, "mass": 55},
        {"size": (14, 5), "walls": 0, "colonies": 2, "snakes": 1, "mass": 45, "max_snakes": 3},
        {"size": 20, "walls": 30, "colonies": 2, "snakes": 3, "mass": 70, "max_steps": 60},
    ],
)
def test_random_games(options):
    env, rng, seen = snake_env.parallel_env(COLONY, **options), np.random.default_rng(0), set()
    greedy = snake_agents.make("greedy", env, seat=0)
    for _ in range(250):
        if not env.agents:
            observations, _ = env.reset(seed=int(rng.integers(2**32)))
            referee = Referee(env.board, env.game.config)
        assert list(map(number_of, env.agents)) == list(referee.snakes)
        actions, masks = {}, env.action_masks()
        for name in env.agents:
            assert observations[name].tolist() == np.float32(referee.view(number_of(name))).tolist()
            wise = greedy.predict(observations[name])[0]
            actions[name] = int(wise if rng.random() < 0.5 else rng.integers(5))
        observations, rewards, terminated, _, infos = env.step(actions)
        boards, by_id = (
            env.batch.kernel_args.boards,
            {number_of(it): action for it, action in actions.items()},
        )
        order = boards.snakes["id"][0, boards.turns[0, : len(actions)]].tolist()
        events = referee.tick({number: by_id[number] for number in order})
        for name, info in infos.items():
            ate, lost, stuck = events[number_of(name)]
            assert (info["ate"], info["lost"], info["stuck"], rewards[name]) == (
                ate,
                lost,
                stuck,
                ate - lost,
            )
            assert terminated[name] == (number_of(name) not in referee.snakes)
            assert name not in actions or masks[name][actions[name]] or terminated[name] or ate
            seen |= {info.get("cause"), "born" * (name not in actions)}
        referee.accept(env.board)
    assert {"starved", "born"} <= seen
