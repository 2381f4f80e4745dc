"""Users' callbacks, and the table of figures that every run writes."""

import csv

import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback, EvalCallback

from snake_agents import BetweenRollouts, resume, train
from snake_agents.storage.runs import read_record
from snake_agents.training import held_out
from snake_env.sb3 import make_vec_env
from tests.helpers import ARENA, GRID

SMALL = {"size": 4, "progress": False}


def rows_of(run):
    with (run / "progress.csv").open() as file:
        rows = csv.DictReader(file)
        return [{name: float(cell) for name, cell in row.items() if cell} for row in rows]


class StopAtThirdPoint(BaseCallback):
    def _on_step(self):
        self.curve = self.locals["curve"]
        self.logger.record("mine/calls", self.n_calls)
        return len(self.curve) < 3


@pytest.mark.parametrize("algo", ["ppo", "a2c", "dqn"])
def test_a_callback_reads_the_curve_and_stops_a_run_that_then_goes_on(tmp_path, monkeypatch, algo):
    monkeypatch.setattr(held_out, "_SHARE", 1e9)
    monkeypatch.setattr(held_out, "GAMES", 2)
    stop = StopAtThirdPoint()
    run = train(GRID, algo, steps=60_000, out=tmp_path, callback=stop, **SMALL)
    record, rows = read_record(run), rows_of(run)
    assert stop.curve == record["curve"][:3] and len(record["curve"]) == 4
    assert record["steps"] == stop.n_calls * record["recipe"]["envs"] < 5000
    assert rows[-1]["mine/calls"] == stop.n_calls and rows[-1]["steps"] == record["steps"]
    assert any(name.endswith("loss") for name in rows[-1])

    calls = []
    resume(run, callback=lambda *_: calls.append(0) or len(calls) < 50, progress=False)
    record, later = read_record(run), rows_of(run)
    assert later[: len(rows) - 1] == rows[:-1] and len(later) > len(rows)
    for column, curve in (("score", "curve"), ("rollout/score", "training_curve")):
        points = {row["steps"]: row[column] for row in later if column in row}
        assert points == {point["steps"]: point["score"] for point in record[curve]}


def test_sb3s_own_callbacks_work(tmp_path):
    judge = make_vec_env(GRID, size=4, obs="lookahead")
    both = [
        CheckpointCallback(40, tmp_path / "saved"),
        EvalCallback(judge, eval_freq=40, verbose=0),
    ]
    run = train(GRID, steps=1000, out=tmp_path / "run", callback=both, **SMALL)
    assert PPO.load(tmp_path / "saved" / "rl_model_640_steps.zip").num_timesteps == 640
    last = rows_of(run)[-1]
    assert last["eval/mean_reward"] == both[1].last_mean_reward and "train/value_loss" in last
    assert both[0].locals["total_timesteps"] == 1000


class MoreWalls(BetweenRollouts):
    def _on_rollout_start(self):
        self.training_env.env_method("set_options", walls=self.num_timesteps // 512)


class WatchedWalls(MoreWalls):
    def _on_step(self):
        return True


def test_a_callback_between_rollouts_skips_the_steps_and_trains_the_same_model(tmp_path):
    quick, slow, weights = MoreWalls(), WatchedWalls(), []
    for name, callback in (("a", quick), ("b", slow), ("c", None)):
        run = train(
            GRID, steps=2100, out=tmp_path / name, callback=callback, progress=False, size=6
        )
        weights.append(PPO.load(run / "model.zip").policy.parameters_to_vector().tolist())
    assert weights[0] == weights[1] != weights[2]
    assert quick.n_calls < 32 < slow.n_calls


def test_a_callback_of_self_play_gets_every_info(tmp_path):
    def has_scores(seen, _):
        return all("score" in info for info in seen["infos"])

    more = {"self_play": True, "max_steps": 20, "progress": False}
    run = train(ARENA, steps=64, out=tmp_path, callback=has_scores, **more)
    assert read_record(run)["steps"] == 64


@pytest.mark.parametrize(
    ("algo", "callback"), [("ppo", StopAtThirdPoint), ("ppo", [3]), ("neural", StopAtThirdPoint())]
)
def test_a_bad_callback_leaves_no_folder(tmp_path, algo, callback):
    with pytest.raises((TypeError, ValueError), match="callback"):
        train(GRID, algo, out=tmp_path / "run", callback=callback)
    assert not (tmp_path / "run").exists()


def test_a_damaged_table_is_named_and_can_be_done_without(tmp_path):
    table = train(GRID, "neural", steps=100, out=tmp_path, **SMALL) / "progress.csv"
    assert "train/learning_rate" in rows_of(tmp_path)[-1]
    for text in ("steps\nmany", "score\n1", "steps\n1,2", "steps\n-inf"):
        table.write_text(text)
        with pytest.raises(ValueError, match=r"progress\.csv is not a table"):
            resume(tmp_path, steps=200)
    table.unlink()
    assert rows_of(resume(tmp_path, steps=200, progress=False))[-1]["steps"] >= 200
