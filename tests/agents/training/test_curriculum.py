"""Runs that begin on smaller boards."""

import pytest
from stable_baselines3.common.callbacks import BaseCallback

from snake_agents import evaluate, train
from snake_env.support.checks import BadValue
from tests.helpers import BATTLE, GRID


class Sizes(BaseCallback):
    """Notes the sizes of the boards in each rollout."""

    def _on_training_start(self):
        self.seen = []

    def _on_rollout_start(self):
        self.seen.append(set())

    def _on_step(self):
        self.seen[-1] |= {tuple(board.size) for board in self.training_env.get_attr("board")}
        return True


def test_boards_join_in_turn_and_the_run_keeps_its_own(tmp_path):
    recipe = {"curriculum": (4, 6), "envs": 16, "rollout_steps": 16}
    options = {"obs": "grid", "size": (5, 8), "recipe": recipe, "callback": (sizes := Sizes())}
    run = train(GRID, steps=2560, out=tmp_path, progress=False, **options)
    assert sizes.seen[:2] == [{(4, 4)}] * 2
    assert sizes.seen[2] == {(4, 4), (5, 6)}
    assert sizes.seen[9] == {(4, 4), (5, 6), (5, 8)}
    assert "size=(5, 8)" in str(evaluate(run, GRID, 1))


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        (GRID, {"size": 4}, "must be under the board's, 4"),
        (GRID, {"walls": 3}, "needs an open board"),
        (GRID, {"start_length": 30}, "start_length=30"),
        (BATTLE, {}, "has no curriculum"),
    ],
)
def test_a_curriculum_that_cannot_be_followed_is_refused(tmp_path, env_id, options, message):
    with pytest.raises(BadValue, match=message):
        train(env_id, steps=1, out=tmp_path / "run", recipe={"curriculum": 4}, **options)
    assert not (tmp_path / "run").exists()
