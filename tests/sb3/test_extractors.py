import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecFrameStack, VecTransposeImage

from snake_env.sb3 import BattleView, HeadCnn, HeadView, make_vec_env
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


def images_of(env_id, frames=1, **options):
    """The space, and what eight boards show on each of 40 steps of safe random play."""
    games = make_vec_env(env_id, 8, seed=0, **options)
    envs = VecTransposeImage(games) if options["obs"] == "pixels" else games
    envs, rng = VecFrameStack(envs, frames, "first"), np.random.default_rng(0)
    images = [envs.reset()]
    for _ in range(40):
        masks = games.action_masks()
        images.append(envs.step((rng.random(masks.shape) * masks).argmax(axis=1))[0].copy())
    return envs.observation_space, np.concatenate(images)


def features_of(view, images):
    return view(torch.tensor(images) / 255).numpy()


def test_pixels_give_the_view_of_the_planes_but_for_hunger_and_the_bodys_shades():
    board = {"size": (6, 9), "walls": 4, "food": 2}
    space, images = images_of(GRID, obs="grid", **board)
    expected = features_of(HeadView(space), images)
    space, images = images_of(GRID, obs="pixels", **board)
    features = features_of(HeadView(space, frame=(8, 11)), images)
    np.testing.assert_allclose(features[:, 49:98], expected[:, 49:98] * 0.75, atol=0.01)
    same = np.r_[:49, 98 : features.shape[1] - 6, -4:0]
    np.testing.assert_allclose(features[:, same], expected[:, same], atol=1e-6)
    with pytest.raises(ValueError, match="not obs=pixels of the frame"):
        HeadView(space, frame=(8, 8))


def test_the_battles_view_crops_and_pools_round_the_head():
    space = spaces.Box(0, 255, (8, 21, 21), np.uint8)
    image = np.zeros((1, *space.shape), np.uint8)
    image[0, 0, :4] = 255  # the edge, seven cells ahead
    image[0, 1, 10, 12] = image[0, 1, 20, 0] = image[0, 1, 14, 6] = 255  # food
    image[0, 4, 9, 10:12] = 63 + 4, 63 + 4 * 16  # a rival's tail ahead, and more of it beside that
    features = features_of(BattleView(space), image)[0]
    blocked, lasting = features[:98].reshape(2, 7, 7)
    assert np.argwhere(blocked).tolist() == [[2, 3], [2, 4]] and lasting[2, 3:5].tolist() == [0, 1]
    assert np.argwhere(features[98:198].reshape(4, 5, 5)).tolist() == [[0, 2, 4]]
    walls, food = features[198:248].reshape(2, 5, 5).transpose(0, 2, 1)
    np.testing.assert_allclose(walls, [[4 / 7] * 5] + [[0] * 5] * 4, atol=1e-6)
    assert (food[2, 3], food[4, 0], food.sum()) == pytest.approx((1, 2, 3))
    with pytest.raises(ValueError, match="obs=planes"):
        BattleView(spaces.Box(0, 255, (5, 14, 14), np.uint8))
