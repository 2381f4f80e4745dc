"""Runs and sweeps with a user's own observation, reward, network and opponents."""

import io
import json
import shutil
import signal
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

import snake_env
from snake_agents import evaluate, resume, sweep, train
from snake_agents.profiles.registry import profile_of
from snake_agents.profiles.tuning import RecipeBook
from snake_agents.storage.runs import read_record
from snake_agents.support.trust import NeedsTrust
from snake_agents.training.session import Session
from snake_env.user_files.references import load_reference

MINE = """
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import snake_env
from sizes import WIDTH


@snake_env.observation(spaces.Box(-99, 99, (2, 2), np.float32))
def places(board, out):
    out[0, 0], out[0, 1] = board.head[0], board.head[1]


@snake_env.reward
def careful(board, events):
    return events.ate - 5.0 * events.died


class Net(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, WIDTH)
        self.layer = torch.nn.Linear(spaces.flatdim(space), WIDTH)

    def forward(self, observations):
        return self.layer(observations.flatten(1))
"""
MOODS = """
from pathlib import Path

from sizes import WIDTH


def freeze(mice):
    Path("called").write_text(str(WIDTH))
"""
ARENA = {"max_steps": 20, "snakes": 2}


@pytest.fixture
def mine(snake, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    Path("mine.py").write_text(MINE)
    Path("sizes.py").write_text("WIDTH = 7")


def test_a_run_outlives_the_users_files_and_is_trusted_for_them_alone(snake, mine, monkeypatch):
    first = (
        "train grid --set obs=mine.py:places --set rewards=mine.py:careful --episodes 2 "
        "--set recipe.network=mine.py:Net --set recipe.frames=2 --set size=5 --out run"
    )
    assert "greedy" in snake(f"{first} --steps 600")
    assert "greedy" in snake(f"{first} --steps 1200 --resume")
    Path("sizes.py").write_text("WIDTH = 8")
    assert "begun with another" in snake(f"{first} --steps 1800 --resume")
    Path("mine.py").unlink()
    moved = Path("run").rename("moved")
    resume(moved, steps=1800, progress=False)
    assert len(evaluate(moved / "best", "grid", 2).scores) == 2

    monkeypatch.setenv("XDG_STATE_HOME", str(Path("stranger").resolve()))
    assert "--trust" in snake("train --resume moved --steps 2400")
    assert "greedy" in snake("train --resume moved --steps 2400 --episodes 2 --trust")
    with pytest.raises(NeedsTrust):  # leave to train on is not leave for ever
        evaluate(moved, "grid", 2)


@pytest.mark.parametrize("form", ["reference", "function", "notebook"])
def test_a_run_holds_a_function_in_any_option(snake, mine, monkeypatch, form):
    Path("moods.py").write_text(MOODS)
    calm = {
        "reference": "moods.py:freeze",
        "function": load_reference("moods.py:freeze"),
        "notebook": lambda mice: Path("called").write_text("7"),
    }[form]
    options = {"behaviours": {"calm": calm, "scared": "wander"}, "max_steps": 5}
    train("pursuit", "neural", steps=50, out="run", progress=False, **options)
    Path("moods.py").unlink()
    Path("sizes.py").unlink()
    moved = Path("run").rename("moved")
    for command in (
        "train --resume moved --steps 2000 --episodes 1 --json",
        "eval pursuit moved --episodes 1 --json",
    ):
        Path("called").unlink()
        assert "calm" in json.loads(snake(command))["options"]["behaviours"]
        assert Path("called").read_text() == "7"
    assert read_record(moved)["steps"] >= 2000

    Path("called").unlink()
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("stranger").resolve()))
    with pytest.raises(NeedsTrust, match="behaviours"):
        evaluate(moved, "pursuit", 1)
    assert not Path("called").exists()
    evaluate(moved, "pursuit", 1, trust=True)
    assert Path("called").read_text() == "7"


@pytest.mark.parametrize(
    ("space", "algo"),
    [(spaces.Box(0, 255, (2, 5, 6), np.uint8), "ppo"), (spaces.Box(0, 9, (2, 5, 6)), "dqn")],
)
def test_code_from_a_notebook_trains_whatever_its_shape(tmp_path, space, algo):
    @snake_env.observation(space)
    def picture(board, out):
        out[0, board.head[0], board.head[1]] = 9

    class Net(BaseFeaturesExtractor):
        def __init__(self, space, width):
            super().__init__(space, width)
            self.layer = nn.Linear(60, width)

        def forward(self, observations):
            return self.layer(observations.flatten(1))

    recipe = {"network": Net, "network_options": {"width": 3}} if algo == "dqn" else {}
    train("grid", algo, steps=600, out=tmp_path, obs=picture, recipe=recipe, size=4, progress=False)
    resume(tmp_path, steps=1200, progress=False)
    assert len(evaluate(tmp_path, "grid", 2).scores) == 2


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"network": "mine.py:Nett"}, "has no Nett"),
        ({"network": "gone.py:Net"}, "no file gone.py"),
        ({"network": "mine.py:WIDTH"}, "BaseFeaturesExtractor"),
        ({"network": "mine.py:Net", "network_options": {"width": {3}}}, "plain data"),
    ],
)
def test_a_bad_network_is_named(mine, recipe, message):
    with pytest.raises((ValueError, TypeError), match=message):
        train("grid", recipe=recipe, out="run")
    assert not Path("run").exists()


def test_a_sweep_sees_that_an_opponent_has_changed_and_its_runs_hold_theirs(mine):
    def folders():
        grid = {"opponents": ["rival", "bob.py"]}
        fixed = {"algo": "neural", "steps": 600, **ARENA}
        result = sweep(
            "arena", grid, "out", fixed=fixed, seeds=1, episodes=2, workers=1, resume=True
        )
        assert not result.failures
        return {row.settings["opponents"]: row.runs[0] for row in result.rows}

    train("arena", "neural", steps=300, out="rival", progress=False, **ARENA)
    Path("bob.py").write_text("from sizes import WIDTH\ndef act(board): return WIDTH % 2")
    first = folders()
    assert folders() == first
    resume("rival", steps=900, progress=False)
    Path("sizes.py").write_text("WIDTH = 8")
    assert not {*folders().values()} & {*first.values()}
    shutil.rmtree("rival")
    Path("bob.py").unlink()
    for folder in first.values():
        assert read_record(resume(folder, steps=1200, progress=False))["steps"] >= 1200


@pytest.mark.parametrize("network", ["mine.py:Net", "mine:Net"])
def test_a_sweep_sees_that_a_network_has_changed(mine, monkeypatch, network):
    def folder():
        fixed = {"steps": 1, "size": 4, "recipe.network": network}
        result = sweep("grid", {}, "out", fixed=fixed, seeds=1, episodes=1, workers=1, resume=True)
        return result.rows[0].runs

    monkeypatch.syspath_prepend(Path.cwd())
    first = folder()
    assert folder() == first
    Path("sizes.py").write_text("WIDTH = 80")
    assert folder() != first


def test_a_sweep_gives_algorithms_the_same_game_and_shows_what_differs(snake, monkeypatch):
    line = "sweep grid --steps 1 --seeds 1 --episodes 1 --set size=4 --json --vary"
    rows = json.loads(snake(f"{line} algo=ppo,dqn,neural"))["rows"]
    first, *others = (read_record(Path(row["runs"][0]))["options"] for row in rows)
    assert others == [first] * 2 and all(list(row["settings"]) == ["algo"] for row in rows)
    grid, fixed = {"obs": ["ego", "tabular"]}, {"algo": "neural", "steps": 1}
    book = RecipeBook(lambda game, budget: {"rewards": {"step": float(game.config.obs == "ego")}})
    monkeypatch.setattr(profile_of("grid"), "recipes", book)
    rows = sweep("grid", grid, "out", fixed=fixed, seeds=1, episodes=1).rows
    assert {"obs": "ego", "rewards.step": 1.0} in [row.settings for row in rows]


def test_ctrl_c_in_a_sweep_names_no_folder_that_is_gone(snake, monkeypatch):
    monkeypatch.setattr(Session, "_on_mark", lambda _: signal.raise_signal(signal.SIGINT))
    with redirect_stderr(io.StringIO()) as said:
        assert snake("sweep grid --algo neural --steps 999 --out kept") == 130
    assert "are in kept" in said.getvalue() and "train --resume" not in said.getvalue()
