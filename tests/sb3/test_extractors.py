import numpy as np
import pytest
import torch
from stable_baselines3.common.vec_env import VecFrameStack, VecTransposeImage

from snake_env.sb3 import HeadCnn, HeadView, make_vec_env
from tests.helpers import GRID

ONE_BOARD_TURNED = (
    "....\n.H.*\n.^..\n....",
    "....\n.>H.\n....\n..*.",
    "....\n..v.\n*.H.\n....",
    ".*..\n....\n.H<.\n....",
)


def first_sight(level, obs, frames):
    envs = make_vec_env(GRID, level=level, obs=obs)
    envs = VecTransposeImage(envs) if obs == "pixels" else envs
    envs = VecFrameStack(envs, frames, "first")
    return envs.observation_space, torch.tensor(envs.reset()) / 255


@pytest.mark.parametrize("frames", [1, 5])
@pytest.mark.parametrize(("obs", "planes"), [("grid", 5), ("pixels", 3)])
def test_the_cnn_turns_the_board_to_face_up(obs, planes, frames):
    windows = []
    for level in ONE_BOARD_TURNED:
        space, seen = first_sight(level, obs, frames)
        window = HeadCnn(space, (6, 6)).turned(seen)[:, -planes:]
        window[0, :, 4, 4] = 0  # the head's mark tells its heading on the board
        windows.append(window)
    assert windows[0][0, int(obs == "grid"), 4, 6] == 1
    assert all(torch.equal(it, windows[0]) for it in windows)


@pytest.mark.parametrize("frames", [1, 2])
def test_the_view_differs_only_in_the_heading_when_the_board_is_turned(frames):
    views = []
    for level in ONE_BOARD_TURNED:
        space, seen = first_sight(level, "grid", frames)
        views.append((view := HeadView(space))(seen)[0].numpy())
        assert len(views[-1]) == view.features_dim
    views = np.array(views)
    np.testing.assert_allclose(views[:, :-4], views[[0] * 4, :-4], atol=1e-6)
    assert (views[:, -4:] == np.eye(4)).all()


def test_the_view_shows_how_far_the_walls_and_food_are():
    space, seen = first_sight("......\n.>H...\n......\n....*.", "grid", 1)
    walls, food = HeadView(space)(seen)[0, 147:-6].view(2, 4, 6)  # ahead, right, behind, left
    assert (walls.argmax(dim=1) + 1).tolist() == [4, 3, 3, 2]
    assert food.sum(dim=1).tolist() == [2, 2, 0, 0]
    with pytest.raises(ValueError, match="obs=grid"):
        HeadView(first_sight(ONE_BOARD_TURNED[0], "pixels", 1)[0])
