"""From what a hand-written agent returns to an action."""

import operator
import reprlib
from typing import Any

import numpy as np
from gymnasium import spaces

from snake_agents.play.failures import IllegalMove
from snake_env.engine.actions import unwrapped_number
from snake_env.engine.game import Game


class Moves:
    """Checks the moves of one game's agent, and turns their names into actions."""

    def __init__(self, game: Game) -> None:
        self._game, self._is_discrete = game, isinstance(game.action_space, spaces.Discrete)
        actions = game.as_actions(np.arange(len(game.action_names)))
        self._named = dict(
            zip(game.action_names, actions.tolist() if self._is_discrete else actions, strict=True)
        )
        self._count = int(game.action_space.n) if self._is_discrete else 0

    def action(self, move: Any) -> int | np.ndarray:
        """`move` is a name, or an action of the game's action space."""
        try:
            if isinstance(move, str):
                return self._named[move.lower()]
            if not self._is_discrete:
                return self._numbers(move)
            if type(move) is np.ndarray:
                move = unwrapped_number(move)
            if 0 <= (number := operator.index(move)) < self._count and type(move) is not bool:
                return number
        except (KeyError, TypeError, ValueError):
            pass
        raise IllegalMove(f"{reprlib.repr(move)} is no move; {self._advice(move)}")

    def _numbers(self, move: Any) -> np.ndarray:
        numbers = np.atleast_1d(move)
        fits = numbers.dtype.kind in "iuf" and numbers.shape == self._game.action_space.shape
        if not fits or not np.isfinite(numbers).all():
            raise ValueError
        return numbers

    def _advice(self, move: object) -> str:
        game, names = self._game, ", ".join(self._named)
        if self._is_discrete:
            advice = f"the moves are {names}, or 0 to {self._count - 1}"
        else:
            advice = f"a move is {game.action_space.shape[0]} finite numbers, or one of {names}"
        if isinstance(move, np.ndarray) and self._is_discrete and move.size > 1:
            return f"{advice}. An agent that is written for batches needs takes_batches = True"
        if not isinstance(move, str):
            return advice
        for mode in game.action_modes:
            if move.lower() in game.as_seen_with({"actions": mode}).action_names:
                return f'{advice}. For this one, write OPTIONS = {{"actions": "{mode}"}} above it'
        return advice
