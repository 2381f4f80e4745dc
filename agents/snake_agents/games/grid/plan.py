"""A list of headings that a planner follows for as long as the game goes as it expects."""

from typing import NamedTuple, Protocol, cast

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.grid.board import Board, Params, neighbour

PROGRESS = [(name, np.int64) for name in ("steps", "done", "clock", "head", "score")]


class Plan(NamedTuple):
    #: A record with the PROGRESS fields, and any that the planner adds.
    notes: np.record
    headings: np.ndarray


class AnyPlan(Protocol):
    """A Plan, or a planner's own named tuple that has its fields."""

    @property
    def notes(self) -> np.record: ...
    @property
    def headings(self) -> np.ndarray: ...


def new_notes(boards: Board, *notes: str) -> tuple[np.record, np.ndarray]:
    """The arrays of a plan for each board. Kernels see one record of the first."""
    count, cells = boards.cells.shape
    fields = PROGRESS + [(name, np.int64) for name in notes]
    return cast(np.record, np.zeros(count, fields)), np.zeros((count, 2 * cells), np.uint8)


@inlined
def adopt(plan: AnyPlan, board: Board, size: int) -> None:
    """Start on the first `size` of `plan.headings`."""
    notes = plan.notes
    notes.steps, notes.done = min(size, len(plan.headings)), 0
    notes.clock, notes.head, notes.score = board.state.clock, board.state.head, board.state.score


@inlined
def still_holds(plan: AnyPlan, params: Params, board: Board) -> bool:
    """Tick off the last move if it was made. A meal or any other move ends the plan."""
    notes, state = plan.notes, board.state
    if notes.done < notes.steps and state.clock == notes.clock + 1:
        notes.head = neighbour(params, board, notes.head, next_heading(plan))
        notes.clock += 1
        notes.done += 1
    on_course = state.clock == notes.clock and state.head == notes.head
    return on_course and state.score == notes.score and notes.done < notes.steps


@inlined
def next_heading(plan: AnyPlan) -> int:
    return int(np.int64(plan.headings[plan.notes.done]))
