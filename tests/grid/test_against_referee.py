import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snake_env.grid.config import LAYOUTS
from snake_env.grid.track import sweep
from tests.grid.referee import STEPS, Referee
from tests.helpers import OBSERVATIONS, careful_action, started


@st.composite
def games(draw):
    height, width = draw(st.integers(2, 9)), draw(st.integers(2, 9))
    options = {
        "size": (height, width),
        "walls": draw(st.integers(0, height * width // 8)) if min(height, width) > 3 else 0,
        "food": draw(st.sampled_from([1, 1, 2, 5, 100])),
        "grow": draw(st.booleans()),
        "wrap": draw(st.booleans()),
        "win_score": draw(st.integers(1, 8)),
        "start_length": draw(st.integers(1, max(3, height * width // 4))),
        "actions": draw(st.sampled_from(["relative", "absolute"])),
        "view": draw(st.integers(1, 11)),
        "show_food_every": draw(st.sampled_from([1, 1, 2, 8])),
        "rewards": {"food": 2, "death": -3, "win": 7, "step": -0.25, "approach": 0.5},
    }
    return options | draw(st.sampled_from([{}, {"patience": None}, {"patience": 7}]))


def play_beside_referee(options, seed, choose, steps):
    """Returns the causes of the games that ended."""
    env, causes = started(seed=seed, **options), []
    observation, _ = env.reset()
    referee = Referee(env.board, options)
    for _ in range(steps):
        assert observation in env.observation_space
        np.testing.assert_allclose(observation, getattr(referee, options["obs"])(), atol=1e-6)
        if referee.cause:
            causes.append(referee.cause)
            observation, _ = env.reset()
            referee = Referee(env.board, options)
        assert env.action_masks().tolist() == referee.masks()
        action = choose(env)
        asked = referee.outcome(action)
        observation, reward, terminated, truncated, info = env.step(action)
        assert info.pop("level", None) == env.board.level
        stuck = "sticky" in options and (info.get("cause"), list(env.board.body)) != asked[:2]
        assert (reward, terminated, info) == referee.step(action, env.board.food, stuck)
        assert not truncated
        assert (list(env.board.body), env.board.heading) == (referee.body, referee.heading)
    return causes


def mostly_careful(seed):
    rng = np.random.default_rng(seed)
    return lambda env: (
        careful_action(env, rng) if rng.random() < 0.95 else rng.integers(env.action_space.n)
    )


@pytest.mark.parametrize("obs", OBSERVATIONS)
@given(options=games(), seed=st.integers(0, 2**64))
def test_random_games(obs, options, seed):
    play_beside_referee(options | {"obs": obs}, seed, mostly_careful(seed), steps=60)


@pytest.mark.parametrize("obs", ["ego", "local"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_sticky_games_on_generated_levels(layout, obs):
    options = {"layout": layout, "size_range": (6, 11), "sticky": 0.1, "obs": obs, "food": 2}
    assert len(play_beside_referee(options, 0, mostly_careful(0), steps=300)) > 5


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("size", [(3, 70), (5, 62), (70, 4), (30, 31), (4, 130)])
def test_floods_that_span_many_words(size, wrap):
    options = {
        "size": size,
        "wrap": wrap,
        "obs": "lookahead",
        "start_length": size[0] * size[1] // 2,
    }
    play_beside_referee(options | {"food": 1 + wrap}, 0, mostly_careful(0), steps=80)


@pytest.mark.parametrize("obs", OBSERVATIONS)
@pytest.mark.parametrize(("size", "food"), [((2, 2), 1), ((4, 4), 1), ((4, 5), 3)])
def test_full_boards(obs, size, food):
    cycle = [tuple(cell) for cell in sweep(*size).tolist()]

    def follow_cycle(env):
        here = env.board.head
        onward = cycle[(cycle.index(here) + 1) % len(cycle)]
        return STEPS.index((onward[0] - here[0], onward[1] - here[1]))

    options = {"size": size, "food": food, "obs": obs, "actions": "absolute", "start_length": 1}
    assert set(play_beside_referee(options, 0, follow_cycle, steps=250)) == {"won"}
