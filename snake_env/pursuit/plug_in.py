"""Behaviours written in plain Python."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from snake_env.pursuit.board import PLAYING, Board, Params
from snake_env.support.checks import BadValue

_COPIED = ("x", "y", "angle", "top_speed", "top_turn", "turn", "speed")


@dataclass
class Movers:
    """An entry for each entity in one mood, over all boards. Set `turn` and `speed`."""

    x: np.ndarray
    y: np.ndarray
    angle: np.ndarray
    top_speed: np.ndarray
    top_turn: np.ndarray
    turn: ArrayLike
    speed: ArrayLike
    target_x: np.ndarray
    target_y: np.ndarray
    board: np.ndarray
    steps: np.ndarray


class PlugIn:
    """Runs a user's behaviour before each step, in the way that an opponent is run."""

    def __init__(
        self,
        params: Params,
        boards: Callable[[], Board],
        mood: int,
        behaviour: Callable[[Movers], object],
    ) -> None:
        self._params, self._boards, self._mood, self._behaviour = params, boards, mood, behaviour

    def seed(self, boards: Sequence[int], seeds: np.ndarray) -> None:
        pass

    def close(self) -> None:
        pass

    def steer(self) -> None:
        (state, entities, *_), built_in = self._boards(), self._params.built_in
        chosen = (entities["mood"] == self._mood) & (state["cause"] == PLAYING)[:, None]
        chosen[:, : len(built_in)] &= built_in
        where = boards, _ = chosen.nonzero()
        if not len(boards):
            return
        targets = (boards, entities["target"][where])
        movers = Movers(
            **{name: entities[name][where] for name in _COPIED},
            target_x=entities["x"][targets],
            target_y=entities["y"][targets],
            board=boards.copy(),
            steps=state["steps"][boards],
        )
        self._behaviour(movers)
        settings = [np.asarray(values, float) for values in (movers.turn, movers.speed)]
        if not all(
            values.shape in ((), boards.shape) and np.isfinite(values).all() for values in settings
        ):
            raise BadValue(
                f"a behaviour must set turn and speed to one finite number, or to {len(boards)}"
            )
        entities["turn"][where], entities["speed"][where] = settings
