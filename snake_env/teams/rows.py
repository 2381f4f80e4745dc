"""The compiled loops of a team, in whose arrays each row is a player.

Those that end in `(scratch, start, stop)` are jobs: they serve the players of these boards only,
so that threads can share a batch.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import uintp

from snake_env.compiler.intrinsics import pick, put, with_player
from snake_env.compiler.jit import inlined
from snake_env.engine.actions import fill_mask
from snake_env.engine.game import Outcome
from snake_env.engine.multiplayer import MultiplayerGame, Player
from snake_env.engine.user_kernels import observer_of, rewarder_of


class Roster(NamedTuple):
    """Who is in each row."""

    boards: np.ndarray
    seats: np.ndarray
    #: Below the team's `slots`. A player keeps its slot, but another may get it afterwards.
    slots: np.ndarray
    #: No other player on the board gets this one during the episode.
    ids: np.ndarray


def blank_roster(count: int) -> Roster:
    """`count` rows of zeros, to stand in where the rows are not a team's players."""
    return Roster(*np.zeros((len(Roster._fields), count), np.int64))


class Rows(NamedTuple):
    """Where the players of each board are: in rows `range(*spans[board], stride)`."""

    spans: np.ndarray
    stride: int
    #: As in the roster.
    slots: np.ndarray


class Wanted(NamedTuple):
    """Which of the players that come and go belong to a team."""

    seats: np.ndarray
    #: Whether a player that left on the last step is still listed.
    dead: bool
    all: bool


def _for_each_player(serve: Callable) -> Callable:
    """A job that calls `serve(params, board, episode, scratch, arrays, row)` for each player.

    `params.player` is that player, and `arrays` has a row for each.
    """

    def serve_rows(
        params: tuple,
        boards: tuple,
        rows: Rows,
        episodes: np.ndarray,
        arrays: np.ndarray | Outcome,
        scratch: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        for i in range(uintp(start), uintp(stop)):
            board, episode = pick(boards, i), episodes[i]
            for row in range(uintp(rows.spans[i, 0]), uintp(rows.spans[i, 1]), uintp(rows.stride)):
                serve(with_player(params, rows.slots[row]), board, episode, scratch, arrays, row)

    return serve_rows


def steering(game: MultiplayerGame) -> Callable:
    steer = game.logic.steer

    @inlined
    def steer_row(
        params: tuple, board: tuple, episode: Any, _: np.ndarray, actions: np.ndarray, row: int
    ) -> None:
        # The action of a board that has ended is ignored, and so is not checked.
        if episode.cause == 0 and not episode.truncated:
            steer(params, board, actions[row])

    return _for_each_player(steer_row)


def observing(game: MultiplayerGame) -> Callable:
    observe = observer_of(game)

    @inlined
    def observe_row(
        params: tuple, board: tuple, _: Any, scratch: np.ndarray, out: np.ndarray, row: int
    ) -> None:
        observe(params, board, scratch, out, row)

    return _for_each_player(observe_row)


def reporting(game: MultiplayerGame) -> Callable:
    result_of, report = game.logic.result, game.logic.report

    @inlined
    def report_row(
        params: tuple, board: tuple, _: Any, __: np.ndarray, outcome: Outcome, row: int
    ) -> None:
        result, info = result_of(params, board), report(params, board, True)
        outcome.rewards[row], outcome.causes[row] = result.reward, result.cause
        outcome.terminated[row], outcome.truncated[row] = result.terminated, result.truncated
        put(outcome.info, row, info)

    return _for_each_player(report_row)


def rewarding(game: MultiplayerGame) -> Callable:
    """Puts the user's reward in place of the game's."""
    set_reward = rewarder_of(game)

    @inlined
    def reward_row(
        params: tuple, board: tuple, episode: Any, _: np.ndarray, outcome: Outcome, row: int
    ) -> None:
        outcome.rewards[row] = 0
        was_out = outcome.terminated[row] and outcome.causes[row] == 0
        if episode.steps and not was_out:
            set_reward(params, board, outcome, row)

    return _for_each_player(reward_row)


def masking(game: MultiplayerGame) -> Callable:
    is_fatal = game.logic.is_fatal

    @inlined
    def mask_row(
        params: tuple, board: tuple, _: Any, __: np.ndarray, masks: np.ndarray, row: int
    ) -> None:
        fill_mask(is_fatal, params, board, masks[row])

    return _for_each_player(mask_row)


@inlined
def _is_wanted(params: Any, wanted: Wanted, player: Player) -> bool:
    is_learner = params.solo & (player.slot == params.player)
    return wanted.seats[uintp(player.seat)] & (wanted.dead | player.is_alive) & (not is_learner)


def counting(game: MultiplayerGame) -> Callable:
    """Gives each board its span of rows, and returns how many rows that makes."""
    count_players: Any = game.logic.count_players
    player_at: Any = game.logic.player_at

    def count_rows(params: tuple, boards: tuple, wanted: Wanted, spans: np.ndarray) -> int:
        count = 0
        for i in range(len(spans)):
            board, spans[i, 0] = pick(boards, i), count
            count += count_players(board)
            for place in range(0 if wanted.all else count_players(board)):
                count -= not _is_wanted(params, wanted, player_at(board, place))
            spans[i, 1] = count
        return count

    return count_rows


def listing(game: MultiplayerGame) -> Callable:
    """Fills in the roster, whose columns come as one array, for the rows that were counted."""
    count_players: Any = game.logic.count_players
    player_at: Any = game.logic.player_at

    def list_rows(
        params: tuple,
        boards: tuple,
        wanted: Wanted,
        spans: np.ndarray,
        roster: np.ndarray,
        scratch: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        for i in range(uintp(start), uintp(stop)):
            board, row = pick(boards, i), uintp(spans[i, 0])
            for place in range(count_players(board)):
                player = player_at(board, place)
                if wanted.all or _is_wanted(params, wanted, player):
                    roster[0, row], roster[1, row] = i, player.seat
                    roster[2, row], roster[3, row] = player.slot, player.id
                    row += uintp(1)

    return list_rows
