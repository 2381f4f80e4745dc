"""Plays a student's episodes in a worker, and prepares there what their page will show."""

from collections.abc import Sequence
from typing import NamedTuple

from snake_agents.evaluation.episodes import play_with_evidence
from snake_agents.evaluation.ranking import play_plainly
from snake_agents.evaluation.report import Report
from snake_agents.marking.advice import advice_for
from snake_agents.play.tape import Played
from snake_agents.sources.built_in import BuiltInSource
from snake_agents.sources.source import AgentSource
from snake_agents.support.options import Options
from snake_env.support.checks import BadValue

#: A replay has this many moves before the end.
LAST_MOVES = 100


class Review(NamedTuple):
    """Of one agent on one board."""

    advice: str | None = None
    #: The start of what it printed.
    printed: str = ""
    #: The worst episode's number and its player in HTML, or why there is no replay of it.
    episode: int | None = None
    player: str = ""
    no_player: str = ""


def play_and_review(
    name: str,
    source: AgentSource,
    numbers: range,
    seed: int,
    options: Options,
    *,
    with_advice: bool,
    with_replay: bool,
) -> tuple[Report, Review]:
    """A `Play` for `rank_on_boards`."""
    if isinstance(source, BuiltInSource):
        return play_plainly(name, source, numbers, seed, options)[0], Review()
    report, evidence = play_with_evidence(source, numbers, seed, options, keeps_moves=with_replay)
    advice = advice_for(source, report, seed, options) if with_advice and not numbers[0] else None
    review = Review(advice, evidence.printed)
    if worst := evidence.worst:
        if actions := report.agent_options.get("actions"):
            options = options | {"actions": actions}
        try:
            review = review._replace(player=_player(name, source.env_id, options, seed, worst))
        except BadValue as error:
            review = review._replace(no_player=str(error))
        review = review._replace(episode=worst.episode)
    return report, review


def _player(name: str, env_id: str, options: Options, seed: int, worst: Played) -> str:
    from snake_agents.viewer.recorded_game import clip_of_moves

    if worst.moves is None:
        raise BadValue("it was too long to keep")
    episode = (seed, worst.episode, worst.moves)
    clip = clip_of_moves(env_id, options, *episode, name, worst.failure, LAST_MOVES, worst.score)
    return clip.element()


def joined(parts: Sequence[Review], report: Report) -> Review:
    """The review of a whole report, from those of its parts."""
    worst = next((part for part in parts if part.episode == report.worst), Review())
    return worst._replace(advice=parts[0].advice, printed=parts[0].printed)
