import contextlib
import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import snake_agents
from tests.helpers import GRID, run_python, started


def assert_same_info(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key in (key for key in theirs if not key.startswith("_")):
        mask = theirs[f"_{key}"]
        np.testing.assert_array_equal(ours[f"_{key}"], mask)
        if key == "final_info":
            assert_same_info(ours[key], theirs[key])
        else:
            np.testing.assert_equal(list(ours[key][mask]), list(theirs[key][mask]))


def assert_same(ours, theirs):
    for our, their in zip(ours[:-1], theirs[:-1], strict=True):
        np.testing.assert_array_equal(our, their, strict=True)
    assert_same_info(ours[-1], theirs[-1])


def rollout(envs, steps=60):
    envs.reset(seed=5)
    actions = np.random.default_rng(0).integers(3, size=(steps, envs.num_envs))
    return np.array([envs.step(row)[0] for row in actions])


@pytest.mark.parametrize("obs", ["ego", "grid", "tabular"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_plays_as_gymnasiums_own_vector_of_single_envs(mode, obs):
    options = {"size": (4, 5), "food": 4, "obs": obs, "max_episode_steps": 5}
    ours = gym.make_vec(GRID, 6, autoreset_mode=mode, **options)
    theirs = gym.make_vec(GRID, 6, "sync", {"autoreset_mode": mode}, **options)
    assert ours.metadata["autoreset_mode"] is mode
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert_same(ours.reset(seed=3), theirs.reset(seed=3))
    kept, truncations = [], 0
    for step, actions in enumerate(np.random.default_rng(0).integers(3, size=(120, 6))):
        result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        assert result[0] in ours.observation_space
        kept.append((result, copy.deepcopy(result)))
        truncations += result[3].sum()
        mask = (
            result[2] | result[3] if mode is AutoresetMode.DISABLED else np.arange(6) == step % 17
        )
        if mask.any():
            seed = [None, step, None, 1, None, 2]
            assert_same(
                *(it.reset(seed=seed, options={"reset_mask": mask}) for it in (ours, theirs))
            )
    assert truncations
    for result, as_it_was in kept:
        assert_same(result, as_it_was)


def test_the_action_after_an_end_is_ignored():
    envs = gym.make_vec(GRID, 1, level="*>H")
    envs.reset()
    assert envs.step([0])[2].all()
    assert not envs.step([99])[2].any()


@pytest.mark.parametrize(
    "actions",
    [[0, 3], [-1, 0], [0], [[0, 0]], [0.0, 1.0], 0, None, np.array([0, 2**63], np.uint64)],
)
def test_bad_actions_change_nothing(actions):
    envs = gym.make_vec(GRID, 2)
    envs.reset(seed=0)
    before = envs.get_state()
    with pytest.raises((ValueError, TypeError), match="action"):
        envs.step(actions)
    assert envs.get_state() == before


@pytest.mark.parametrize(
    "arguments",
    [
        {"seed": [1]},
        {"seed": [1, -1]},
        {"options": {"reset_mask": np.ones(3, bool)}},
        {"options": 1},
    ],
)
def test_a_bad_reset_changes_nothing(arguments):
    envs = gym.make_vec(GRID, 2)
    envs.reset(seed=0)
    before = envs.get_state()
    with pytest.raises((ValueError, TypeError), match=r"seed|reset"):
        envs.reset(**arguments)
    assert envs.get_state() == before


def test_a_partial_first_reset_is_refused():
    with pytest.raises(gym.error.ResetNeeded):
        gym.make_vec(GRID, 2).reset(options={"reset_mask": np.array([True, False])})


def test_wrappers_need_the_sync_mode():
    with pytest.raises(gym.error.Error, match="wrappers"):
        gym.make_vec(GRID, 2, wrappers=[gym.wrappers.RecordEpisodeStatistics])


def test_gymnasiums_vector_wrappers_work():
    wrappers, infos = gym.wrappers.vector, []
    for outer in (wrappers.RecordEpisodeStatistics, wrappers.DictInfoToList):
        envs = outer(wrappers.NormalizeObservation(gym.make_vec(GRID, 2, level=">H*")))
        envs.reset(seed=0)
        infos.append(envs.step(np.zeros(2, int))[4])
    assert (infos[0]["episode"]["r"][1], infos[1][1]["cause"]) == (1, "won")


def test_threads_change_nothing_even_when_python_threads_step_at_once():
    envs = [gym.make_vec(GRID, 101, obs="lookahead", threads=threads) for threads in (1, 2, 3, 3)]
    with ThreadPoolExecutor(4) as pool:
        alone, *split = pool.map(rollout, envs)
    for observations in split:
        np.testing.assert_array_equal(observations, alone)


def test_small_batches_stay_on_one_thread():
    assert gym.make_vec(GRID, 256).batch.threads == 1


def test_one_state_on_every_board_with_many_futures():
    envs = gym.make_vec(GRID, 30, level=">H*..\n.....")
    envs.set_state(started(">H*..\n.....").get_state(), seed=0)
    envs.step(np.zeros(30, int))
    assert len({board.food for board in envs.board}) > 3


def test_it_pickles():
    envs = gym.make_vec(GRID, 3)
    rollout(envs)
    twin = pickle.loads(pickle.dumps(envs))
    assert_same(envs.step([0, 1, 2]), twin.step([0, 1, 2]))


@pytest.mark.parametrize("context", ["spawn", "forkserver", "fork"])
def test_worker_processes(context):
    output = run_python(f"""
        import multiprocessing, gymnasium as gym, numpy as np

        def step_on_threads():
            envs = gym.make_vec("snake_env:SnakeGrid-v0", 2, threads=2)
            envs.reset(seed=0)
            return envs.step([0, 0])[0]

        native = step_on_threads()
        envs = gym.make_vec("SnakeGrid-v0", 2, "async", {{"context": "{context}"}})
        envs.reset(seed=0)
        print(np.array_equal(envs.step([0, 0])[0], native))
        envs.close()
        if "{context}" == "fork":
            with multiprocessing.get_context("fork").Pool(1) as pool:
                assert np.array_equal(pool.apply_async(step_on_threads).get(60), native)
    """)
    assert output == "True"


def test_two_threads_that_share_an_env_and_a_planner_finish():
    envs = gym.make_vec(GRID, 16, size=6)
    agent, _ = snake_agents.make("astar", envs), envs.reset(seed=0)

    def play(thread):
        for step in range(1500):
            with contextlib.suppress(ValueError):  # the other thread has stepped since
                envs.step(agent.predict(envs.batch.latest)[0])
            if step % 9 == thread:
                envs.reset(seed=step)

    threads = [threading.Thread(target=play, args=(it,), daemon=True) for it in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(120)
    assert not any(thread.is_alive() for thread in threads)
    assert all(len(set(board.body)) == board.length for board in envs.board)


def test_a_large_batchs_space_takes_no_room():
    """It rests on a private attribute of Gymnasium's spaces."""
    space = gym.make_vec(GRID, 1000).observation_space
    assert space.shape == space.sample().shape == (1000, 59) and space.low.strides[0] == 0


def test_a_view_stays_live_in_a_copy_and_when_the_boards_grow():
    env = started(size=4)
    twin, view = copy.deepcopy((env, env.board))
    twin.reset(options={"level": "." * 29 + "\n>H" + "*" * 27})
    twin.step(0)
    assert (view.head, view.size, env.board.size) == ((1, 2), (2, 29), (4, 4))


@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode))
def test_without_copies_only_the_observations_are_written_over(mode):
    fresh, kept = (
        gym.make_vec(GRID, 5, size=4, autoreset_mode=mode, copy=it) for it in (True, False)
    )
    array = kept.reset(seed=0)[0]
    np.testing.assert_array_equal(array, fresh.reset(seed=0)[0])
    ours, expected, state = [], [], kept.get_state()
    for _ in range(8):
        observations, *rest = kept.step([0] * 5)
        assert observations is array
        ours.append((observations.copy(), *rest))
        expected.append(fresh.step([0] * 5))
    for got, wanted in zip(ours, expected, strict=True):
        assert_same(got, wanted)
    assert kept.set_state(state) is array and kept.reset(seed=0)[0] is array
    np.testing.assert_array_equal(array, fresh.reset(seed=0)[0])
