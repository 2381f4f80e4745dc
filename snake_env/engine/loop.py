"""The compiled loops that run any game over a batch of boards."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from snake_env.compiler.intrinsics import pick, put
from snake_env.compiler.prefetch import prefetch_row
from snake_env.engine.actions import fill_mask
from snake_env.engine.game import Game, Outcome
from snake_env.engine.user_kernels import observer_of, rewarder_of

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

# What a pass does. STEP leaves a finished board as it is, and STEP_OR_RESET resets it.
STEP, STEP_OR_RESET, RESET_CHOSEN, OBSERVE = range(4)
# How many boards ahead a pass asks for memory.
_AHEAD = np.uintp(4)


class KernelArguments(NamedTuple):
    """All that a pass reads and changes."""

    params: Any
    boards: Any
    episodes: np.ndarray
    #: Goes up when a board changes by anything but a step, so that planners drop their plans.
    reset_counts: np.ndarray
    actions: np.ndarray
    chosen: np.ndarray
    step_limit: int


def for_boards(args: KernelArguments, span: slice) -> KernelArguments:
    """The arguments for a pass over only these boards. Its arrays are views."""
    return args._replace(
        boards=args.boards._make(array[span] for array in args.boards),
        episodes=args.episodes[span],
        reset_counts=args.reset_counts[span],
        actions=args.actions[span],
        chosen=args.chosen[span],
    )


def pass_over_boards(game: Game) -> Callable:
    """The kernel that steps, resets or observes boards. `observations` may have no rows."""
    reset, report, time_cause = game.logic.reset, game.logic.report, game.logic.time_cause
    step, observe, set_reward = game.stepper(), observer_of(game), rewarder_of(game)
    prefetch = game.logic.prefetch
    user_observes, user_rewards = game.own_observation is not None, game.own_reward is not None
    has_learner = (
        (lambda params: params.solo) if "solo" in game.params._fields else (lambda _: True)
    )

    def run_pass(
        args: KernelArguments,
        command: int,
        observations: np.ndarray,
        outcome: Outcome,
        scratch: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        for i in range(np.uintp(start), np.uintp(stop)):
            if command == RESET_CHOSEN and not args.chosen[i]:
                continue
            if i + _AHEAD < np.uintp(stop):
                prefetch(args.params, pick(args.boards, i + _AHEAD))
            board, episode = pick(args.boards, i), args.episodes[i]
            over = episode.cause != 0 or episode.truncated
            stepped = command <= STEP_OR_RESET and not over
            reward = 0.0
            if stepped:
                reward, episode.cause = step(args.params, board, episode, args.actions[i])
                board.state.cause = episode.cause
                episode.steps += 1
                episode.total_reward += 0.0 if user_rewards else reward
                episode.truncated = episode.steps >= args.step_limit or episode.cause == time_cause
            elif command == STEP_OR_RESET or command == RESET_CHOSEN:
                board.state.cause = episode.cause = 0
                reset(args.params, board, episode)
                episode.steps, episode.total_reward, episode.truncated = 0, 0.0, False
                args.reset_counts[i] += 1
            # For a user's reward this only marks the boards that get one.
            outcome.rewards[i] = stepped and has_learner(args.params) if user_rewards else reward
            outcome.terminated[i] = episode.cause != 0 and episode.cause != time_cause
            outcome.truncated[i] = episode.truncated
            outcome.causes[i] = episode.cause
            put(outcome.info, i, report(args.params, board, stepped))
            if not user_observes and len(observations):
                prefetch_row(observations, np.intp(i + _AHEAD))
                observe(args.params, board, scratch, observations, i)
        # Users' code comes last, so that if it raises, every board has still made its step.
        for i in range(np.uintp(start), np.uintp(stop if user_observes or user_rewards else 0)):
            if command == RESET_CHOSEN and not args.chosen[i]:
                continue
            if user_rewards and outcome.rewards[i]:
                set_reward(args.params, pick(args.boards, i), outcome, i)
                args.episodes[i].total_reward += outcome.rewards[i]
            if user_observes and len(observations):
                observe(args.params, pick(args.boards, i), scratch, observations, i)

    return run_pass


def mask_actions(game: Game) -> Callable:
    is_fatal = game.logic.is_fatal

    def fill_masks(params: tuple, boards: tuple, masks: np.ndarray) -> None:
        for i in range(len(masks)):
            fill_mask(is_fatal, params, pick(boards, i), masks[i])

    return fill_masks


def observe_listed(game: Game) -> Callable:
    observe = observer_of(game)

    def observe_boards(
        params: tuple, boards: tuple, listed: np.ndarray, out: np.ndarray, scratch: np.ndarray
    ) -> None:
        for row in range(np.uintp(len(listed))):
            observe(params, pick(boards, listed[row]), scratch, out, row)

    return observe_boards
