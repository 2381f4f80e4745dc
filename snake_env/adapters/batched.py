"""What the adapters of a whole batch share."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from snake_env.adapters.board_arrays import BoardArrays
from snake_env.adapters.state_bank import StateBank
from snake_env.adapters.vector_info import InfoWriter
from snake_env.engine.batch import Batch
from snake_env.engine.snapshots import State
from snake_env.support import checks
from snake_env.support.checks import BadValue

Seeds = int | Sequence[int | None] | None
Step = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]


class ShowsBoards:
    """Gives an env of many boards its `causes`, `board` and `boards`."""

    batch: Batch

    @property
    def causes(self) -> tuple[str, ...]:
        """Why a game can end. With `numeric_info`, `info["cause"]` is an index in these."""
        return self.batch.game.causes

    @functools.cached_property
    def board(self) -> tuple[Any, ...]:
        """A live, read-only view of each board."""
        return tuple(map(self.batch.view, range(self.batch.count)))

    @property
    def boards(self) -> BoardArrays:
        """The same fields, each as one read-only array over all the boards."""
        return BoardArrays(self.batch)


class SavesBoards(ABC):
    """Gives an env of many boards its `get_state`, `set_state` and `state_bank`."""

    batch: Batch

    def get_state(self) -> list[State]:
        """Each board's whole game as it stands, its generator included."""
        return list(map(self.batch.get_state, range(self.batch.count)))

    def set_state(self, state: State | Sequence[State], seed: Seeds = None) -> np.ndarray:
        """Restore a state for each board, or one state on all, and return the observations."""
        count = self.batch.count
        states: Any = state if isinstance(state, list | tuple) else [state] * count
        if len(states) != count:
            raise BadValue(f"{count} envs need {count} states, not {len(states)}")
        self.batch.set_states(range(count), states, seeds_for(seed, count))
        return self._observe_restored()

    def state_bank(self, size: int) -> StateBank:
        """A new bank of `size` empty slots, in which to save this env's boards for a search."""
        return StateBank(self.batch, size, self._observe_restored)

    @abstractmethod
    def _observe_restored(self, boards: np.ndarray | None = None) -> np.ndarray:
        """The observations of these boards, or of all, after states were put on them."""


def seeds_for(seed: Seeds, count: int) -> Sequence[int | None] | None:
    """A seed for each board. Under one seed s, board i plays as the single env under s + i."""
    if seed is None:
        return None
    if not isinstance(seed, list | tuple | range | np.ndarray):
        return range(checks.seed(seed), checks.seed(seed) + count)
    if len(seed) != count:
        raise BadValue(f"{count} envs need {count} seeds, not {len(seed)}")
    return list(seed)


def batched_space(space: spaces.Space, count: int) -> spaces.Space:
    """`batch_space`, but a box's bounds are views: copies would outweigh the boards themselves.

    This is the one place that names Gymnasium's private API.
    """
    if not isinstance(space, spaces.Box):
        return batch_space(space, count)
    batched = batch_space(space, 1)
    batched._shape = (count, *space.shape)
    for bound in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, bound, np.broadcast_to(getattr(space, bound), batched._shape))
    return batched


class BatchVectorEnv(ShowsBoards, SavesBoards, VectorEnv):
    """A Gymnasium vector env with this many rows, each a board or a player."""

    def __init__(self, batch: Batch, rows: int, numeric_info: bool) -> None:
        self.batch, self.num_envs, game = batch, rows, batch.game
        self.single_observation_space = game.observation_space
        self.single_action_space = game.action_space
        self.observation_space = batched_space(game.observation_space, rows)
        self.action_space = batch_space(game.action_space, rows)
        self._info, self._everyone = InfoWriter(game, numeric_info), np.ones(rows, np.bool_)

    def close_extras(self, **kwargs: object) -> None:
        self.batch.close()
