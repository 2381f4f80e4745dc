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
from snake_env.engine.user_kernels import observer_of, payer_of


class Roster(NamedTuple):
    """Who is in each row."""

    boards: np.ndarray
    seats: np.ndarray
    #: Below the team's `slots`. A player keeps its slot, but another may get it afterwards.
    slots: np.ndarray
    #: No other player on the board gets this one during the episode.
    ids: np.ndarray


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


@inlined
def _rows_of(rows: Rows, board: np.uintp) -> range:
    return range(uintp(rows.spans[board, 0]), uintp(rows.spans[board, 1]), uintp(rows.stride))


def steering(game: MultiplayerGame) -> Callable:
    steer = game.logic.steer

    def steer_rows(
        params: tuple,
        boards: tuple,
        rows: Rows,
        episodes: np.ndarray,
        actions: np.ndarray,
        scratch: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        for i in range(uintp(start), uintp(stop)):
            # The action of a board that has ended is ignored, and so is not checked.
            if episodes[i].cause == 0 and not episodes[i].truncated:
                board = pick(boards, i)
                for row in _rows_of(rows, uintp(i)):
                    steer(with_player(params, rows.slots[row]), board, actions[row])

    return steer_rows


def observing(game: MultiplayerGame) -> Callable:
    observe = observer_of(game)

    def observe_rows(
        params: tuple,
        boards: tuple,
        rows: Rows,
        out: np.ndarray,
        scratch: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        for i in range(uintp(start), uintp(stop)):
            board = pick(boards, i)
            for row in _rows_of(rows, uintp(i)):
                observe(with_player(params, rows.slots[row]), board, scratch, out, row)

    return observe_rows


def reporting(game: MultiplayerGame) -> Callable:
    result_of, report = game.logic.result, game.logic.report

    def report_rows(
        params: tuple,
        boards: tuple,
        rows: Rows,
        outcome: Outcome,
        scratch: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        for i in range(uintp(start), uintp(stop)):
            board = pick(boards, i)
            for row in _rows_of(rows, uintp(i)):
                player = with_player(params, rows.slots[row])
                result, info = result_of(player, board), report(player, board, True)
                outcome.rewards[row], outcome.causes[row] = result.reward, result.cause
                outcome.terminated[row] = result.terminated
                outcome.truncated[row] = result.truncated
                put(outcome.info, row, info)

    return report_rows


def paying(game: MultiplayerGame) -> Callable:
    """Puts the user's reward in place of the game's."""
    pay = payer_of(game)

    def pay_rows(
        params: tuple,
        boards: tuple,
        rows: Rows,
        episodes: np.ndarray,
        outcome: Outcome,
        scratch: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        for i in range(uintp(start), uintp(stop)):
            for row in _rows_of(rows, uintp(i)):
                outcome.rewards[row] = 0
                was_out = outcome.terminated[row] and outcome.causes[row] == 0
                if episodes[i].steps and not was_out:
                    pay(with_player(params, rows.slots[row]), pick(boards, i), outcome, row)

    return pay_rows


def masking(game: MultiplayerGame) -> Callable:
    is_fatal = game.logic.is_fatal

    def mask_rows(
        params: tuple,
        boards: tuple,
        rows: Rows,
        masks: np.ndarray,
        scratch: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        for i in range(uintp(start), uintp(stop)):
            board = pick(boards, i)
            for row in _rows_of(rows, uintp(i)):
                fill_mask(is_fatal, with_player(params, rows.slots[row]), board, masks[row])

    return mask_rows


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
