"""Names the slip in an agent that does no better than `random`, where a trial bears it out.

A trial plays the agent with its moves taken in another sense. It never counts towards a score.
"""

import functools
import operator
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import cloudpickle
import numpy as np

from snake_agents.evaluation.episodes import play_episodes
from snake_agents.evaluation.report import Report, interval_of
from snake_agents.play.failures import TIMEOUT
from snake_agents.play.moves import Moves
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentLike, AgentSource, LoadedAgent
from snake_agents.support.options import Options
from snake_env.engine.batch import Batch
from snake_env.engine.game import ARROW_KEYS
from snake_env.engine.registry import game_type, make_game
from snake_env.support.checks import BadValue
from snake_env.views.view import View

_EPISODES, _STEPS = range(50), 150
#: The trials of a slower agent would take minutes.
_MOST_SECONDS_A_MOVE = 0.002
_ABSOLUTE = {"actions": "absolute"}
_OPTIONS_LINE = 'OPTIONS = {"actions": "absolute"}'
#: The ways to give a position, each with what up, right, down and left add to one.
_COORDINATES = {
    "(row, column), with row 0 at the top": ((-1, 0), (0, 1), (1, 0), (0, -1)),
    "(x, y), with y growing upwards": ((0, 1), (1, 0), (0, -1), (-1, 0)),
    "(x, y), with y growing downwards": ((0, -1), (1, 0), (0, 1), (-1, 0)),
}


class _Slip(NamedTuple):
    advice: str
    #: For up, right, down and left, the move that the agent's author meant.
    meant: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class _Corrected(AgentSource):
    """An agent whose moves are taken as absolute, and replaced by those that were `meant`."""

    agent: AgentSource
    meant: tuple[int, ...]

    is_hand_written: ClassVar[bool] = True

    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> None:
        """No user gives one."""

    @property
    def working_folder(self) -> Path | None:
        return self.agent.working_folder

    def load(self, options: Options) -> LoadedAgent:
        loaded = self.agent.load(options)
        if loaded.takes != "board":
            raise BadValue("only an agent that reads the board can be corrected")
        options = loaded.options | _ABSOLUTE
        moves = Moves(make_game(self.env_id, **options))

        def make(board: View) -> Callable[[View], int]:
            act = loaded.make(board)
            return lambda board: self.meant[int(moves.action(act(board)))]

        return loaded._replace(make=make, options=options)


def advice_for(source: AgentSource, report: Report, seed: int, options: Options) -> str | None:
    """`report` must begin with episode 0 of `seed`. Only an agent under a guard is tried."""
    if not source.move_timeout or "absolute" not in game_type(source.env_id).action_modes:
        return None
    is_slow = TIMEOUT in report.causes or report.seconds_per_move > _MOST_SECONDS_A_MOVE
    if is_slow or report.unplayed:
        return None
    # Among rivals, a weak agent's score is nearly always 0, and how long it lasts tells more.
    has_rivals = make_game(source.env_id, **options).seats > 1
    merit = operator.attrgetter("steps" if has_rivals else "scores")
    random = merit(_random_report(source.env_id, seed, cloudpickle.dumps(options)))
    if _is_clearly_above(merit(report), random):
        return None
    is_absolute = (options | report.agent_options).get("actions") == "absolute"
    means = {}
    for slip in _slips(source.env_id, is_absolute):
        corrected = _Corrected(
            source.env_id,
            source.name,
            source,
            slip.meant,
            move_timeout=source.move_timeout,
            most_printed=0,
        )
        if (trial := play_episodes(corrected, _EPISODES, seed, options, None, _STEPS)).unplayed:
            break
        merits = merit(trial)
        beats_random = (
            merits.mean() > random.mean() if has_rivals else _is_clearly_above(merits, random)
        )
        if beats_random and _is_clearly_above(merits, merit(report)):
            means[slip] = merits.mean()
    if not means:
        return None
    slip = max(means, key=means.__getitem__)
    result = "lasted {:.0f} steps" if has_rivals else "scored {:.1f}"
    return (
        f"It hardly does better than random. {slip.advice} With that mended, it "
        f"{result.format(means[slip])} in trials of up to {_STEPS} steps."
    )


@functools.lru_cache(maxsize=8)
def _random_report(env_id: str, seed: int, pickled_options: bytes) -> Report:
    options = pickle.loads(pickled_options)
    return play_episodes(parse_agent("random", env_id), _EPISODES, seed, options)


def _is_clearly_above(scores: np.ndarray, others: np.ndarray) -> bool:
    """By twice the 95% margin of the paired episodes, since several slips are tried."""
    count = min(len(scores), len(others))
    interval = interval_of(gaps := scores[:count] - others[:count])
    return interval is not None and bool(interval[0] > gaps.mean() / 2 > 0)


def _slips(env_id: str, is_absolute: bool) -> Iterator[_Slip]:
    missing = "" if is_absolute else f" It also needs {_OPTIONS_LINE} above it."
    if not is_absolute:
        yield _Slip(
            "Its moves seem to mean up, right, down and left, but the game took them as forward, "
            f"left and right. Write {_OPTIONS_LINE} at the top of the file.",
            (0, 1, 2, 3),
        )
    if (true := _coordinates_of(env_id)) is None:
        return
    for believed, steps in _COORDINATES.items():
        if believed != true:
            yield _Slip(
                f"It seems to take a position as {believed}, but here it is {true}.{missing}",
                tuple(map(_COORDINATES[true].index, steps)),
            )


@functools.cache
def _coordinates_of(env_id: str) -> str | None:
    """How the game gives `board.head`, as seen from where each move takes it."""
    game = make_game(env_id, **_ABSOLUTE)
    if game.action_names != ARROW_KEYS or not {"head", "heading"} <= set(dir(game.view_type)):
        return None
    batch, fitting = Batch(game, len(ARROW_KEYS)), dict(_COORDINATES)
    batch.reset([0] * batch.count)
    before = np.array(batch.view(0).head)
    batch.step(np.arange(batch.count), batch.new_outcome())
    for move in range(batch.count):
        if batch.view(move).heading == move and not batch.ended()[move]:  # else it cannot go there
            step = tuple(np.array(batch.view(move).head) - before)
            fitting = {name: steps for name, steps in fitting.items() if steps[move] == step}
    return next(iter(fitting)) if len(fitting) == 1 else None
