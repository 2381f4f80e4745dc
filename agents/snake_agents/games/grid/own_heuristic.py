"""A heuristic that a user wrote for A*. It is compiled and checked as an observation is."""

import math
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, Self

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.engine.batch import Batch
from snake_env.engine.game import Game
from snake_env.engine.user_code import UserFunction
from snake_env.engine.user_faults import Call, explained_by
from snake_env.engine.user_kernels import checked_copy, number_check
from snake_env.grid.board import Board, Params
from snake_env.grid.view import GridView
from snake_env.support.checks import BadValue
from snake_env.views.compiled_view import suited_to, viewer_for

#: A larger estimate would overflow a node's rank in the queue.
_LARGEST = 1e9


class Heuristic(UserFunction):
    """`function(board, row, column)` estimates the steps from that cell to food."""

    kind, arguments = "heuristic", ("row", "column")

    @classmethod
    def _of_undecorated(cls, given: Any) -> Self:
        if isinstance(given, ModuleType):
            raise BadValue("heuristic must name a function in the file, as in mine.py:estimate")
        return cls(given)

    def compiled(self, game: Game) -> Callable:
        """It in the form of `built_in_estimate`. It is called once for a cell in each search."""
        function, view_of = checked_copy(self), viewer_for(game.view_type, game.causes)
        as_number = number_check(self.kind)
        complaint = f"{self} gave NaN; a heuristic must give a number, which may be math.inf"

        @inlined
        def at(view: GridView, position: tuple[np.int64, np.int64]) -> float:
            return function(view, position[0], position[1])

        @inlined
        def estimate(
            params: Params, board: Board, bearing: np.record, node: np.record, kinds: tuple
        ) -> float:
            if not bearing.own:
                row, column = divmod(np.int64(node.cell), np.int64(board.state.stride))
                position = (row - 1, column - 1)
                steps = as_number(at(suited_to(at, view_of(params, board), position), position))
                if math.isnan(steps):
                    raise BadValue(complaint)
                # The search stops as it steps on food, so every node is at least a step away.
                # With less, it could stop on a longer path while a shorter one is in the queue.
                bearing.own = min(max(steps, 1.0), _LARGEST)
            return bearing.own

        return estimate

    def explained(self, error: Exception, batch: Batch) -> Exception:
        """What it raised on one of these boards, with the user's line."""
        return explained_by([self], error, self._calls(batch))

    def _calls(self, batch: Batch) -> Iterator[Call]:
        for index in range(batch.count):
            view: Any = batch.view(index)
            for row, column in np.argwhere(~view.walls).tolist() if view.cause is None else ():
                if (row, column) not in view.food:
                    yield self, (view, row, column)
