import io

import numpy as np
import pytest
import torch

from snake_agents import resume, train
from snake_agents.storage.runs import read_record
from snake_agents.training.sb3.self_play import Pool, SelfPlayEnv

RECIPE = {"envs": 16, "batch_size": 64, "rollout_steps": 8}


@pytest.mark.parametrize("game", ["arena", "colony"])
def test_past_versions_play_with_masks_and_through_the_wrappers(tmp_path, monkeypatch, game):
    act, ruled_out = Pool.act, []

    def checked(pool, question):
        actions, memory = act(pool, question)
        assert question.masks[np.arange(len(actions)), actions].all()
        ruled_out.append(not question.masks.all())
        return actions, memory

    monkeypatch.setattr(Pool, "act", checked)
    recipe = RECIPE | {"frames": 2, "normalize": True}
    more = {"self_play": True, "max_steps": 150, "progress": False}
    train(game, "maskable-ppo", steps=2400, out=tmp_path, recipe=recipe, **more)
    assert any(ruled_out)


def test_it_learns_from_every_seat(tmp_path, monkeypatch):
    step_wait, seen = SelfPlayEnv.step_wait, []

    def noted(env):
        results = step_wait(env)
        seen.append((env, results[0]))
        return results

    monkeypatch.setattr(SelfPlayEnv, "step_wait", noted)
    more = {"self_play": True, "snakes": 3, "max_steps": 20, "progress": False}
    train("arena", steps=160, out=tmp_path, recipe=RECIPE, **more)
    env, observations = seen[-1]
    everyone, against_the_past = env.parts
    assert (everyone.batch.count, everyone.num_envs, against_the_past.num_envs) == (2, 6, 10)
    assert len(np.unique(observations[:6], axis=0)) == 6
    assert read_record(tmp_path)["steps"] == len(seen) * len(observations) == 160


def test_a_damaged_pool_is_named_and_can_be_done_without(tmp_path):
    more = {"self_play": True, "max_steps": 20, "progress": False}
    pool = train("arena", steps=300, out=tmp_path, recipe=RECIPE, **more) / "pool.pt"
    whole, anothers = pool.read_bytes(), io.BytesIO()
    torch.save([{"weight": torch.ones(1)}], anothers)
    for content in (b"", whole[: len(whole) // 2], anothers.getvalue()):
        pool.write_bytes(content)
        with pytest.raises(ValueError, match=r"pool\.pt is not .* Delete it"):
            resume(tmp_path, steps=600)
    pool.unlink()
    assert read_record(resume(tmp_path, steps=600, progress=False))["steps"] >= 600
