"""Opponents of which each episode draws one."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from snake_agents import evaluate, export, record, resume, train
from snake_agents.storage.runs import read_record
from snake_agents.training.held_out import GAMES
from snake_agents.training.sb3.self_play import SelfPlayEnv
from tests.helpers import ARENA, COLONY, DATA, GRID

SHORT = {"max_steps": 12}


def always(action):
    return lambda board: action


@pytest.mark.parametrize(
    ("game", "members"),
    [(ARENA, ["counting", always(1), always(2)]), (COLONY, ["greedy", always(2)])],
)
def test_each_episode_is_played_as_by_one_member_alone(game, members):
    envs = gym.make_vec(game, 12, opponents={"pool": members}, **SHORT)
    alone = [gym.make_vec(game, 12, opponents=member, **SHORT) for member in members]
    for env in (envs, *alone):
        env.reset(seed=0)
        for _ in range(11):
            env.step(np.zeros(12, int))
    same = [
        [
            ours.rows == theirs.rows
            for ours, theirs in zip(envs.get_state(), it.get_state(), strict=True)
        ]
        for it in alone
    ]
    assert (np.sum(same, axis=0) == 1).all() and np.any(same, axis=1).all()


def test_every_episode_draws_anew_and_a_board_draws_as_a_single_env_does():
    options = {"opponents": {"pool": ["random", "fuzzy", "counting"]}, "max_steps": 2}
    envs, single = gym.make_vec(ARENA, 60, **options), gym.make_vec(ARENA, 1, **options)
    envs.reset(seed=0), single.reset(seed=7)
    drawn = []
    for _ in range(30):
        assert np.array_equal(envs.step(np.ones(60, int))[0][7], single.step([1])[0][0])
        drawn.append(envs.batch.opponents[0].draws.members.copy())
    episodes = np.reshape(drawn, (10, 3, 60))
    assert (episodes == episodes[:, :1]).all() and (episodes[:, 0].std(axis=0) > 0).all()
    assert np.bincount(episodes[:, 0].ravel()) == pytest.approx([200] * 3, abs=40)


def test_a_run_keeps_its_pool_and_names_it_as_it_was_typed(snake, monkeypatch):
    Path("bob.py").write_text("def act(board):\n    return 1\n")
    quick = "--steps 1 --episodes 1 --set max_steps=12"
    train(ARENA, out="old", steps=1, progress=False, **SHORT)
    pool, parts = "--pool old --pool bob.py --pool random", []
    monkeypatch.setattr(
        SelfPlayEnv, "add", lambda env, part: (parts.append(part), env.parts.append(part))
    )
    typed = "opponents=old or bob.py or random"
    assert typed in snake(f"train arena {pool} --self-play {quick} --out run")
    assert parts[-1].batch.opponents[0].name == "its past versions or old or bob.py or random"
    assert "another opponents" in snake("train --resume run --pool random --steps 99")
    assert typed in snake(f"train --resume run {pool} --steps 99 --episodes 1")
    assert len(parts[-1].batch.opponents[0].members) == 4
    before = evaluate("run", ARENA, 6, opponents={"pool": ["old", "bob.py", "random"]})
    shutil.rmtree("old"), Path("bob.py").unlink()
    second = train(ARENA, init="run", steps=1, progress=False)
    for agent in ("run", export("run", "policy.npz"), second):
        assert typed in evaluate(agent, ARENA, 1).board
    guarded = json.loads(snake("eval arena --agent run --episodes 6 --json"))["agents"][0]
    assert guarded["mean_return"] == before.returns.mean() and typed in guarded["board"]
    assert "old or bob.py or random" in record("run", ARENA, "game.html").read_text("utf-8")


def test_self_plays_curve_is_measured_against_the_shipped_policy(tmp_path, monkeypatch):
    made, make_vec = [], gym.make_vec
    monkeypatch.setattr(
        gym, "make_vec", lambda *it, **more: made.append((it, more)) or make_vec(*it, **more)
    )
    run = train(ARENA, self_play=True, steps=1, out=tmp_path, progress=False, **SHORT)
    resume(run, steps=99, progress=False)
    assert [more["opponents"] for it, more in made if it[1] == 2 * GAMES] == ["ppo"] * 2
    assert "against ppo" in repr(run) and "opponents" not in evaluate(run, ARENA, 1).board


def test_a_stored_run_with_a_source_a_pool_and_a_way_of_playing_still_plays():
    stored = DATA / "run-format-2-with-pool"
    report = evaluate(stored, ARENA, 4)
    assert report.sampled is False and "opponents=fuzzy or old.npz" in report.board
    assert read_record(stored)["init"]["name"] == "old.npz"


@pytest.mark.parametrize(
    ("game", "arguments", "message"),
    [
        (GRID, {"pool": ["greedy"]}, "several players"),
        (ARENA, {"pool": ["fuzzy"], "opponents": "fuzzy"}, "no other opponents"),
        (ARENA, {"pool": ["fuzzy"], "snakes": 1}, "a seat for an opponent"),
        (ARENA, {"pool": []}, "a pool must be"),
        (ARENA, {"opponents": {"pol": ["fuzzy"]}}, "a pool must be"),
        (ARENA, {"pool": ["fuzzy", "nobody"]}, "nobody is no saved run"),
        (ARENA, {"pool": [["fuzzy"]]}, "an agent must be"),
    ],
)
def test_a_bad_pool_leaves_no_folder(tmp_path, game, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        train(game, out=tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()
