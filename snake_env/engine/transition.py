"""A batch whose rules have changed while some of its boards still play by earlier ones."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from snake_env.engine import loop
from snake_env.engine.game import Game, Outcome
from snake_env.engine.loop import KernelArguments

#: An earlier game has a key from 1 on.
_LATEST, _NO_KEY = -1, 0


class Transition:
    """The game under which each board's episode began. A board that is reset joins the latest."""

    def __init__(self, count: int) -> None:
        self._keys, self._games = np.full(count, _LATEST), dict[int, Game]()

    def keep(self, game: Game) -> None:
        """Note that `game` is being replaced. The boards that play it now go on doing so."""
        key = max(self._games, default=0) + 1
        self._keys[self._keys == _LATEST] = key
        in_use = np.unique(self._keys).tolist()
        self._games = {key: self._games.get(key, game) for key in in_use}

    def join(self, boards: np.ndarray) -> None:
        """Put these boards under the latest game."""
        self._keys[boards] = _LATEST

    @property
    def is_over(self) -> bool:
        return self._keys.max() == _LATEST

    def game_of(self, board: int) -> Game | None:
        """The earlier game that this board plays, or None if it plays the latest."""
        return self._games.get(self._keys.item(board))

    def spans(self, start: int, stop: int) -> list[tuple[Game | None, int, int]]:
        """These boards, cut into runs with one game: that as in `game_of`, a start and a stop."""
        changes = np.diff(self._keys[start:stop], prepend=_NO_KEY).nonzero()[0]
        cuts = [*(start + changes).tolist(), stop]
        return [(self.game_of(first), first, end) for first, end in pairwise(cuts)]

    def groups(self) -> list[tuple[Game, np.ndarray]]:
        """Each earlier game, with a flag for each board that it has."""
        return [(game, self._keys == key) for key, game in self._games.items()]

    def run_pass(
        self,
        latest: Callable,
        kernel_of: Callable[[Game], Callable],
        args: KernelArguments,
        command: int,
        observations: np.ndarray,
        outcome: Outcome,
        scratch: np.ndarray,
        start: int,
        stop: int,
    ) -> None:
        """As the pass `latest`, but each of the `spans` is run with its own game."""
        keys, episodes = self._keys[start:stop], args.episodes[start:stop]
        if command == loop.RESET_CHOSEN:
            keys[args.chosen[start:stop]] = _LATEST
        elif command == loop.STEP_OR_RESET:
            keys[(episodes["cause"] != 0) | episodes["truncated"]] = _LATEST
        passes: dict[Game | None, tuple[Callable, KernelArguments]] = {None: (latest, args)}
        for game, first, end in self.spans(start, stop):
            if game and game not in passes:
                passes[game] = kernel_of(game), args._replace(params=game.params)
            run, own = passes[game]
            run(own, command, observations, outcome, scratch, first, end)
