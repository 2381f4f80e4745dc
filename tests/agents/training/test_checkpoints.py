"""The curve, the best checkpoint, the logs, and runs that end badly."""

import errno
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.summary.writer.record_writer import RecordWriter

from snake_agents import evaluate, resume, train
from snake_agents.general import neural
from snake_agents.storage.runs import read_record
from snake_agents.training import held_out, session
from snake_agents.training.experiments import jobs
from snake_agents.training.monitor import TrainingMonitor
from snake_agents.training.online import OnlineLearner
from snake_agents.training.session import Diverged
from snake_agents.training.trainer import session_in
from snake_env.sb3 import make_vec_env
from tests.helpers import DATA

pytestmark = pytest.mark.draws_curves
STORED_RUN = DATA / "run-format-1"
SMALL = {"size": 5, "progress": False}


@pytest.fixture
def all_the_time(monkeypatch):
    """Ten points, however busy the machine is."""
    monkeypatch.setattr(held_out, "_SHARE", 1e9)
    monkeypatch.setattr(held_out, "_MOST_POINTS", 10)


def test_the_best_checkpoint_outlasts_a_collapse(snake, monkeypatch, all_the_time):
    def note(monitor, *step):
        sign[0] = -1 if monitor.progress > 0.6 else 1
        return usual_note(monitor, *step)

    def targets(agent, turn, rewards):
        return usual_targets(agent, turn, rewards * (sign[0] if agent.explore else 1))

    sign, usual_note, usual_targets = [1], TrainingMonitor.note, neural.Neural.targets
    with monkeypatch.context() as patch:
        patch.setattr(TrainingMonitor, "note", note)
        patch.setattr(neural.Neural, "targets", targets)
        result = json.loads(
            snake("train grid --algo neural --steps 50000 --set size=6 --out run --json")
        )
    record, best = read_record(Path("run")), result["best"]
    top = max(reversed(record["curve"]), key=lambda point: point["score"])
    assert best["steps"] == top["steps"] == read_record(Path(best["run"]))["steps"] < 50_000
    last = next(row for row in result["agents"] if row["agent"] == "run")
    assert evaluate("run/best", "grid").mean_score == best["mean_score"] > last["mean_score"] + 1
    assert best["mean_score"] != top["score"]  # it is reported on other games than chose it
    for folder, steps in (("run/best", best["steps"] + 1), ("run", 60_000)):
        assert "greedy" in snake(f"train --resume {folder} --steps {steps} --episodes 1")
        assert read_record(Path(folder))["best"] == read_record(Path(folder, "best"))["curve"][-1]


def test_a_point_is_its_checkpoints_score_on_games_that_evaluate_never_plays(tmp_path):
    recipe = {"frames": 2, "normalize": True}
    train("grid", steps=20_000, out=tmp_path, recipe=recipe, **SMALL)
    seeds = np.random.SeedSequence(0, spawn_key=(2,)).generate_state(held_out.GAMES, np.uint64)
    assert not np.isin(seeds, evaluate(tmp_path, "grid").seeds).any()
    # By SB3 alone, from the files that the run keeps for its users.
    model, scores = PPO.load(tmp_path / "best" / "model.zip"), {}
    games = make_vec_env("grid", len(seeds), **read_record(tmp_path)["options"])
    envs = VecNormalize.load(tmp_path / "best" / "vecnormalize.pkl", VecFrameStack(games, 2))
    envs.training, games._seeds = False, seeds.tolist()
    observations = envs.reset()
    while len(scores) < len(seeds):
        observations, _, dones, infos = envs.step(model.predict(observations, None, None, True)[0])
        scores = {i: infos[i]["score"] for i in dones.nonzero()[0]} | scores
    best = read_record(tmp_path)["best"]
    assert 0 < round(np.mean([*scores.values()]), 2) == best["deterministic_score"]


def test_held_out_games_keep_to_a_tenth_of_the_time(tmp_path, monkeypatch):
    """On a clock that ticks once for each step of any batch."""
    ticks, predict = [0], neural.Neural.predict

    def counted(agent, *arguments):
        ticks[0] += 1
        return predict(agent, *arguments)

    monkeypatch.setattr(neural.Neural, "predict", counted)
    monkeypatch.setattr(time, "perf_counter", lambda: ticks[0])
    train("grid", "neural", steps=40_000, out=tmp_path, recipe={"envs": 8}, **SMALL)
    record = read_record(tmp_path)
    assert len(record["curve"]) > 4
    assert 0.05 * ticks[0] < record["evaluation_seconds"] == ticks[0] - 5000 <= 0.1 * ticks[0]


def test_held_out_games_do_not_change_the_model(tmp_path, monkeypatch, all_the_time):
    train("grid", steps=5000, out=tmp_path / "a", recipe={"normalize": True}, **SMALL)
    monkeypatch.setattr(held_out, "_SHARE", 0)
    train("grid", steps=5000, out=tmp_path / "b", recipe={"normalize": True}, **SMALL)
    assert len(read_record(tmp_path / "a")["curve"]) > len(read_record(tmp_path / "b")["curve"])
    one, other = (PPO.load(tmp_path / it / "model.zip").policy for it in "ab")
    assert (one.parameters_to_vector() == other.parameters_to_vector()).all()


@pytest.mark.parametrize(
    ("algo", "more"),
    [("ppo", {"value_loss", "entropy_loss", "approx_kl"}), ("dqn", {"loss"}), ("neural", set())],
)
def test_tensorboard_gets_the_score_the_losses_and_the_speed(tmp_path, algo, more):
    train("grid", algo, steps=10_000, out=tmp_path, tensorboard=True, **SMALL)
    logs = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert {"time/fps", "rollout/score", *(f"train/{it}" for it in more)} <= {
        *logs.Tags()["scalars"]
    }
    curve = read_record(tmp_path)["curve"]
    assert [it.step for it in logs.Scalars("score")] == [it["steps"] for it in curve]


@pytest.mark.parametrize(
    ("game", "algo", "options"),
    [
        ("grid", "ppo", {"rewards": {"food": 1e39}}),
        ("grid", "ppo", {"rewards": {"food": 1e30}}),
        ("grid", "ppo", {"rewards": {"food": 1e39}, "recipe": {"normalize": True}}),
        ("grid", "a2c", {"rewards": {"food": 1e39}}),
        ("grid", "dqn", {"rewards": {"food": 1e39}}),
        ("grid", "qr-dqn", {"rewards": {"food": 1e39}}),
        ("arena", "sac", {"rewards": {"food": 1e39}}),
    ],
)
def test_a_run_that_diverges_stops_and_keeps_its_last_good_checkpoint(
    tmp_path, game, algo, options
):
    with pytest.raises(Diverged, match="keeps its checkpoint of step"):
        train(game, algo, steps=100_000, out=tmp_path, progress=False, **options)
    assert read_record(tmp_path)["steps"] < 100_000
    assert len(evaluate(tmp_path, game, 2, max_episode_steps=5).scores) == 2


def test_so_does_neural(tmp_path, monkeypatch):
    steps, usual = iter(range(999)), neural.Neural.targets
    monkeypatch.setattr(held_out, "_SHARE", 0)
    monkeypatch.setattr(session, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(
        neural.Neural, "targets", lambda *it: usual(*it) * (np.nan if next(steps) == 9 else 1)
    )
    with pytest.raises(Diverged, match="checkpoint of step 144"):
        train("grid", "neural", steps=9999, out=tmp_path, recipe={"envs": 16}, **SMALL)
    assert read_record(tmp_path)["steps"] == 144
    assert len(evaluate(tmp_path, "grid", 2).scores) == 2


@pytest.mark.parametrize("left", [(), ("run.json",), ("run.json", ".draft-net.npz")])
def test_a_run_killed_before_its_first_checkpoint_can_begin_again(tmp_path, monkeypatch, left):
    def start(name):
        return train("grid", "neural", steps=999, out=tmp_path / name, **SMALL)

    killed = tmp_path / "killed"
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(OnlineLearner, "learn", lambda *_: sys.exit())
        start("killed")
    for name in (".lock", *left):
        (killed / name).touch()
    if not left:
        (killed / "run.json").unlink()
    others = [resume(shutil.copytree(killed, tmp_path / "copy"), progress=False)] if left else []
    whole = np.load(start("whole") / "net.npz")["layer_0"]
    for folder in (start("killed"), *others):
        assert (np.load(folder / "net.npz")["layer_0"] == whole).all()


def test_a_resumed_run_has_its_optimizers_state(tmp_path):
    train("grid", steps=2000, out=tmp_path, **SMALL)
    before = torch.load(tmp_path / "soap.pt")
    resumed = session_in(tmp_path, read_record(tmp_path), "cpu")._learner.model.soap.state()
    assert before[0] > 0 and all(map(np.array_equal, before, resumed))
    for damaged in (before[:-1], [it * np.nan for it in before], "text"):
        torch.save(damaged, tmp_path / "soap.pt")
        with pytest.raises(ValueError, match=r"soap\.pt is not .* Delete it"):
            resume(tmp_path, steps=4000, progress=False)
    (tmp_path / "soap.pt").unlink()
    assert read_record(resume(tmp_path, steps=4000, progress=False))["steps"] >= 4000


def test_training_spares_the_import_of_torchs_compiler_and_saves_a_stock_optimizer(tmp_path):
    script = f"""
import sys
from snake_agents import resume, train
resume(train("grid", steps=999, out={str(tmp_path)!r}, size=5), steps=2000)
assert "torch._dynamo" not in sys.modules, "see EagerAdam in training/fast/nets.py"
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert type(PPO.load(tmp_path / "model.zip").policy.optimizer) is torch.optim.Adam


def test_a_folder_with_a_lock_and_anything_of_the_users_is_left_alone(tmp_path):
    for name in (".lock", "notes.txt"):
        (tmp_path / name).touch()
    with pytest.raises(ValueError, match="already exists"):
        train("grid", "neural", steps=1, out=tmp_path)
    assert (tmp_path / "notes.txt").exists()


def test_an_older_run_plots_beside_a_new_one_and_their_differences_show(snake):
    train("grid", "neural", steps=999, out="new", progress=False)
    snake(f"plot {STORED_RUN} new --out curves.svg --episodes 1 --agent random")
    picture = Path("curves.svg").read_text()
    assert all(it in picture for it in ("held-out", "(while training)", "new obs=ego"))


@pytest.mark.parametrize("line", ["sweep grid --vary algo=neural,ppo", "bench --algo ppo"])
def test_a_missing_extra_is_told_before_any_run(snake, monkeypatch, line):
    monkeypatch.setattr(jobs, "version", lambda name: version(name.replace("stable", "no")))
    assert "the extra `train`" in snake(line)
    assert not Path("runs").exists()


@pytest.mark.parametrize("fills_at", ["soap.pt", "model.zip", "run.json"])
def test_a_full_disk_is_one_line_and_leaves_the_last_checkpoint(snake, monkeypatch, fills_at):
    def contents():
        return {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}

    def fsync(descriptor):
        if any(run.rglob(f".draft-*{fills_at}*")):
            raise OSError(errno.ENOSPC, "No space left on device")

    run = train("grid", steps=999, out="run", recipe={"soap_scale": 3}, **SMALL)
    before, steps = contents(), read_record(run)["steps"]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        patch.setattr(session, "CHECKPOINT_SECONDS", np.nan)  # none is due before the end
        said = snake("train --resume run --steps 4000")
    assert "No space left" in said and f"checkpoint of step {steps:,}" in said
    assert contents() == before
    assert read_record(resume(run, steps=4000, progress=False))["steps"] >= 4000


def test_a_write_that_the_system_cuts_short_is_one_line(snake):
    resource = pytest.importorskip("resource")
    train("grid", steps=999, out="run", **SMALL)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, usual[1]))
    try:
        said = snake("train --resume run --steps 4000")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert "run could not be saved: File too large" in said


def test_tensorboards_thread_adds_no_traceback_on_a_full_disk(snake, monkeypatch):
    def write(writer, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    reported = []
    monkeypatch.setattr(RecordWriter, "write", write)
    monkeypatch.setattr(threading, "excepthook", reported.append)
    assert "No space left" in snake("train grid --algo neural --steps 999 --tensorboard")
    assert not reported
