"""The agent that laps the board."""

import functools
from typing import NamedTuple

import numpy as np

from snake_agents.base.clauses import ClauseQueue
from snake_agents.base.planner import Mind, Planner
from snake_agents.games.grid.moves import action_toward, may_head
from snake_env.engine.jit import inlined
from snake_env.grid.board import DOWN, EDGE, LEFT, RIGHT, UP, Board, Params, content, offset
from snake_env.grid.rules import is_blocked

_CLOSED = -1


class Ways(NamedTuple):
    #: The action for each heading, or _CLOSED.
    actions: np.ndarray


@inlined
def look_around(params: Params, board: Board, ways: Ways, tools: None, is_new: bool) -> int:
    """The queue chooses the action, so this returns `is_new` in its place."""
    for heading in range(4):
        # Not `neighbour`: a patrol turns at the edge even where it could cross.
        closed = is_blocked(board, board.state.head + offset(board, heading))
        closed |= not may_head(params, board, heading)
        ways.actions[heading] = _CLOSED if closed else action_toward(params, board, heading)
    # It cannot turn on the spot, so with the edge on its right it must peel off to turn round.
    left = (board.state.heading + 3) & 3
    edge_on_right = content(board, board.state.head - offset(board, left)) == EDGE
    if edge_on_right and ways.actions[left] != _CLOSED:
        ways.actions[board.state.heading] = ways.actions[board.state.heading ^ 2] = _CLOSED
    return int(is_new)


def _is_open(heading: int, ways: Ways) -> np.ndarray:
    return ways.actions[:, heading] != _CLOSED


def _action(heading: int, ways: Ways) -> np.ndarray:
    return ways.actions[:, heading]


class Patrol(Planner):
    """Clockwise laps from a clause queue: up, right, down, left, each for as long as it can."""

    decide = look_around

    def new_mind(self, boards: Board) -> Mind:
        self._queue = ClauseQueue(
            (functools.partial(_is_open, heading), functools.partial(_action, heading))
            for heading in (UP, RIGHT, DOWN, LEFT)
        )
        return Mind(Ways(np.zeros((len(boards.state), 4), np.int64)))

    def as_actions(self, decided: np.ndarray) -> np.ndarray:
        self._queue.reset(decided)
        return self._queue.first(self.mind.memory, idle=0)
