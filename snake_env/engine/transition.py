"""A batch whose rules have changed while some of its boards still play by earlier ones."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from snake_env.engine import loop
from snake_env.engine.game import Game, Outcome
from snake_env.engine.loop import KernelArguments

_LATEST = -1


class Transition:
    """The game under which each board's episode began. A board that is reset joins the latest."""

    def __init__(self, count: int) -> None:
        self._keys, self._games = np.full(count, _LATEST), dict[int, Game]()

    def keep(self, game: Game) -> None:
        """The boards that have the latest rules go on with those of `game`."""
        key = max(self._games, default=0) + 1
        self._keys[self._keys == _LATEST] = key
        in_use = np.unique(self._keys).tolist()
        self._games = {key: self._games.get(key, game) for key in in_use}

    def join(self, boards: np.ndarray) -> None:
        self._keys[boards] = _LATEST

    @property
    def is_over(self) -> bool:
        return self._keys.max() == _LATEST

    def game_of(self, board: int) -> Game | None:
        """None for the latest."""
        return self._games.get(self._keys.item(board))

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
        """As the pass `latest`, but each row of boards with the same rules is run by itself."""
        keys, episodes = self._keys[start:stop], args.episodes[start:stop]
        if command == loop.RESET_CHOSEN:
            keys[args.chosen[start:stop]] = _LATEST
        elif command == loop.STEP_OR_RESET:
            keys[(episodes["cause"] != 0) | episodes["truncated"]] = _LATEST
        passes, listed = {_LATEST: (latest, args)}, keys.tolist()
        for first, end in pairwise([*np.diff(keys, prepend=-2).nonzero()[0].tolist(), len(keys)]):
            if (key := listed[first]) not in passes:
                game = self._games[key]
                passes[key] = kernel_of(game), args._replace(params=game.params)
            run, own = passes[key]
            run(own, command, observations, outcome, scratch, start + first, start + end)
