"""A scored episode, played again from its moves. None of the agent's code runs."""

import itertools
from contextlib import closing

import numpy as np

from snake_agents.play.failures import Failure
from snake_agents.play.replay import Replay
from snake_agents.support.options import Options
from snake_agents.viewer.html.clip import Clip
from snake_agents.viewer.html.filming import clip_of
from snake_agents.viewer.live_game import LiveGame
from snake_agents.viewer.seating import seat_moves


class _EndOfGame(LiveGame):
    """Begins after `skipped` steps, which are played but not kept."""

    def __init__(self, replay: Replay, names: list[str], episode: int, skipped: int) -> None:
        self._skipped = skipped
        super().__init__(replay, names, episode)

    def _begin(self) -> None:
        for _ in itertools.islice(self._replay.rollout.steps(), self._skipped):
            pass


def clip_of_moves(
    env_id: str,
    options: Options,
    seed: int,
    episode: int,
    moves: np.ndarray,
    name: str,
    failure: Failure | None = None,
    last: int = 100,
) -> Clip:
    """The `last` steps of one of `evaluate`'s episodes, as a clip that opens at the end.

    `moves` has the learner's action on each step, as the `actions` in `options` number them.
    `failure` is what ended the episode after those, if anything did.
    """
    seating = seat_moves(env_id, options, seed, np.asarray(moves), name, failure)
    with closing(_EndOfGame(*seating, episode, max(len(moves) - last, 0))) as show:
        while not show.is_over and show.steps < len(moves):
            show.step()
        return clip_of(show, seats=[0], last=0)
