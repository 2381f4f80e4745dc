from pathlib import Path

import gymnasium as gym
import pytest

import snake_agents
from snake_agents import evaluate
from tests.helpers import GRID, run_python


def test_they_are_small_and_need_no_torch():
    sizes = [path.stat().st_size for path in Path(snake_agents.__file__).parent.rglob("*.npz")]
    assert sizes and sum(sizes) <= 2_000_000
    code = """
        import sys, snake_agents
        snake_agents.evaluate("ppo", "walls", 1)
        print("torch" in sys.modules)
    """
    assert run_python(code) == "False"


def test_the_grids_fills_the_board_quickly():
    report = evaluate("ppo", "grid", 100, seed=1)
    assert report.win_rate >= 0.99 and report.steps.mean() <= 2100


@pytest.mark.parametrize(("game", "least"), [("walls", 110), ("arena", 20), ("colony", 50)])
def test_the_others_play_well(game, least):
    assert evaluate("ppo", game, 40, seed=1).mean_score > least


def test_the_pursuits_beats_the_fuzzy_tank():
    ours, fuzzy = (evaluate(it, "pursuit", 10, seed=1).mean_score for it in ("ppo", "fuzzy"))
    assert ours > 2 * fuzzy


@pytest.mark.parametrize(
    ("options", "least"),
    [({"level": "maze"}, 40), ({"level": "spiral"}, 95), ({"wrap": True}, 127), ({"size": 7}, 41)],
)
def test_the_grids_plays_other_boards(options, least):
    assert evaluate("ppo", "grid", 20, seed=1, **options).mean_score > least


def test_it_plays_the_same_game_whatever_the_env_shows_and_takes():
    boards = []
    for options in ({}, {"obs": "tabular", "actions": "absolute"}):
        env = gym.make(GRID, **options)
        agent, (observation, _) = snake_agents.make("ppo", env), env.reset(seed=0)
        for _ in range(300):
            observation = env.step(agent.predict(observation)[0])[0]
        boards.append(str(env.unwrapped.board))
    assert boards[0] == boards[1]


@pytest.mark.parametrize("board", [{"layout": "maze"}, {"level": "maze"}, {"walls": 0}])
def test_the_grids_net_follows_the_board_whichever_id_made_it(board):
    one, other = (evaluate("ppo", game, 5, seed=1, food=3, **board) for game in ("grid", "walls"))
    assert one.steps.tolist() == other.steps.tolist()


def test_a_report_says_what_the_grids_sees():
    assert "own obs=lookahead" in str(evaluate("ppo", "grid", 1))
    assert not evaluate("astar", "grid", 1).agent_options
