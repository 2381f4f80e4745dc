"""The compiled loops of a team, each over a flat batch in which a row is a player."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import uintp

from snake_env.engine.actions import fill_mask
from snake_env.engine.game import Outcome
from snake_env.engine.intrinsics import pick, put, with_player
from snake_env.engine.jit import inlined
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


class Wanted(NamedTuple):
    seats: np.ndarray
    #: Whether a player that left on the last step is still listed.
    dead: bool
    all: bool


def observing(game: MultiplayerGame) -> Callable:
    observe = observer_of(game)

    def observe_rows(
        params: tuple, boards: tuple, roster: Roster, scratch: np.ndarray, out: np.ndarray
    ) -> None:
        for row in range(len(out)):
            board = pick(boards, roster.boards[row])
            observe(with_player(params, roster.slots[row]), board, scratch, out, row)

    return observe_rows


def steering(game: MultiplayerGame) -> Callable:
    steer = game.logic.steer

    def steer_rows(
        params: tuple, boards: tuple, episodes: np.ndarray, roster: Roster, actions: np.ndarray
    ) -> None:
        for row in range(uintp(len(actions))):
            i = uintp(roster.boards[row])
            # The action of a board that has ended is ignored, and so is not checked.
            if episodes[i].cause == 0 and not episodes[i].truncated:
                steer(with_player(params, roster.slots[row]), pick(boards, i), actions[row])

    return steer_rows


def masking(game: MultiplayerGame) -> Callable:
    is_fatal = game.logic.is_fatal

    def mask_rows(params: tuple, boards: tuple, roster: Roster, masks: np.ndarray) -> None:
        for row in range(len(masks)):
            board = pick(boards, roster.boards[row])
            fill_mask(is_fatal, with_player(params, roster.slots[row]), board, masks[row])

    return mask_rows


def _row_reporter(game: MultiplayerGame) -> Callable:
    result_of, report = game.logic.result, game.logic.report

    @inlined
    def report_row(params: tuple, board: tuple, outcome: Outcome, row: int) -> None:
        result = result_of(params, board)
        outcome.rewards[row], outcome.causes[row] = result.reward, result.cause
        outcome.terminated[row], outcome.truncated[row] = result.terminated, result.truncated
        put(outcome.info, row, report(params, board, True))

    return report_row


def reporting(game: MultiplayerGame) -> Callable:
    report_row = _row_reporter(game)

    def report_rows(params: tuple, boards: tuple, roster: Roster, outcome: Outcome) -> None:
        for row in range(len(roster.boards)):
            board = pick(boards, roster.boards[row])
            report_row(with_player(params, roster.slots[row]), board, outcome, row)

    return report_rows


def paying(game: MultiplayerGame) -> Callable:
    pay = payer_of(game)

    def pay_rows(
        params: tuple, boards: tuple, episodes: np.ndarray, roster: Roster, outcome: Outcome
    ) -> None:
        for row in range(len(roster.boards)):
            i, outcome.rewards[row] = roster.boards[row], 0
            was_out = outcome.terminated[row] and outcome.causes[row] == 0
            if episodes[i].steps and not was_out:
                pay(with_player(params, roster.slots[row]), pick(boards, i), outcome, row)

    return pay_rows


@inlined
def _is_wanted(params: Any, wanted: Wanted, player: Player) -> bool:
    is_learner = params.solo & (player.slot == params.player)
    return wanted.seats[uintp(player.seat)] & (wanted.dead | player.is_alive) & (not is_learner)


def counting(game: MultiplayerGame) -> Callable:
    count_players: Any = game.logic.count_players
    player_at: Any = game.logic.player_at

    def count_rows(params: tuple, boards: Any, wanted: Wanted) -> int:
        count = 0
        for i in range(len(boards.state)):
            board = pick(boards, i)
            count += count_players(board)
            for place in range(0 if wanted.all else count_players(board)):
                count -= not _is_wanted(params, wanted, player_at(board, place))
        return count

    return count_rows


def surveying(game: MultiplayerGame) -> Callable:
    """Lists the players, with their outcome and, if `out` has rows, the game's own observation."""
    count_players: Any = game.logic.count_players
    player_at: Any = game.logic.player_at
    report_row = _row_reporter(game)
    observe = (lambda *_: None) if game.own_observation else game.logic.observe

    def survey_rows(
        params: tuple,
        boards: Any,
        wanted: Wanted,
        roster: np.ndarray,
        scratch: np.ndarray,
        out: np.ndarray,
        outcome: Outcome,
    ) -> None:
        row = uintp(0)
        for i in range(len(boards.state)):  # all of a board at once, while it is in the cache
            board, first = pick(boards, i), row
            for place in range(count_players(board)):
                player = player_at(board, place)
                if wanted.all or _is_wanted(params, wanted, player):
                    roster[0, row], roster[1, row] = i, player.seat
                    roster[2, row], roster[3, row] = player.slot, player.id
                    report_row(with_player(params, player.slot), board, outcome, row)
                    row += uintp(1)
            for listed in range(first, row if len(out) else first):  # faster in a loop of its own
                observe(with_player(params, roster[2, listed]), board, scratch, out, listed)

    return survey_rows
