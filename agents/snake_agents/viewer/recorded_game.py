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
from snake_env.support.checks import BadValue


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
    score: float | None = None,
) -> Clip:
    """The `last` steps of one of `evaluate`'s episodes, as a clip that opens at the end.

    `moves` has the learner's action on each step, as the `actions` in `options` number them.
    `failure` is what ended the episode after those, if anything did. Raises `BadValue` if the
    game does not end after just those moves, or not with this `score`: an opponent that draws its
    own random numbers or reads a clock plays another game each time.
    """
    seating = seat_moves(env_id, options, seed, np.asarray(moves), name, failure)
    with closing(_EndOfGame(*seating, episode, max(len(moves) - last, 0))) as show:
        while not show.is_over and show.steps < len(moves):
            show.step()
        has_score = (
            score is None or not len(moves) or show.batch.steered_outcome.info.score[0] == score
        )
        if not (show.is_over and show.steps == len(moves) and has_score):
            raise BadValue(f"episode {episode} went otherwise when its moves were played again")
        return clip_of(show, seats=[0], last=0)
