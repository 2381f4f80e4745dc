"""A guarded seat's quick moves are those that the long way makes."""

import copy
import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Client, Listener
from pathlib import Path

import gymnasium as gym
import pytest

from snake_agents.play.games import failures_in, rollouts
from snake_agents.play.guard import channel
from snake_agents.play.guard.channel import SIGNAL, Channel
from snake_agents.play.guard.seats import GuardedRunner
from snake_agents.sources.parse import parse_agent
from tests.helpers import ARENA, BATTLE, COLONY

HEAD = """import os, random, numpy as np
calls = 0
def move(*seen):
    global calls
    calls += 1
    with open("seen", "a") as file:
        print(calls, np.random.rand(), *seen, file=file)
    return random.randrange(3)
"""
FILES = {
    "talks": "def act(board):\n print(calls, end='')\n return move(board.seat, board.food)",
    "remembers": """class Agent:
    def __init__(self): self.moves = []
    def act(self, board):
        self.moves.append(move(board.steps, len(self.moves)))
        return self.moves[-1]""",
    "continuous": "OPTIONS = {'actions': 'continuous'}\ndef act(board): return move() / 2 - 0.4",
    "observes": """class Agent:
    def __init__(self, env): pass
    def predict(self, obs, state, episode_start):
        return move(obs.sum(), state, episode_start), (state or 0) + 1""",
    "learns": """class Agent:
    def __init__(self, env): pass
    def predict(self, obs): return move(), None
    def learn_from(self, reward, done): move(reward, done)""",
    "raises": "def act(board): return move() if board.steps < 4 else 1 / 0",
    "exits": "def act(board): return move() if board.steps < 5 else os._exit(0)",
}


def source_of(name, env_id):
    Path(f"{name}.py").write_text(HEAD + FILES[name])
    return parse_agent(f"{name}.py", env_id, 20)


@pytest.mark.parametrize(
    ("env_id", "seating", "steps"),
    [
        (ARENA, {"talks": [0], "continuous": [1], "observes": [2], "learns": [3]}, 100),
        (ARENA, {"raises": [0, 2], "remembers": [1, 3]}, 9),
        (BATTLE, {"talks": [0], "exits": [1], "observes": [2], "remembers": [3]}, 30),
        (COLONY, {"remembers": [0, 3], "raises": [1], "observes": [2]}, 12),
    ],
)
def test_the_quick_way_plays_the_same_games(monkeypatch, tmp_path, env_id, seating, steps):
    monkeypatch.chdir(tmp_path)
    sides = [(source_of(name, env_id), seats) for name, seats in seating.items()]
    quick_moves, steer_on = [], GuardedRunner.steer_on
    monkeypatch.setattr(GuardedRunner, "steer_on", lambda it: quick_moves.append(1) or steer_on(it))

    def play():
        record = []
        for part, rollout in rollouts(sides, {"max_steps": steps}, 0, range(2), True):
            places = [place for side in rollout.sides for place in side.places]
            for _ in rollout.steps():
                record += [array.tobytes() for array in rollout.batch.position_arrays()]
                record += [(it.actions.tolist(), it.team.roster.ids.tolist()) for it in places]
            record += [failures_in(rollout, part), [it.runner.guard.printed() for it in places]]
        record.append(Path("seen").read_text())
        Path("seen").unlink()
        return record

    quickly, count = play(), len(quick_moves)
    monkeypatch.setattr("snake_agents.play.controller.is_watched", lambda: True)
    assert play() == quickly
    assert len(quick_moves) == count > 16


def test_a_copy_of_an_env_asks_a_process_of_its_own(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("turns.py").write_text("def act(board): return board.steps // 3 % 3")
    env = gym.make(ARENA, snakes=2, opponents=parse_agent("turns.py", ARENA, 20))
    env.reset(seed=0)
    for _ in range(3):
        env.step(0)
    ends = []
    for one in (copy.deepcopy(env), env):
        for _ in range(9):
            one.step(0)
        ends.append(one.unwrapped.board.snakes[1].bones.tolist())
        one.close()
    assert ends[0] == ends[1]


def over_tcp():
    with Listener(("127.0.0.1", 0)) as listener:
        return Client(listener.address), listener.accept()


@pytest.mark.parametrize("platform", sorted({sys.platform, "win32"}))
def test_a_channel_carries_any_message_in_any_pieces(monkeypatch, platform):
    connections = multiprocessing.Pipe() if platform == "linux" else over_tcp()
    monkeypatch.setattr(channel, "sys", type("System", (), {"platform": platform}))
    with ThreadPoolExecutor(1) as other:
        coming = other.submit(Channel, connections[1])
        ours, theirs = Channel(connections[0]), coming.result()
        assert not ours.wait(1)
        moves, long = memoryview(bytearray(16)), bytes(range(256)) * 5000
        for message in (b"x", long):
            other.submit(theirs.send, message)
            assert ours.wait(60_000) and ours.receive() == message
            other.submit(theirs.send, message)
            assert ours.receive_moves(moves) == message
        for byte in SIGNAL + b"12345678":
            other.submit(theirs.write, bytes([byte]))
        assert ours.receive_moves(moves) == b"" and moves == SIGNAL + b"12345678"
    theirs.close()
    with pytest.raises(EOFError):
        ours.receive()
    ours.close()
