"""A run holds the files that its code is seen to open."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from snake_agents import evaluate, export, resume, sweep, train
from snake_agents.storage.runs import read_record
from snake_agents.training import held_out, session
from snake_env.user_files import packing
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.references import load_reference

HEADER = """
import importlib, json, os
from pathlib import Path
import gymnasium as gym
import numpy as np
import snake_env
HERE = Path(__file__).parent
"""
OPPONENT = """
MOVE = json.loads((HERE / "weights.json").read_text())

def act(board):
    import in_function
    return MOVE * int(np.load(HERE / "data" / "first_move.npy")) * in_function.ONE
"""
LATE = """
moves = 0

def act(board):
    global moves
    moves += 1
    if moves == 100:
        (HERE / "weights.json").read_text()
    return 1
"""
SIGHT = """
SCALE = json.loads((HERE / "weights.json").read_text())

@snake_env.observation(gym.spaces.Box(-99, 99, (2,), np.float32))
def look(board, out):
    out[0] = SCALE

@snake_env.reward
def pay(board, events):
    return SCALE * 1.0 * events.ate
"""
NETWORK = """
import torch
from stable_baselines3.common.torch_layers import FlattenExtractor

class Net(FlattenExtractor):
    def __init__(self, space):
        super().__init__(space)
        self.scale = torch.load(HERE / "scale.pt")

    def forward(self, observations):
        from in_function import ONE
        return observations * self.scale * ONE
"""
ARENA = {"max_steps": 20, "snakes": 2}


@pytest.fixture(autouse=True)
def code(snake, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    Path("code/data").mkdir(parents=True)
    for name, text in {"bob": OPPONENT, "late": LATE, "sight": SIGHT, "net": NETWORK}.items():
        Path(f"code/{name}.py").write_text(HEADER + text)
    Path("code/in_function.py").write_text("ONE = 1")
    Path("code/weights.json").write_text("1")
    Path("code/unused.txt").touch()
    np.save("code/data/first_move.npy", 1)
    torch.save(torch.tensor(2.0), "code/scale.pt")


def bundled(run):
    listed = read_record(run)["bundled"]
    held = [path.relative_to(run).as_posix() for path in run.glob("held/**/*") if path.is_file()]
    assert listed == sorted(held)
    return {name.split("/", 2)[2] for name in listed}


def assert_outlives_its_files(run, game):
    before = evaluate(run, game, 2).steps.tolist()
    shutil.rmtree("code")
    assert evaluate(run, game, 2).steps.tolist() == before
    assert len(evaluate(run / "best", game, 2).scores) == 2
    resume(run, steps=read_record(run)["steps"] + 200, progress=False)


@pytest.mark.parametrize("form", [str, load_reference])
def test_an_opponents_data_is_held_and_listed(form, capsys):
    run = train("arena", "neural", steps=300, opponents=form("code/bob.py:act"), **ARENA)
    names = ["bob.py", "data/first_move.npy", "in_function.py", "weights.json"]
    assert bundled(run) == set(names) and ", ".join(names) in capsys.readouterr().err
    assert_outlives_its_files(run, "arena")


def test_a_file_that_is_first_opened_in_mid_training_is_held(monkeypatch):
    monkeypatch.setattr(session, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(held_out, "_SHARE", 0)
    how = {"recipe": {"envs": 2}, "opponents": "code/late.py", "progress": False}
    run = train("arena", "neural", steps=240, **how, **ARENA)
    assert bundled(run) == {"late.py", "weights.json"}
    assert_outlives_its_files(run, "arena")


def test_the_data_of_an_observation_and_a_reward_is_held_and_exported(snake):
    line = "train grid --set obs=code/sight.py:look --set rewards=code/sight.py:pay --episodes 1"
    assert "greedy" in snake(f"{line} --out run --steps 200")
    assert "greedy" in snake(f"{line} --out run --steps 2000 --resume")
    Path("code/weights.json").write_text("2")
    assert "begun with another" in snake(f"{line} --out run --steps 4000 --resume")
    run = Path("run")
    assert bundled(run) == {"sight.py", "weights.json"}
    assert_outlives_its_files(run, "grid")
    assert len(evaluate(export(run, "policy.npz"), "grid", 2).scores) == 2


def test_a_networks_data_is_held_in_a_sweep_too():
    fixed = {"steps": 1, "recipe.network": "code/net.py:Net"}
    result = sweep("grid", {}, "out", fixed=fixed, seeds=1, episodes=1, workers=1)
    run = Path(result.rows[0].runs[0])
    assert bundled(run) == {"net.py", "scale.pt", "in_function.py"}
    assert_outlives_its_files(run, "grid")


def test_an_opponent_is_held_with_the_observation_that_its_options_name():
    Path("code/eyes").mkdir()
    Path("code/eyes/near.py").write_text(HEADER + SIGHT + "import lens")
    Path("code/eyes/lens.py").touch()
    shutil.copy("code/weights.json", "code/eyes")
    Path("code/ann.py").write_text(
        "OPTIONS = {'obs': 'eyes/' + 'near.py:look'}\nNOTE = 'late.py:act'\n"
        "class Ann:\n    def predict(self, observation, *more, **settings): return 1, None"
    )
    run = train("arena", "neural", steps=99, opponents="code/ann.py", progress=False, **ARENA)
    assert bundled(run) == {"ann.py", "eyes/near.py", "eyes/lens.py", "eyes/weights.json"}
    assert_outlives_its_files(run, "arena")


def test_too_much_data_is_refused_before_the_run_starts(snake, monkeypatch):
    monkeypatch.setattr(packing, "MAX_DATA", 2**20)
    Path("code/weights.json").write_text("1" + " " * 2**20)
    said = snake("train arena --algo neural --out run --set opponents=code/bob.py")
    assert "weights.json" in said and "more than the 1 MiB" in said
    assert not Path("run").exists()


def test_only_what_the_code_reads_from_its_own_folder_counts(monkeypatch):
    for name in ("outside.txt", "code/.env", "code/relative.txt", "code/venv/lib/table.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path("code/lib").mkdir()
    Path("code/lib/a_library.py").touch()
    Path("code/dynamic.py").write_text(HEADER + "(HERE / 'weights.json').read_text()")
    Path("code/reader.py").write_text(
        HEADER
        + """
for path in ("../outside.txt", ".env", "venv/lib/table.txt"):
    (HERE / path).read_text()
Path("code/relative.txt").read_text()
(HERE / "log.txt").write_text("written, and not read")
importlib.import_module("dyna" + "mic")
import a_library
"""
    )
    monkeypatch.syspath_prepend(Path("code/lib").resolve())
    monkeypatch.setattr(sys, "prefix", str(Path("code/venv").resolve()))
    with OpenedFiles() as opened:
        load_reference("code/reader.py")
        Path("code/unused.txt").resolve().read_text()  # by other code
    del sys.modules["a_library"]
    files = packing.files_of(Path("code/reader.py"), opened)
    assert set(files) == {"reader.py", "dynamic.py", "weights.json"}


def test_functions_of_two_folders_each_import_their_own_helper():
    for number in (1, 2):
        Path(f"{number}").mkdir()
        Path(f"{number}/helper.py").write_text(f"VALUE = {number}")
        Path(f"{number}/mine.py").write_text("def get():\n import helper\n return helper.VALUE")
    functions = [load_reference(f"{number}/mine.py:get") for number in (1, 2)]
    assert [get() for get in 2 * functions] == [1, 2, 1, 2]
