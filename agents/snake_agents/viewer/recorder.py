"""`record` and `watch`, and the choice between a page and a video."""

import functools
import os
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentLike
from snake_agents.support.files import check_output
from snake_agents.support.options import Options
from snake_agents.support.trust import trusting
from snake_agents.viewer.html.clip import Clip
from snake_agents.viewer.html.filming import PageRecorder, film
from snake_agents.viewer.live_game import LiveGame
from snake_agents.viewer.seating import seat_agents
from snake_agents.viewer.video import VideoRecorder
from snake_env.support import checks
from snake_env.support.notebook import in_notebook

Agents = AgentLike | list[AgentLike] | tuple[AgentLike, ...]


def recorder_for(path: Path) -> PageRecorder | VideoRecorder:
    """The recorder for this kind of file. Refuses a path that could not be written."""
    check_output(path, (".gif", ".mp4", ".html"))
    return PageRecorder(path) if path.suffix.lower() == ".html" else VideoRecorder(path)


def record(
    agent: Agents,
    env_id: str,
    path: str | os.PathLike[str],
    seed: int = 0,
    *,
    episode: int | None = None,
    last: int | None = None,
    thoughts: bool = False,
    deterministic: bool | None = None,
    move_timeout: float | None = None,
    trust: bool = False,
    **options: object,
) -> Path:
    """Save one episode as an .html page, a .gif or an .mp4, with no display.

    `agent` is anything that `evaluate` takes, or a list with one for each of the first seats.
    With `episode`, it is exactly the one that `evaluate` scores under this seed. A video starts,
    and a page opens, `last` moves before the end. `thoughts` shows what the first agent thinks.
    `deterministic` is as for `evaluate`.
    """
    recorder = recorder_for(Path(path))
    last = None if last is None else checks.whole("last", last, 0)
    with (
        trusting(trust),
        _live(agent, env_id, seed, episode, deterministic, move_timeout, options) as show,
    ):
        show.with_thoughts = thoughts
        recorder.film(show, last)
    return recorder.path


def watch(
    agent: Agents,
    env_id: str,
    seed: int = 0,
    *,
    episode: int | None = None,
    last: int | None = None,
    thoughts: bool = False,
    deterministic: bool | None = None,
    move_timeout: float | None = None,
    trust: bool = False,
    **options: object,
) -> Clip | None:
    """Show an episode: in a notebook as a player in the cell, and elsewhere in the window.

    The arguments are those of `record`. In a notebook it returns the replay, which has
    `save(path)`, and shows again if it ends a later cell. Elsewhere it returns None once the
    window is closed.
    """
    last = None if last is None else checks.whole("last", last, 0)
    if not in_notebook():
        from snake_agents.viewer import window

        window.require_display()
    say = functools.partial(print, file=sys.stderr)
    with (
        trusting(trust),
        _live(agent, env_id, seed, episode, deterministic, move_timeout, options, say) as show,
    ):
        show.with_thoughts = thoughts
        if in_notebook():
            clip = film(show, last)
            clip.show_once()
            return clip
        window.open_on(show, last, goes_on=episode is None)
    return None


def _live(
    agent: Agents,
    env_id: str,
    seed: int,
    episode: int | None,
    deterministic: bool | None,
    move_timeout: float | None,
    options: Options,
    report: Callable[[str], None] | None = None,
) -> closing[LiveGame]:
    agents = agent if isinstance(agent, list | tuple) else [agent]
    sources = [parse_agent(one, env_id).played(deterministic) for one in agents]
    seating = seat_agents(sources, env_id, seed, options, move_timeout, episode is not None)
    return closing(LiveGame(*seating, episode or 0, report=report))
