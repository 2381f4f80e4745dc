"""Which member of a pool of opponents plays on each board."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from snake_agents.core.seat_streams import SeatStreams
from snake_env.engine.batch import Batch


class Draws:
    """Each episode draws its member, and that member's seed, from its own board's stream."""

    def __init__(self, batch: Batch, members: int) -> None:
        self._batch, self._count = batch, members
        #: By board.
        self.members = np.zeros(batch.count, np.int64)
        self._streams, self._reset_counts = SeatStreams(None), np.full(batch.count, -1)
        self._streams.seed(range(batch.count))

    def seed(self, boards: Sequence[int], seeds: np.ndarray) -> None:
        self._streams.seed(seeds.tolist(), boards)

    def draw(self) -> tuple[np.ndarray, np.ndarray]:
        """Draw for the episodes that have just begun. Returns their boards and seeds."""
        counts = self._batch.reset_counts
        boards = np.flatnonzero(
            (counts != self._reset_counts) & (self._batch.episodes["steps"] == 0)
        )
        self._reset_counts[:] = counts
        shares, seeds = self._streams.draw(boards, np.zeros_like(boards), 2**32, 2).T
        self.members[boards] = shares * self._count >> 32
        return boards, seeds.astype(np.uint64)


@contextmanager
def hidden(batch: Batch, boards: np.ndarray) -> Iterator[None]:
    """In this block the flagged boards seem to have ended, so no agent thinks or moves on them."""
    with batch.lock:
        truncated, causes = batch.episodes["truncated"], batch.boards.state["cause"]
        before = truncated.copy(), causes.copy()
        truncated[boards], causes[boards] = True, 1
        try:
            yield
        finally:
            truncated[:], causes[:] = before
