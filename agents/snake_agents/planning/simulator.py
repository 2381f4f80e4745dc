"""A spare board on which a search plays. Only here does the search touch the game."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from snake_env.compiler.intrinsics import pick, put, with_player
from snake_env.compiler.jit import inlined
from snake_env.engine.actions import fill_mask
from snake_env.engine.batch import Batch
from snake_env.engine.game import Game, Outcome
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.packed_boards import Parts, parts_of
from snake_env.engine.user_kernels import rewarder_of
from snake_env.support.checks import BadValue

#: How a step leaves the game. It is lost if it ends in neither a success nor the time limit.
GOING, ENDED, LOST = range(3)


class Simulator(NamedTuple):
    """A batch of one board, with what its steps need."""

    boards: Any
    episodes: np.ndarray
    parts: Parts
    #: The game's action for each move.
    actions: np.ndarray
    #: Filled in for a user's reward.
    outcome: Outcome

    @classmethod
    def like(cls, batch: Batch, game: Game) -> "Simulator":
        """For the boards of `batch`, played as in `game`."""
        boards = batch.boards._make(np.zeros_like(array[:1]) for array in batch.boards)
        episodes = np.zeros_like(batch.episodes[:1])
        parts = parts_of(episodes, boards)
        return cls(boards, episodes, parts, actions_of(game), game.new_outcome(1))


class Rules(NamedTuple):
    """A game's compiled functions, as a search calls them."""

    seat: Callable  #: (params, slot) -> the params of that player
    play: Callable  #: (params, simulator, move) -> its reward, and GOING, ENDED or LOST
    find_moves: Callable  #: (params, simulator, mask): marks the moves that are worth a try
    is_playing: Callable  #: (params, simulator) -> whether the player has a move to make


def actions_of(game: Game) -> np.ndarray:
    """The action for each move. The moves of a continuous game are those in its `action_names`."""
    if isinstance(space := game.action_space, spaces.Discrete):
        return np.arange(space.n)
    count = len(getattr(game, "action_names", ()))
    actions = np.array(game.as_actions(np.arange(count)), np.float64)
    if not count or actions.shape != (count, *space.shape):
        raise BadValue(
            f"the {game.name} game's actions are continuous, so mcts needs some moves to choose "
            "from: give the game `action_names`, and `as_actions` to turn those into actions"
        )
    return actions


def as_simulated(game: Game, agent_options: Mapping[str, object]) -> Game:
    """The game in which the built-in opponent steers all but the player, with whom it ends."""
    game = game.as_seen_with(agent_options) if agent_options else game
    if not isinstance(game, MultiplayerGame):
        return game
    built_in = np.ones(game.seats, np.bool_)
    if game.player:  # otherwise the player's seat has others in it too
        built_in[game.params.player] = False
    return game.with_params(solo=True, built_in=built_in)


def rules_of(game: Game) -> Rules:
    step, report, is_fatal = game.stepper(), game.logic.report, game.logic.is_fatal
    time_cause, set_reward = game.logic.time_cause, rewarder_of(game)
    user_rewards = game.own_reward is not None

    @inlined
    def play(params: tuple, simulator: Simulator, move: int) -> tuple[float, int]:
        board, outcome = pick(simulator.boards, 0), simulator.outcome
        reward, cause = step(params, board, simulator.episodes[0], simulator.actions[move])
        board.state.cause = cause
        if user_rewards:
            outcome.causes[0] = cause
            put(outcome.info, 0, report(params, board, True))
            set_reward(params, board, outcome, 0)
            reward = outcome.rewards[0]
        if cause == 0:
            return reward, GOING
        is_lost = cause != time_cause and not report(params, board, True).is_success
        return reward, LOST if is_lost else ENDED

    @inlined
    def find_safe_moves(params: tuple, simulator: Simulator, mask: np.ndarray) -> None:
        fill_mask(is_fatal, params, pick(simulator.boards, 0), mask)

    @inlined
    def find_all_moves(params: tuple, simulator: Simulator, mask: np.ndarray) -> None:
        mask[:] = True

    is_discrete = isinstance(game.action_space, spaces.Discrete)
    find_moves = find_safe_moves if is_discrete else find_all_moves
    if not isinstance(game, MultiplayerGame):
        return Rules(_as_it_is, play, find_moves, _is_going)
    result = game.logic.result

    @inlined
    def is_playing(params: tuple, simulator: Simulator) -> bool:
        is_out = result(params, pick(simulator.boards, 0)).terminated
        return _is_going(params, simulator) and not is_out

    return Rules(_seated, play, find_moves, is_playing)


@inlined
def _as_it_is(params: tuple, slot: int) -> tuple:
    return params


@inlined
def _seated(params: tuple, slot: int) -> tuple:
    return with_player(params, slot)


@inlined
def _is_going(params: tuple, simulator: Simulator) -> bool:
    return simulator.episodes[0].cause == 0 and not simulator.episodes[0].truncated
