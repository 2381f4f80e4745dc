"""A list of headings that a planner follows for as long as the game goes as it expects."""

from typing import NamedTuple

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.grid.board import Board, Params, neighbour
from snake_env.kit.records import new_records

PROGRESS = [(name, np.int64) for name in ("steps", "done", "clock", "head", "score")]


class Plan(NamedTuple):
    #: A record with the PROGRESS fields, and any that the planner adds.
    notes: np.record
    headings: np.ndarray


class LanePlan(NamedTuple):
    """A plan, and the board's lanes: by cell, a bit for each heading that leaves it."""

    notes: np.record
    headings: np.ndarray
    exits: np.ndarray


def new_plans(boards: Board, *extra_notes: str) -> Plan:
    """A plan for each board."""
    count, cells = boards.cells.shape
    notes = new_records(count, PROGRESS + [(name, np.int64) for name in extra_notes])
    return Plan(notes, np.zeros((count, 2 * cells), np.uint8))


def new_lane_plans(boards: Board, *extra_notes: str) -> LanePlan:
    return LanePlan(*new_plans(boards, *extra_notes), np.zeros(boards.cells.shape, np.uint8))


@inlined
def adopt(plan: Plan | LanePlan, board: Board, size: int) -> None:
    """Start to follow the first `size` of `plan.headings`."""
    notes = plan.notes
    notes.steps, notes.done = min(size, len(plan.headings)), 0
    notes.clock, notes.head, notes.score = board.state.clock, board.state.head, board.state.score


@inlined
def still_holds(plan: Plan | LanePlan, params: Params, board: Board) -> bool:
    """Advance the plan, and return whether it still holds. A meal or another move ends it."""
    notes, state = plan.notes, board.state
    if notes.done < notes.steps and state.clock == notes.clock + 1:
        notes.head = neighbour(params, board, notes.head, next_heading(plan))
        notes.clock += 1
        notes.done += 1
    on_course = state.clock == notes.clock and state.head == notes.head
    return on_course and state.score == notes.score and notes.done < notes.steps


@inlined
def next_heading(plan: Plan | LanePlan) -> int:
    return int(np.int64(plan.headings[plan.notes.done]))
