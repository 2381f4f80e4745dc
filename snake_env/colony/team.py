"""All the snakes of some colonies, on every board, as one flat batch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import uintp

from snake_env.colony.board import LEARNER, PLAYING, SPLIT, STARVED, TIME, Board, Params
from snake_env.colony.observe import VIEW_SIZE, write_view
from snake_env.colony.reward import report_snake, reward_of
from snake_env.colony.rules import starves_after
from snake_env.engine.actions import allow_all_if_doomed, store_actions
from snake_env.engine.batch import Batch
from snake_env.engine.game import Outcome, read_only
from snake_env.engine.intrinsics import pick
from snake_env.engine.jit import inlined
from snake_env.engine.team import Roster, Team


class Wanted(NamedTuple):
    colonies: np.ndarray
    #: Whether a snake that died on the last tick is still listed.
    dead: bool
    all: bool


class ColonyTeam(Team):
    def __init__(self, batch: Batch, seats: Sequence[int], with_dead: bool) -> None:
        self.batch, self.seats, self.slots = batch, list(seats), batch.game.params.slots
        colonies = np.isin(np.arange(len(batch.game.params.built_in)), seats)
        self._wanted = Wanted(
            colonies, with_dead, with_dead and bool(colonies.all()) and not batch.game.params.solo
        )
        self.roster = Roster(*read_only(np.zeros((len(Roster._fields), 0), np.int64)))
        self._latest: Any = ()

    def observe(self) -> np.ndarray:
        return self.survey()[0]

    def roster_of(self, observations: Any) -> Roster:
        if observations is not self._latest:
            self.observe()
        return self.roster

    def survey(self) -> tuple[np.ndarray, Outcome]:
        count = self._run(count_snakes, self._wanted)
        views, outcome = (
            np.empty((count, VIEW_SIZE), np.float32),
            self.batch.game.new_outcome(count),
        )
        columns = np.empty((len(Roster._fields), count), np.int64)
        self._run(survey_snakes, self._wanted, columns, views, outcome)
        self.roster = Roster(*read_only(columns))  # the kernels trust its indices
        self._latest = views
        return views, outcome

    def steer(self, actions: np.ndarray) -> None:
        checked = np.empty(len(self), np.int64)
        store_actions(actions, checked, self.batch.game.action_space, self.ended, "row")
        self._run(steer_snakes, self.roster, checked)

    def outcome(self) -> Outcome:
        outcome = self.batch.game.new_outcome(len(self))
        self._run(report_snakes, self.roster, outcome)
        return outcome

    def action_masks(self) -> np.ndarray:
        masks = self.batch.new_masks(len(self))
        self._run(mask_snakes, self.roster, masks)
        return masks

    def names(self) -> list[str]:
        pairs = zip(self.roster.seats.tolist(), self.roster.ids.tolist(), strict=True)
        return [f"colony_{colony}_snake_{number}" for colony, number in pairs]


@inlined
def is_wanted(params: Params, board: Board, wanted: Wanted, slot: int) -> bool:
    snake, is_learner = board.snakes[uintp(slot)], params.solo & (slot == LEARNER)
    return (
        wanted.colonies[uintp(snake.colony)] & (wanted.dead | (snake.length > 0)) & (not is_learner)
    )


def count_snakes(params: Params, boards: Board, wanted: Wanted) -> int:
    count = 0
    for i in range(len(boards.state)):
        board = pick(boards, i)
        count += board.state.listed
        for place in range(0 if wanted.all else board.state.listed):
            count -= not is_wanted(params, board, wanted, board.roster[place])
    return count


def survey_snakes(
    params: Params,
    boards: Board,
    wanted: Wanted,
    roster: np.ndarray,
    views: np.ndarray,
    outcome: Outcome,
) -> None:
    """Board by board, while each is in the cache. The views are faster in a loop of their own."""
    row = uintp(0)
    for i in range(len(boards.state)):
        board, first = pick(boards, i), row
        for place in range(board.state.listed):
            slot = board.roster[place]
            if wanted.all or is_wanted(params, board, wanted, slot):
                snake = board.snakes[uintp(slot)]
                roster[0, row], roster[1, row], roster[2, row], roster[3, row] = (
                    i,
                    snake.colony,
                    slot,
                    snake.id,
                )
                report_row(params, board, snake, outcome, row)
                row += uintp(1)
        for place in range(first, row):
            write_view(
                params, board.cells, board.snakes[uintp(roster[2, place])].head, views[place]
            )


@inlined
def report_row(params: Params, board: Board, snake: Any, outcome: Outcome, row: Any) -> None:
    starved = snake.length == 0
    truncated = (board.state.cause != PLAYING) & (not starved)
    outcome.rewards[row] = reward_of(params, snake)
    outcome.terminated[row], outcome.truncated[row] = starved, truncated
    outcome.causes[row] = STARVED * starved + TIME * truncated
    report_snake(board, snake, True, outcome.info, row)


@inlined
def snake_in(boards: Board, roster: Roster, row: int) -> Any:
    return boards.snakes[uintp(roster.boards[row]), uintp(roster.slots[row])]


def steer_snakes(params: Params, boards: Board, roster: Roster, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        # The action of a game that has ended is ignored, and so is not checked.
        if (
            boards.state[uintp(roster.boards[row])].cause == PLAYING
            and uintp(actions[row]) <= SPLIT
        ):
            snake_in(boards, roster, row).action = actions[row]


def report_snakes(params: Params, boards: Board, roster: Roster, outcome: Outcome) -> None:
    for row in range(len(roster.boards)):
        report_row(
            params, pick(boards, roster.boards[row]), snake_in(boards, roster, row), outcome, row
        )


def mask_snakes(params: Params, boards: Board, roster: Roster, masks: np.ndarray) -> None:
    for row in range(len(masks)):
        board, snake = pick(boards, roster.boards[row]), snake_in(boards, roster, row)
        for action in range(SPLIT + 1):
            masks[row, action] = not starves_after(params, board, snake, action)
        allow_all_if_doomed(masks[row])
