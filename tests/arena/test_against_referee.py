import numpy as np
import pytest

import snake_agents
import snake_env
from tests.arena.referee import Referee
from tests.helpers import ARENA

GAMES = [
    {},
    {"size": (220, 330), "snakes": 5, "food": 40, "start_length": 8, "max_length": 30},
    {"size": (130, 400), "snakes": 2, "food": 2, "sensor_radius": 150, "turn_rate": 25},
    {"size": 300, "speed": 6.7, "bone_radius": 4.5, "turn_rate": 44, "actions": "continuous"},
    {"size": 260, "snakes": 3, "food": 0, "respawn": False, "sensor_radius": 19},
    {"size": 700, "snakes": 2, "start_length": 63, "max_length": 70, "food": 60, "speed": 8},
]
#: So many that each spatial index has several squares.
CROWDED = {"size": (900, 1300), "snakes": 26, "food": 60, "start_length": 5, "turn_rate": 20}


@pytest.mark.parametrize("obs", ["sectors", "rays"])
def test_random_games(obs):
    causes = set()
    for seed, options in enumerate([*GAMES, CROWDED]):
        env, rng = snake_env.parallel_env(ARENA, obs=obs, **options), np.random.default_rng(seed)
        pilot = snake_agents.make("fuzzy", env, seat=0)
        for _ in range(30 if options is CROWDED else 250):
            if not env.agents:
                observations, _ = env.reset(seed=int(rng.integers(2**32)))
                referee, turns = Referee(env.board, env.game.config), np.zeros(env.game.seats)
            for seat, name in enumerate(env.possible_agents):
                if referee.snakes[seat] and name in observations:
                    expected = getattr(referee, obs)(seat)
                    np.testing.assert_allclose(observations[name], expected, atol=1e-5)
            turns = np.where(rng.random(len(turns)) < 0.15, rng.integers(-1, 2, len(turns)), turns)
            if "actions" in options:
                actions = [np.array([0.7 * turn]) for turn in turns]
                applied = [action[0] for action in actions]
            else:
                actions = [[0, 2, 1][int(turn)] for turn in turns]
                if "snake_0" in env.agents:
                    actions[0] = pilot.predict(observations["snake_0"])[0]
                applied = [(0, -1, 1)[action] for action in actions]
            by_name = dict(zip(env.possible_agents, actions, strict=True))
            observations, rewards, _, _, infos = env.step(by_name)
            for seat, (cause, ate, kills) in referee.step(applied).items():
                info = infos[f"snake_{seat}"]
                assert info.get("cause") == cause or (cause is None and info["cause"] == "won")
                assert (info["ate"], info["kills"]) == (ate, kills)
                assert rewards[f"snake_{seat}"] == ate + kills - bool(cause)
                causes.add(info.get("cause"))
            referee.accept(env.board)
            assert all(it in env.observation_space("snake_0") for it in observations.values())
    assert causes == {None, "wall", "self", "snake", "head_on", "won"}
