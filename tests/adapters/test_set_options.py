"""Options that change while an env is in use."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

import snake_agents
from snake_env.engine.registry import GAMES, game_type
from snake_env.sb3 import make_vec_env
from tests.helpers import ARENA, BATTLE, COLONY, GRID, PURSUIT, started

CHANGES = [
    (GRID, {"walls": 20}),
    (GRID, {"size": 20, "food": 3, "start_length": 5}),
    (GRID, {"size": 5, "sticky": 0.5, "rewards": {"step": 0.25}}),
    (GRID, {"level": ["maze", "ring"], "level_weights": [1, 3], "patience": 4}),
    (ARENA, {"speed": 7, "turn_rate": 30, "respawn": False, "max_steps": 9}),
    (BATTLE, {"royale": True, "shrink_every": 1, "min_food": 9, "hazard_damage": 60}),
    (COLONY, {"walls": 300, "max_steps": 9}),
    (PURSUIT, {"crowd": True, "max_steps": 9, "rewards": {"facing": 1}}),
]


def usual(env_id):
    return {} if env_id == GRID else {"max_steps": 25}


def episode(env, actions, seed=None):
    seen = [] if seed is None else [env.reset(seed=seed)[0].tolist()]
    for action in actions:
        observation, *rest = env.step(action)
        seen.append((observation.tolist(), rest, env.action_masks().tolist(), str(env.board)))
        if rest[1] or rest[2]:
            break
    return seen


@pytest.mark.parametrize(("env_id", "changes"), CHANGES)
def test_an_episode_ends_as_it_began_and_the_next_has_the_new_options(env_id, changes):
    env = gym.make(env_id, **usual(env_id)).unwrapped
    actions = np.random.default_rng(0).integers(3, size=40).tolist()
    env.reset(seed=1)
    unchanged = copy.deepcopy(env)
    env.set_options(**changes)
    env = pickle.loads(pickle.dumps(env))
    assert episode(env, actions) == episode(unchanged, actions)
    fresh = gym.make(env_id, **usual(env_id) | changes).unwrapped
    assert episode(env, actions, 2) == episode(fresh, actions, 2) != episode(unchanged, actions, 2)
    assert env.reset()[0].tolist() == fresh.reset()[0].tolist()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_board_of_a_batch_changes_over_as_a_single_env_would(mode):
    ours = gym.make_vec(GRID, 9, autoreset_mode=mode, size=6, threads=2)
    theirs = gym.make_vec(GRID, 9, "sync", {"autoreset_mode": mode}, size=6)
    ours.reset(seed=0), theirs.reset(seed=0)
    random, step_rewards = np.random.default_rng(0), set()
    for step in range(90):
        if step in (3, 5, 6, 8):
            changes = {"food": step - 2, "size": step + 3, "rewards": {"step": step / 16}}
            ours.set_options(**changes), theirs.call("set_options", **changes)
        masks = ours.action_masks()
        assert np.array_equal(masks, theirs.call("action_masks"))
        actions = (random.random((9, 3)) + masks * (step < 15)).argmax(axis=1) * (step < 60)
        results = ours.step(actions)
        assert all(map(np.array_equal, results[:4], theirs.step(actions)[:4]))
        step_rewards.add(len(set(results[1] % 1)))
    assert max(step_rewards) > 1 and ours.batch.transition is None
    assert {(board.size, len(board.food)) for board in ours.board} == {((11, 11), 6)}


def test_sb3_sets_them_by_env_method_and_keeps_its_own_set_options():
    envs = make_vec_env(GRID, 4, seed=0, layout="rooms")
    assert envs.env_method("set_options", level=[5]) == [None] * 4
    envs.set_options({"levels": [1, 2, 3, 4]})
    envs.reset()
    assert [info["level"] for info in envs.reset_infos] == [1, 2, 3, 4]
    ended = [info["level"] for _ in range(30) for info in envs.step(np.zeros(4, int))[3]]
    assert set(ended[:4]) == {1, 2, 3, 4} and set(ended[-4:]) == {5}
    with pytest.raises(ValueError, match="no indices"):
        envs.env_method("set_options", level=[5], indices=[0])


def test_a_planner_and_a_picture_follow_the_env_to_other_sizes():
    env = started(size=8, obs="grid", render_mode="rgb_array")
    agent, picture, shape = snake_agents.make("astar", env), env.render(), (5, 10, 10)
    env.set_options(size=5)
    observation, _ = env.reset(seed=0)
    assert str(env.board) == str(started(size=5).board)
    for _ in range(8):
        observation = env.step(agent.predict(observation)[0])[0]
    assert env.board.score > 0 and (observation.shape, env.render().shape) == (shape, picture.shape)


def test_a_larger_board_from_a_bank_has_room_for_the_new_amount_of_food():
    envs = gym.make_vec(GRID, 2, size=4)
    envs.reset(seed=0, options={"level": "\n".join(["." * 20] * 20)})
    bank, agent = envs.state_bank(1), snake_agents.make("astar", envs)
    bank.save(0, 0)
    envs.set_options(food=300)
    observations = bank.load(0, [0, 1])
    while not envs.board[0].score:
        observations = envs.step(agent.predict(observations)[0])[0]
    assert [len(set(board.food)) for board in envs.board] == [300, 300]


def test_a_generated_level_is_the_same_after_a_larger_board():
    env, fresh = started(layout="blocks", size=6), started(layout="blocks", size=6)
    env.reset(options={"level": "\n".join(["." * 30] * 30)})
    env.reset()
    fresh.reset(options={"level": env.board.level})
    assert env.batch.boards.state["room"] == fresh.batch.boards.state["room"] < 36


@pytest.mark.parametrize(
    ("env_id", "options", "changes", "message"),
    [
        (GRID, {}, {"walls": 3, "obs": "local"}, "^obs would change the observation space"),
        (GRID, {}, {"actions": "absolute"}, "^actions would change"),
        (GRID, {"obs": "grid"}, {"size": 13, "food": 2}, "^size would change"),
        (GRID, {"obs": "local"}, {"view": 2}, "^view would change"),
        (GRID, {}, {"layout": "maze"}, "^layout would change .* info"),
        (GRID, {}, {"wrap": True}, "^wrap is fixed .* walls"),
        (GRID, {}, {"wall": 3}, "no option 'wall'"),
        (GRID, {}, {"walls": 140}, "too many"),
        (GRID, {"level": "ring"}, {"size": 5}, "level overrides size"),
        (GRID, {"layout": "maze"}, {"level": [1, 2], "level_weights": [1]}, "as many"),
        (ARENA, {}, {"snakes": 2}, "^snakes is fixed"),
        (ARENA, {"opponents": "random"}, {"speed": 3}, "opponents would not know"),
    ],
)
def test_what_cannot_change_is_refused_by_name(env_id, options, changes, message):
    env = gym.make(env_id, **options).unwrapped
    before = env.reset(seed=0)[0]
    with pytest.raises((TypeError, ValueError), match=message):
        env.set_options(**changes)
    assert np.array_equal(env.reset(seed=0)[0], before)


@pytest.mark.parametrize("kind", list(map(game_type, GAMES)))
def test_a_game_lists_only_options_that_it_has(kind):
    kind.check_option_names([*kind.start_options, *kind.rule_options])


def test_a_planner_plays_each_board_by_the_rules_of_its_episode():
    envs = {turn_rate: gym.make_vec(ARENA, 4, turn_rate=turn_rate) for turn_rate in (12, 45)}
    changed = gym.make_vec(ARENA, 4, turn_rate=12)
    seen = {each: each.reset(seed=0)[0] for each in (*envs.values(), changed)}
    agents = {each: snake_agents.make("hunter", each) for each in seen}
    changed.set_options(turn_rate=45)
    is_new = np.array([False, True, True, False])
    seen[changed] = changed.reset(seed=0, options={"reset_mask": is_new})[0]
    for _ in range(30):
        seen = {each: each.step(agents[each].predict(seen[each])[0])[0] for each in seen}
    assert np.array_equal(seen[changed], np.where(is_new[:, None], seen[envs[45]], seen[envs[12]]))


def test_another_observation_of_a_smaller_board_keeps_the_size_of_its_image():
    env = started(size=8, obs="grid")
    env.set_options(size=5)
    other_player = env.batch.game.as_seen_with({"actions": "absolute"})
    assert other_player.observation_space == env.observation_space
