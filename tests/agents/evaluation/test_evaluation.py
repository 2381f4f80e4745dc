import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from scipy import stats
from stable_baselines3 import DQN, PPO

import snake_agents
from snake_agents import evaluate
from snake_agents.evaluation.duels import Duel
from snake_agents.play.seeds import episode_seeds
from snake_agents.viewer.seating import seat_agents
from tests.helpers import AGENTS, GRID, LEFT, ROOT, started


class Circler:
    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return np.full(observation.shape[:-1], LEFT), None


def assert_same(one, other, episodes=None):
    for field in ("scores", "steps", "returns", "wins", "causes"):
        np.testing.assert_array_equal(getattr(one, field)[:episodes], getattr(other, field))


@pytest.mark.parametrize("name", AGENTS["grid"])
def test_results_depend_on_neither_batches_nor_what_the_agent_sees(name):
    report = evaluate(name, GRID, 9, size=6)
    obs = "ego" if name == "neural" else "tabular"  # it alone plays from the env's observation
    assert_same(report, evaluate(name, GRID, 7, batch_size=3, size=6, obs=obs), 7)
    assert_same(report, evaluate(lambda env: snake_agents.make(name, env), GRID, 9, size=6))


def test_episode_i_starts_from_its_seed_sequence():
    starts = []

    def watch(env):
        starts.append(str(env.unwrapped.board))
        return Circler()

    evaluate(watch, GRID, 3, seed=5)
    seeds = [np.random.SeedSequence([5, i]).generate_state(1, np.uint64).item() for i in range(3)]
    assert starts == [started(seed=seed).render() for seed in seeds]


def test_a_planner_is_made_anew_and_its_own_env_is_left_alone():
    env = started(size=5)
    before = env.get_state()
    agent = snake_agents.make("astar", env, heuristic="direction")
    assert_same(evaluate(agent, GRID, 5), evaluate("astar:heuristic=direction", GRID, 5))
    assert env.get_state() == before
    assert agent.predict(env.reset()[0])[0] in env.action_space


@pytest.mark.parametrize("batch_size", [None, 2])
def test_circling_for_ever_ends_as_time(batch_size):
    options = {"level": "..*\n>H.", "batch_size": batch_size}
    assert evaluate(Circler(), GRID, 2, **options).causes.tolist() == ["starved"] * 2
    report = evaluate(Circler(), GRID, 2, patience=None, **options)
    assert (report.causes.tolist(), report.steps.tolist()) == (["time"] * 2, [72, 72])


def test_the_report_of_a_known_game():
    report = evaluate("greedy", GRID, 2, level=">H**", rewards={"win": 10, "step": -1})
    assert report.scores.tolist() == report.steps.tolist() == [2, 2]
    assert (report.returns.tolist(), report.wins.all(), report.causes[0]) == ([10, 10], True, "won")


def test_the_interval_is_students():
    report = evaluate("greedy", GRID, 20)
    assert report.interval == pytest.approx(
        tuple(stats.ttest_1samp(report.scores, 0).confidence_interval())
    )
    assert evaluate("greedy", GRID, 1).interval is None


def test_a_duels_interval_stays_among_the_possible_shares():
    shares = np.array([1.0, 1, 0.4]).reshape(3, 1, 1)
    ahead, behind = (
        Duel(None, it, None, None, "", None, ("a", "b"), "score") for it in (shares, 1 - shares)
    )
    assert ahead.interval == (0, 1) == behind.interval and ahead.winner is None


def test_the_baselines_rank_as_expected():
    scores = [evaluate(name, GRID).mean_score for name in ("random", "greedy", "astar")]
    assert scores[0] < 1 < 15 < scores[1] < 30 < scores[2]


@pytest.mark.parametrize(
    ("algorithm", "policy", "options"),
    [
        (PPO, "MlpPolicy", {"obs": "lookahead", "actions": "absolute"}),
        (DQN, "MlpPolicy", {"obs": "tabular"}),
        (MaskablePPO, "MlpPolicy", {}),
        (PPO, "CnnPolicy", {"obs": "pixels"}),
    ],
)
def test_an_sb3_zip_brings_its_own_obs_and_actions(tmp_path, algorithm, policy, options):
    model = algorithm(policy, gym.make(GRID, size=4, **options), seed=0)
    model.save(tmp_path / "model.zip")
    assert_same(
        evaluate(tmp_path / "model.zip", GRID, 4, size=4),
        evaluate(lambda env: model, GRID, 4, size=4, **options),
    )
    with pytest.raises(ValueError, match="the model takes"):
        evaluate(model, GRID, obs="grid")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("asatr", GRID), "none of the agents: random"),
        (("astar", "Pong-v0"), "unknown game"),
        (("astar", GRID, 0), "episodes"),
        (("astar", GRID, 1, -1), "seed"),
        ((3, GRID), "an agent must be"),
        ((lambda env: None, GRID), "must return an agent"),
        ((ROOT / "README.md", GRID), "no saved model"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate(*arguments)


@pytest.mark.parametrize("seed", [0, 7, 2**32 - 1, 2**32, 2**64 + 5, 3**100])
def test_episode_seeds_are_numpys(seed):
    numbers = [0, 1, 511, 2**32 - 1]
    expected = [np.random.SeedSequence([seed, it]).generate_state(2, np.uint64) for it in numbers]
    np.testing.assert_array_equal(episode_seeds(seed, numbers), expected)


def test_a_gap_is_that_of_a_paired_t_test():
    one, other = (evaluate(name, GRID, 30) for name in ("astar", "greedy"))
    gap = one.gap_to(other)
    interval = stats.ttest_rel(one.scores, other.scores).confidence_interval()
    assert gap.interval == pytest.approx(tuple(interval)) and gap.is_real
    assert not one.gap_to(one).is_real
    with pytest.raises(ValueError, match="same episodes"):
        one.gap_to(evaluate("greedy", GRID, 30, seed=1))


def run_trained_with(folder, game=GRID, **options):
    return snake_agents.train(game, "neural", steps=100, out=folder, progress=False, **options)


@pytest.mark.parametrize(
    ("trained", "given", "played", "board"),
    [
        ({"level": "rooms"}, {}, {"level": "rooms"}, "level=rooms"),
        ({"level": "rooms", "food": 2}, {"walls": 10}, {"food": 2}, "food=2, walls=10"),
        ({"level": "rooms"}, {"size": 6}, {}, "size=6"),
        ({"size": 8, "walls": 5}, {"level": ["cross", "ring"]}, {}, "level=cross,ring"),
        ({"size": 8, "walls": 5}, {"walls": 1}, {"size": 8}, "size=(8, 8), walls=1"),
        ({"walls": 40, "food": 2}, {"size": 4}, {"food": 2}, "food=2, size=4"),
        ({"food": 2}, {"level": "ring", "walls": 3}, {"food": 2}, "food=2, level=ring"),
    ],
)
def test_a_given_option_displaces_the_runs(snake, tmp_path, trained, given, played, board):
    run = run_trained_with(tmp_path / "run", **trained)
    report = evaluate(run, "grid", 5, **given)
    assert report.board == f"{GRID}, {board}" and report.board in repr(report)
    bare = shutil.copy(run / "net.npz", tmp_path)  # alone, it brings no board
    assert_same(report, evaluate(bare, GRID, 5, **played, **given))
    settings = " ".join(f"--set {key}={it!r}".replace(", ", ",") for key, it in given.items())
    ranking = json.loads(snake(f"eval grid --agent {run} --episodes 5 {settings} --json"))
    assert ranking["board"] == report.board
    assert ranking["agents"][0]["mean_steps"] == report.steps.mean()
    replayed = seat_agents([run], GRID, 0, given).replay
    replayed.reset(0), replayed.rollout.run()
    assert replayed.batch.episodes["steps"][0] == report.steps[0]


def test_a_duel_plays_the_runs_board_with_its_own_seats(tmp_path):
    options = {"max_steps": 9, "snakes": 3, "opponents": ["random", "fuzzy"]}
    run = run_trained_with(tmp_path, "arena", **options)
    board = "SerpentArena-v0, max_steps=9, snakes=2"
    assert snake_agents.duel(run, "fuzzy", "arena", 1, snakes=2).board == board
    assert evaluate(run, "arena", 1, snakes=2).board == board
