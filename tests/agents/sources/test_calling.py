"""An agent is called by a stated rule, and gets only the options that were meant for it."""

import json
import linecache
import os
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

import snake_agents
from snake_agents import duel, evaluate, match
from tests.helpers import ARENA, BATTLE, GRID, LEFT

BATCHED = """
import numpy as np

class Batched:
    takes_batches = True

    def __init__(self, env):
        self.boards = env.unwrapped.board

    def predict(self, observations):
        with open("rows", "a") as file:
            print(len(observations), file=file)
        {}
        return np.ones(len(observations), int), None
"""
ABSOLUTE = "OPTIONS = {'actions': 'absolute'}\n"


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def rows_seen():
    rows = set(map(int, Path("rows").read_text().split()))
    Path("rows").unlink()
    return rows


def test_a_function_gets_what_its_first_parameter_names():
    seen = {}

    def noting(name, given):
        seen[name] = type(given).__name__
        return LEFT

    def act(obs):
        return noting("act", obs)

    def factory(my_env):
        noting("my_env", my_env.unwrapped)
        return snake_agents.make("random", my_env)

    functions = (
        lambda obs: noting("obs", obs),
        lambda observation: noting("observation", observation),
        lambda state: noting("state", state),
    )
    for function in (act, factory, *functions):
        evaluate(function, GRID, 1, max_episode_steps=1)
    boards, arrays = ("act", "state"), ("obs", "observation")
    assert seen == {
        "my_env": "GridEnv",
        **dict.fromkeys(boards, "GridView"),
        **dict.fromkeys(arrays, "ndarray"),
    }


def test_a_table_and_a_net_play_from_the_observation_in_every_place():
    space = gym.make(GRID, obs="tabular").observation_space
    table = np.random.default_rng(0).random((space.n, 3))
    one_by_one, batched = (
        evaluate(lambda obs: table[obs].argmax(-1), GRID, 5, obs="tabular", batch_size=size)
        for size in (None, 3)
    )
    assert one_by_one.steps.tolist() == batched.steps.tolist()
    net = torch.nn.Linear(gym.make(ARENA).observation_space.shape[0], 3)
    with pytest.raises(TypeError, match=r"as in: (lambda obs: .*)") as refusal:
        evaluate(net, ARENA, 1)
    advised = eval(str(refusal.value).partition("as in: ")[2], {"net": net, "torch": torch})
    assert evaluate(advised, ARENA, 1, max_steps=5).steps[0] == 5
    assert duel(advised, advised, ARENA, 1, max_steps=5).share == 0.5


def test_nothing_is_called_to_find_out_what_it_takes():
    calls = []

    class Single:
        def predict(self, observation):
            calls.append(observation.ndim)
            return LEFT, None

    match([Single, lambda x: calls.append(x.steps) or 0], ARENA, 2, snakes=2, max_steps=1)
    assert sorted(calls) == [0, 0, 1, 1]


@pytest.mark.parametrize("move_timeout", [None, 20])
def test_takes_batches_is_honoured_with_and_without_a_guard(move_timeout):
    Path("mine.py").write_text(BATCHED.format(""))
    how = {"max_steps": 2, "move_timeout": move_timeout}
    evaluate("mine.py", ARENA, 3, **how)
    assert rows_seen() == {3}
    duel("mine.py", "fuzzy", ARENA, 3, snakes=2, **how)
    assert rows_seen() == {3}


def test_a_function_can_take_batches_or_return_an_agent_that_does():
    shapes = set()

    def policy(obs):
        shapes.add(obs.shape[:-1])
        return np.ones(len(obs), int)

    class Batched:
        takes_batches = True

        def predict(self, observations):
            return policy(observations), None

    policy.takes_batches = True
    evaluate(policy, GRID, 3), evaluate(lambda env: Batched(), GRID, 3)
    assert shapes == {(3,), (1,)}
    with pytest.raises(ValueError, match="needs takes_batches = True"):
        evaluate(lambda obs: np.ones(len(obs), int), GRID, 1)
    (on_the_board := lambda board: 0).takes_batches = True
    with pytest.raises(ValueError, match="has takes_batches, but gets one board"):
        evaluate(on_the_board, GRID, 1)


def test_a_fault_in_a_batch_costs_only_its_own_episode():
    sound = evaluate(lambda board: LEFT, GRID, 4, wrap=True)
    env = gym.make(GRID, wrap=True).unwrapped
    env.reset(seed=int(sound.seeds[2]))
    fault = f"assert all(str(board) != {str(env.board)!r} for board in self.boards)"
    Path("mine.py").write_text(BATCHED.format(fault))
    report = evaluate("mine.py", GRID, 4, move_timeout=20, wrap=True)
    assert report.causes.tolist() == ["starved", "starved", "error", "starved"]
    assert report.steps.tolist() == [*sound.steps[:2], 0, sound.steps[3]]
    Path("mine.py").write_text(BATCHED.format("assert len(observations) == 1"))
    result = duel("mine.py", "fuzzy", ARENA, 2, snakes=2, max_steps=2, move_timeout=20)
    assert result.failures == ([], [])


def test_one_object_in_several_seats_has_a_memory_for_each():
    class Counter:
        moves = 0

        def predict(self, observation):
            self.moves += 1
            assert self.moves == 1
            return LEFT, None

    env = gym.make(ARENA, opponents=(counter := Counter()))
    env.reset(seed=0), env.step(0)
    assert counter.moves == 0


@pytest.fixture
def run_cell(monkeypatch):
    """As IPython does: in shared globals, with the cell's text kept under a name of its own."""
    scope = {"__name__": "__main__"}

    def run(text):
        name = f"<cell {len(linecache.cache)}>"
        monkeypatch.setitem(linecache.cache, name, (len(text), None, text.splitlines(True), name))
        exec(compile(text, name, "exec"), scope)
        return scope

    return run


@pytest.mark.parametrize("move_timeout", [None, 20])
def test_a_cells_options_are_only_for_its_own_agents(run_cell, move_timeout):
    def options_of(agent, **given):
        return evaluate(agent, GRID, 1, move_timeout=move_timeout, **given).agent_options

    first = run_cell(ABSOLUTE + "def act(board): return 0")["act"]
    second = run_cell("def act(board): return 0")["act"]
    assert options_of(first) == {"actions": "absolute"} and options_of(second) == {}
    third = run_cell("OPTIONS = dict(obs='tabular')\nmine = lambda obs: 0")["mine"]
    assert options_of(first) == {"actions": "absolute"} and options_of(third) == {"obs": "tabular"}
    assert options_of(first, actions="relative") == {}


def test_a_keyword_wins_over_a_scripts_global_but_not_over_a_files_or_a_classs():
    code = (
        "def act(board): return 'forward'\nclass Own:\n OPTIONS = OPTIONS\n act = lambda s, b: 'up'"
    )
    Path("mine.py").write_text(ABSOLUTE + code)
    script, relative = runpy.run_path("mine.py", run_name="__main__"), {"actions": "relative"}
    act = type(script["act"])(script["act"].__code__, script)
    assert evaluate(act, GRID, 1, **relative).causes[0] == "wall"
    assert duel(act, "random", BATTLE, 1, **relative).failures == ([], [])
    with pytest.raises(ValueError, match="'forward' is no move"):
        evaluate(act, GRID, 1)
    for agent in (script["Own"], "mine.py:Own"):
        report = evaluate(agent, GRID, 1, **relative)
        assert "plays with its own actions=absolute" in repr(report)


def test_the_table_shows_an_agents_own_options(snake):
    Path("mine.py").write_text(ABSOLUTE + "def act(board): return 'up'")
    line = "eval grid mine.py --agent greedy --episodes 2"
    assert "mine.py plays with its own actions=absolute" in snake(line)
    rows = json.loads(snake(f"{line} --json"))["agents"]
    assert [row["agent_options"] for row in rows] == [{}, {"actions": "absolute"}]


def test_a_run_keeps_the_options_of_an_opponent_from_a_notebook(run_cell):
    act = run_cell(ABSOLUTE + "def act(board): return 'up'")["act"]
    run = snake_agents.train(BATTLE, "neural", steps=50, progress=False, opponents=act)
    assert evaluate(run, BATTLE, 1).steps[0] > 0


def test_a_run_that_is_named_after_a_built_in_agent_gets_its_own_score(snake, caplog):
    output = snake("train grid --algo neural --steps 50 --episodes 5 --out astar --json")
    scores = {row["agent"]: row["mean_score"] for row in json.loads(output)["agents"]}
    assert scores["./astar"] < 5 < scores["astar"]
    for path in (Path("astar"), f".{os.sep}astar"):
        assert evaluate(path, GRID, 5).mean_score == scores["./astar"]
    with caplog.at_level("INFO", "snake_env.notices"):
        assert evaluate("astar", GRID, 5).mean_score == scores["astar"]
    assert "astar is the built-in agent; for what is saved here, write ./astar" in caplog.text


@pytest.mark.parametrize("name", ["fuzzy", "hunter"])
def test_a_path_is_a_path_as_an_opponent_and_in_a_tournament(name):
    options = {"snakes": 2, "max_steps": 30}
    run = snake_agents.train(ARENA, "neural", steps=50, out=name, progress=False, **options)
    ends = []
    for opponent in (Path(name), Path(name).absolute(), name):
        env = gym.make(ARENA, opponents=opponent, **options)
        env.reset(seed=0)
        ends.append([env.step(0)[0] for _ in range(20)] and str(env.unwrapped.board.snakes[1]))
    assert ends[0] == ends[1] != ends[2]
    result = snake_agents.tournament([run, name], ARENA, 1)
    assert {row.agent for row in result.agents} == {name, f"./{name}"}
