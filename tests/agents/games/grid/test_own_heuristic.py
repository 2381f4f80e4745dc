import json
import math
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import snake_agents
from snake_agents.evaluation.shipping import Payload
from snake_agents.evaluation.tournaments.records import PLAN
from snake_agents.evaluation.tournaments.stored_games import stored_game
from snake_agents.evaluation.versions import version_of_agent
from snake_agents.sources.parse import parse_agent
from snake_agents.storage import runs
from snake_agents.storage.bundle import Bundle
from snake_agents.support.files import write_files
from snake_agents.support.trust import NeedsTrust, trusting
from tests.agents.games.grid.test_search import steps_to_eat
from tests.grid.referee import Referee
from tests.helpers import GRID, ROOT, careful_action, started

MINE = "astar:heuristic=mine.py:estimate,budget=900"


def odd(board, row, column):
    """Each kind of result, by the board's width, so that one compilation serves all the tests."""
    (food_row, food_column), width = board.food[0], board.size[1]
    steps = abs(food_row - row) + abs(food_column - column)
    if width == 10:
        return board.walls[row + 99, column]
    if width == 11:
        return steps / (width - 11)
    erratic, huge = steps * (row % 2) - 0.5, math.inf if row % 2 else 1e300
    return (math.nan, erratic, huge, -math.inf, 9.0 * steps)[width - 5]


@pytest.fixture
def mine(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(ROOT / "examples" / "agents" / "astar.py", "mine.py"))


def test_a_users_manhattan_searches_just_as_ours_does(mine, snake):
    line = f"eval grid --agent {MINE} --agent astar:budget=900 --episodes 9 --set wrap=yes"
    one, other = json.loads(snake(f"{line} --set food=3 --set walls=9 --json"))["agents"]
    assert one["counts"] == other["counts"] and one["mean_steps"] == other["mean_steps"]
    assert "mine.py" in snake(f"{line} --search").partition("Means for one search")[2]


@pytest.mark.parametrize(
    ("width", "makes_detours"), [(6, False), (7, False), (8, False), (9, True)]
)
def test_any_number_finds_food_and_by_a_shortest_path_unless_it_is_too_much(width, makes_detours):
    options = {"size": (5, width), "walls": 4, "start_length": 6, "food": 1}
    env, rng, detours = started(**options), np.random.default_rng(0), 0
    agent = snake_agents.make("astar", env, heuristic=odd, budget=100_000)
    for _ in range(150):
        if env.step(careful_action(env, rng))[2]:
            env.reset()
        referee, state = Referee(env.board, options), env.get_state()
        referee.hunger = env.board.hunger
        shortest, steps = referee.shortest_meal(), steps_to_eat(env, agent, state)
        assert (steps is None) == (shortest is None)
        detours += steps != shortest
        env.set_state(state)
    assert bool(detours) == makes_detours


@pytest.mark.parametrize(
    ("width", "error", "words"),
    [
        (5, ValueError, "the heuristic odd gave NaN"),
        (10, IndexError, r"the heuristic odd, at line \d+ of .*test_own_heuristic.py"),
        (11, ZeroDivisionError, r"the heuristic odd, at line \d+"),
    ],
)
def test_a_fault_in_play_is_named(width, error, words):
    envs = gym.make_vec(GRID, 40, size=(8, width), threads=2)
    agent = snake_agents.make("astar", envs, heuristic=odd)
    with pytest.raises(error, match=words):
        agent.predict(envs.reset(seed=0)[0])


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def estimate(board, row): return 1", "must take (board, row, column)"),
        ("estimate = 3", "must be a plain function"),
        ("def other(board, row, column): return 1", "mine.py has no estimate"),
        ("def estimate(board, row, column): return rows", "line 1 of"),
        ("def estimate(board, row, column): return board.fod", "`def estimate"),
        ("def estimate(b, row, column): return min(r for r, _ in b.food)", "square brackets"),
        ("def estimate(board, row, column): pass", "must return one number"),
    ],
)
def test_a_mistake_in_its_code_is_named(mine, snake, code, words):
    mine.write_text(code)
    assert words in snake(f"eval grid --agent {MINE} --episodes 1")


def test_a_file_needs_a_name_and_the_arenas_astar_takes_no_heuristic(mine, snake):
    assert "as in mine.py:estimate" in snake("eval grid --agent astar:heuristic=mine.py")
    assert "has no option 'heuristic'" in snake(f"eval arena --agent {MINE}")


def test_a_function_is_pickled_with_its_agent():
    agent = snake_agents.make("astar", started(size=9), heuristic=odd)
    one, other = (
        snake_agents.evaluate(it, GRID, 3, size=9)
        for it in (agent, pickle.loads(pickle.dumps(agent)))
    )
    assert one.mean_score == other.mean_score > 10


def test_its_file_counts_in_the_version_and_goes_to_another_machine(mine):
    source, score = parse_agent(MINE, GRID), snake_agents.evaluate(MINE, GRID, 3).mean_score
    payload, version = Payload.of([source], {}, is_remote=True), version_of_agent(source, {})
    assert version.has_user_code and not parse_agent("astar:budget=9", GRID).runs_user_code()
    mine.write_text("raise SystemExit")
    assert version_of_agent(source, {}) != version
    with pickle.loads(pickle.dumps(payload)).opened() as ((sent,), _):
        assert snake_agents.evaluate(sent, GRID, 3).mean_score == score


def test_a_run_holds_an_options_code_and_opens_it_only_with_trust(mine):
    bundle, run = Bundle(), Path("a run, with a comma")
    recorded = {"opponents": bundle.add(parse_agent(MINE, GRID).files({}))}
    write_files(run, bundle)
    mine.unlink()
    assert runs.held_for(run, recorded) == bundle
    with pytest.raises(NeedsTrust):
        runs.StoredOptions(run, GRID, recorded).usable()
    with trusting():
        held = runs.StoredOptions(run, GRID, recorded).usable()["opponents"]
    assert "budget=900" in held and snake_agents.evaluate(held, GRID, 3).mean_score > 20


def test_a_strangers_tournament_cannot_name_code_in_an_option(mine):
    snake_agents.tournament(["random", "counting"], "arena", seeds=1, out="t", max_steps=2)
    plan = Path("t", PLAN)
    plan.write_text(plan.read_text().replace('"counting"', f'"{MINE}"'))
    with pytest.raises(NeedsTrust, match=r"mine\.py"):
        stored_game("t", 0)
