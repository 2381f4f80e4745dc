import copy
import math
import pickle
import textwrap

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import snake_agents
import snake_env
from snake_env.engine.registry import GAMES, game_type
from tests.helpers import (
    ARENA,
    BATTLE,
    COLONY,
    GRID,
    MULTIPLAYER,
    PURSUIT,
    run_python,
    short,
    started,
)

WIDE = Box(-1e6, 1e6, (8,), np.float32)
STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def ahead(board):
    return board.head[0] + STEPS[board.heading][0], board.head[1] + STEPS[board.heading][1]


@snake_env.observation(WIDE)
def on_the_grid(board, out):
    for place, (row, column) in enumerate(board.body):
        out[0] += place * (row - column) * board.free_in[row, column]
    for place in range(len(board.food)):
        out[1] += (place + 1) * (board.food[place][0] + 2 * board.food[-1 - place][1])
    out[2] = ahead(board) in board.body[1:-1]
    out[3] = board.walls[-1][0] + board.walls.shape[1] + board.walls[board.head] + board.size[0]
    out[4] = board.hunger / board.patience + board.wrap + board.grow + board.seat
    out[5] = (board.cause is None) + 2 * (board.cause == "wall") + 4 * (not board.cause)
    out[6] = board.score + board.length


@snake_env.observation(WIDE)
def in_the_arena(board, out):
    x, y = board.snakes[board.seat].bones[0]
    out[0], out[1], out[2] = x, y, board.you.angle + board.you.bones[-1, 1]
    out[3] = min([math.hypot(food[0] - x, food[1] - y) for food in board.food])
    for snake in board.snakes:
        out[4] += len(snake.bones) * snake.alive + snake.score
    out[5] = board.steps + board.size[0] + board.bone_radius + 100 * board.seat


@snake_env.observation(WIDE)
def in_the_colony(board, out):
    row, column = board.you.body[0]
    out[0], out[1] = board.cells[row, column], board.owners[row, column] + board.walls[0, 0]
    out[2] = board.you.hunger + board.you.id + 100 * board.seat + board.colony_cells[board.seat]
    out[3] = len(board.snakes) + board.snakes[-1].body[-1][1] + board.food[0, 1]


@snake_env.observation(WIDE)
def in_the_pursuit(board, out):
    ways = board.mice.positions - board.tanks.positions[board.seat]  # NumPy on whole arrays
    out[0:2] = ways[0]
    out[2] = board.tanks.angles[board.seat] + board.mice.speeds.sum() + board.scores[board.seat]


@snake_env.observation(WIDE)
def in_the_battle(board, out):
    for place, (x, y) in enumerate(board.body):
        out[0] += place * (x - y) * board.free_in[x, y] + board.hazards[x, y]
    for rival in board.rivals:
        out[1] += rival.seat * rival.head[0] + rival.body[-1][1] + rival.length + rival.health
    out[2] = board.food[-1][0] + board.head[1] + board.heading + board.turn + board.alive
    out[3] = len(board.snakes) + board.health + board.length + 100 * board.seat


@snake_env.reward
def careful(board, events):
    return events.score + 0.25 * board.seat - 5.0 * events.died


@snake_env.observation(WIDE)
def in_any_game(board, out):
    out[0] = board.seat + (board.cause is None)


OBSERVATIONS = {"grid": on_the_grid, "arena": in_the_arena, "colony": in_the_colony}
OBSERVATIONS |= {"pursuit": in_the_pursuit, "battle": in_the_battle}


def own(env_id):
    obs = OBSERVATIONS.get(game_type(env_id).name, in_any_game)
    return {"obs": obs, "rewards": careful, **short(env_id)}


def in_python(observation, board):
    out = np.zeros(WIDE.shape, WIDE.dtype)
    observation(board, out)
    return out


@pytest.mark.parametrize("env_id", GAMES)
def test_compiled_it_gives_what_it_gives_in_python_through_every_adapter(env_id):
    options = own(env_id)
    env, plain = gym.make(env_id, **options), gym.make(env_id, **short(env_id))
    envs = gym.make_vec(env_id, 3, autoreset_mode="SameStep", threads=2, **options)
    venv = snake_env.sb3.make_vec_env(env_id, 2, seed=4, **options)
    env.reset(seed=4), plain.reset(seed=4), envs.reset(seed=4), venv.reset()
    total = 0
    for action in np.random.default_rng(0).integers(3, size=120):
        observation, reward, terminated, truncated, info = env.step(action)
        batch, sb3 = envs.step([action] * 3), venv.step(np.array([action] * 2))
        assert info == plain.step(action)[4]
        assert reward == batch[1][0] == info["score"] - 5 * (terminated and not info["is_success"])
        expected, total = in_python(options["obs"], env.unwrapped.board), total + reward
        np.testing.assert_allclose(observation, expected, rtol=1e-6)
        if terminated or truncated:
            assert sb3[3][0]["episode"]["r"] == total
            observation, total = env.reset()[0], plain.reset() and 0
        np.testing.assert_array_equal([batch[0][0], sb3[0][0]], [observation] * 2)
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        np.testing.assert_array_equal(twin.reset(seed=1)[0], env.reset(seed=1)[0])


@pytest.mark.parametrize("env_id", MULTIPLAYER)
def test_each_player_is_asked_in_its_own_seat(env_id):
    more = {ARENA: {"respawn": False, "max_steps": 150}, COLONY: {"max_steps": 35}}
    options = own(env_id) | MULTIPLAYER[env_id] | more.get(env_id, {})
    env, deaths = snake_env.parallel_env(env_id, **options), 0
    env.reset(seed=0)
    while env.agents:
        observations, rewards, terminated, _, infos = env.step(dict.fromkeys(env.agents, 0))
        team = env._padded.team
        for board, name in zip(team.views(), team.names(), strict=True):
            if name in observations:
                died = terminated[name] and not infos[name]["is_success"]
                expected, deaths = in_python(options["obs"], board), deaths + died
                np.testing.assert_allclose(observations[name], expected, rtol=1e-6)
                assert rewards[name] == infos[name]["score"] + 0.25 * board.seat - 5 * died
                assert f"_{board.seat}" in name
    assert deaths or env_id == PURSUIT


def test_a_fault_in_the_middle_of_a_parallel_game_names_its_line():
    env = snake_env.parallel_env(BATTLE, **own(BATTLE) | {"min_food": 0, "food_chance": 0})
    env.reset(seed=0)
    request = env.board.request(0)
    x, y = env.board.head
    request["board"]["food"] = [{"x": x, "y": y + 1}]
    env.reset(options={"position": request})
    with pytest.raises(IndexError, match=r"in_the_battle, at line \d+"):
        env.step(dict.fromkeys(env.agents, 0))


def test_an_opponent_sees_the_users_observation_from_its_seat():
    class Spy:
        takes_batches = True

        def predict(self, observations, **_):
            seen.append(observations[:, 5] // 100)
            return np.zeros(len(observations), int), None

    seen, env = [], gym.make(ARENA, opponents=Spy(), **own(ARENA))
    env.reset(seed=0), env.step(0)
    assert np.diff(seen[0]).tolist() == [1, 1]


def test_an_agent_is_evaluated_with_them():
    report = snake_agents.evaluate("greedy", GRID, 3, level=">H**", **own(GRID))
    assert report.returns.tolist() == [3, 3, 3]


def test_whole_planes_and_a_discrete_space():
    @snake_env.observation(Box(0, 99, (2, 2, 4), np.uint8))
    def planes(board, out):
        out[0], out[1] = board.walls, board.free_in

    @snake_env.observation(Discrete(4))
    def heading(board, out):
        out[0] = board.heading

    level = "#..*\n.>H."
    assert started(level, obs=planes).reset()[0].tolist() == [
        [[1, 0, 0, 0], [0, 0, 0, 0]],
        [[0, 0, 0, 0], [0, 1, 2, 0]],
    ]
    assert started(level, obs=heading).step(1)[0] == 0


def slips(board, out):
    if board.hunger == 1:
        out[8] = 1
    if board.hunger == 2:
        out[0] = board.walls[board.head[0], board.size[1]]


def test_a_slip_is_an_index_error_that_names_the_place_and_the_step_is_whole():
    envs = gym.make_vec(GRID, 40, obs=snake_env.observation(WIDE)(slips))
    plain, lines = gym.make_vec(GRID, 40), set()
    envs.reset(seed=0), plain.reset(seed=0)
    for _ in range(2):
        with pytest.raises(IndexError, match=r"the observation slips, at line \d+ of") as error:
            envs.step([1] * 40)
        plain.step([1] * 40), lines.add(str(error.value))
        assert envs.get_state() == plain.get_state()
    assert len(lines) == 2


def typo(board, out):
    out[0] = ahead(board)[0] + board.haed[0]


def writes(board, out):
    board.walls[0, 0] = True


def sets(board, out):
    board.score = 9


def undefined(board, out):
    out[0] = nowhere  # noqa: F821


def unchecked(board, out):
    out.flat[10**9] = 1


def countdown(number):
    return number and by_way_of_another(number - 1)


def by_way_of_another(number):
    return countdown(number)


def recurses(board, out):
    out[0] = countdown(board.length)


def returns(board, out):
    return board.score


def replaces(board, out):
    out = np.ones(8)  # noqa: F841


def too_large(board, out):
    out[3] = math.nan


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (typo, r"typo does not compile, at line \d+ of .*board.haed.*Unknown attribute 'haed'"),
        (writes, r"`board.walls\[0, 0\] = True`: Numba cannot do setitem\(readonly"),
        (sets, "`board.score = 9`: the board and the events are read-only"),
        (undefined, "name 'nowhere' is not defined"),
        (recurses, "by_way_of_another.*a function cannot call itself"),
        (unchecked, "`.flat` cannot be checked"),
        (returns, "returns: an observation must write into `out`"),
        (replaces, r"replaces `out`; write `out\[:\] = ...`"),
        (too_large, r"too_large wrote nan in out\[3\], outside its space"),
        (ahead, r"must take \(board, out\)"),
    ],
    ids=lambda it: getattr(it, "__name__", ""),
)
def test_a_bad_observation_gets_a_short_message(function, message):
    with pytest.raises((ValueError, TypeError), match=message) as error:
        started(obs=snake_env.observation(WIDE)(function))
    assert len(str(error.value)) < 400


def test_a_bad_reward_is_named():
    def forgets(board, events):
        if events.ate:
            return 1

    with pytest.raises(ValueError, match="forgets: a reward must return one number"):
        started(rewards=forgets)
    with pytest.raises(ValueError, match="<lambda> gave NaN or infinity"):
        started(rewards=lambda board, events: np.log(-1.0 - board.score)).step(0)
    with pytest.raises(TypeError, match=r"under @snake_env.observation"):
        started(obs=slips)


MINE = """
    import gymnasium as gym, snake_env
    from constants import WEIGHT

    @snake_env.observation(gym.spaces.Box(0, 99, (1,)))
    def length(board, out):
        out[0] = WEIGHT * board.length
"""


def test_an_edit_to_a_file_or_its_helper_takes_effect(tmp_path):
    (tmp_path / "mine.py").write_text("\ufeff" + textwrap.dedent(MINE), "utf-8", newline="\r\n")
    for weight in (1, 2):
        (tmp_path / "constants.py").write_text(f"WEIGHT = {weight}")
        assert started(obs=f"{tmp_path}/mine.py:length").reset()[0] == 3 * weight
    for reference, message in (("mine.py:width", "has no width"), ("yours.py:x", "no file")):
        with pytest.raises(ValueError, match=message):
            started(obs=f"{tmp_path}/{reference}")


def test_what_has_no_file_reaches_worker_processes_and_is_cached():
    code = """
        import gymnasium as gym, snake_env
        from numba.core import event

        def half(value):
            return value / 2

        pay = snake_env.reward(lambda board, events: half(board.length))
        envs = gym.make_vec("SnakeGrid-v0", 1, "async", {"context": "spawn"}, rewards=pay)
        with event.install_recorder("numba:run_pass") as compiler:
            gym.make("SnakeGrid-v0", rewards=pay)
        envs.reset(seed=0)
        print(envs.step([0])[1], bool(compiler.buffer))
        envs.close()
    """
    assert run_python(code) == "[1.5] False"
