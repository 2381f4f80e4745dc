"""The compiled loops that run any game over a batch of boards."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from snake_env.engine.actions import allow_all_if_doomed
from snake_env.engine.game import Logic, Outcome
from snake_env.engine.intrinsics import pick

# Records in a state are packed: padding would make equal states differ as bytes.
EPISODE = np.dtype(
    [
        ("rng", np.uint64),
        ("steps", np.int64),
        ("total_reward", np.float64),
        ("cause", np.uint8),
        ("truncated", np.bool_),
    ]
)

# What a pass does. STEP leaves a finished board as it is, and STEP_OR_RESET deals it anew.
STEP, STEP_OR_RESET, RESET_CHOSEN, OBSERVE = range(4)


class World(NamedTuple):
    """All that a pass reads and changes."""

    params: Any
    boards: Any
    episodes: np.ndarray
    #: Goes up when a board changes by anything but a step, so that planners drop their plans.
    epochs: np.ndarray
    actions: np.ndarray
    chosen: np.ndarray
    step_limit: int


@functools.cache
def pass_over_boards(logic: Logic) -> Callable:
    reset, step, report, observe, _, time_cause = logic

    def run_pass(
        world: World,
        command: int,
        observations: np.ndarray,
        outcome: Outcome,
        scratch: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        for i in range(np.uintp(start), np.uintp(stop)):
            if command == RESET_CHOSEN and not world.chosen[i]:
                continue
            board, episode = pick(world.boards, i), world.episodes[i]
            over = episode.cause != 0 or episode.truncated
            stepped = command <= STEP_OR_RESET and not over
            reward = 0.0
            if stepped:
                reward, episode.cause = step(world.params, board, episode, world.actions[i])
                episode.steps += 1
                episode.total_reward += reward
                episode.truncated = episode.steps >= world.step_limit or episode.cause == time_cause
            elif command == STEP_OR_RESET or command == RESET_CHOSEN:
                reset(world.params, board, episode)
                episode.steps, episode.total_reward = 0, 0.0
                episode.cause, episode.truncated = 0, False
                world.epochs[i] += 1
            outcome.rewards[i] = reward
            outcome.terminated[i] = episode.cause != 0 and episode.cause != time_cause
            outcome.truncated[i] = episode.truncated
            outcome.causes[i] = episode.cause
            report(board, stepped, outcome.info, i)
            observe(world.params, board, scratch, observations, i)

    return run_pass


@functools.cache
def mask_actions(is_fatal: Callable) -> Callable:
    def fill_masks(params: Any, boards: Any, masks: np.ndarray) -> None:
        for i in range(len(masks)):
            board = pick(boards, i)
            for action in range(masks.shape[1]):
                masks[i, action] = not is_fatal(params, board, action)
            allow_all_if_doomed(masks[i])

    return fill_masks
