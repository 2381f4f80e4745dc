"""The class's page, a student's page and a tournament's page. Each needs no other file."""

import dataclasses
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files

from snake_agents.evaluation.report import Report
from snake_agents.evaluation.report_tables import failure_notes
from snake_agents.evaluation.tournaments.results import Tournament
from snake_agents.marking import tables
from snake_agents.marking.marks import Marks
from snake_agents.marking.review import LAST_MOVES, Review
from snake_agents.support.tables import Link, as_html
from snake_agents.viewer.html.clip import player_script

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{style}</style>
<body>
<h1>{title}</h1>
{body}
</body>
</html>
"""


def _page(title: str, body: Iterable[str]) -> str:
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    return _PAGE.format(title=escape(title), style=style, body="\n".join(body))


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def class_page(marks: Marks) -> str:
    """The ranking, and for each student the first failure, the advice and the worst episodes."""
    students = {name: f"student-{place}" for place, name in enumerate(marks.students)}
    ranking = tables.class_ranking(marks)
    rows = [
        (Link(str(row[0]), f"#{students[name]}") if name in students else row[0], *row[1:])
        for name, row in zip(marks.agents, ranking.rows, strict=True)
    ]
    body = [as_html([dataclasses.replace(ranking, rows=rows)])]
    for name in (name for name in marks.agents if name in students):
        body.append(f'<h2 id="{students[name]}">{escape(name)}</h2>')
        body.append(as_html(tables.notes_for(marks, name)))
        reviews = zip(marks.boards, marks.reports(name), marks.reviews(name), strict=True)
        for board, report, review in reviews:
            if review.episode is not None:
                summary = _tag("summary", f"On {board}, the {_worst(report)}")
                body.append(f"<details>{summary}{_replay(review)}</details>")
    return _page("Ranking", [*body, player_script()])


def student_page(marks: Marks, name: str) -> str:
    """It shows no other student."""
    return _page(name, _feedback(marks, name))


def _feedback(marks: Marks, name: str) -> Iterator[str]:
    yield _tag("p", _what_was_played(marks, name))
    if report := marks.first_failed(name):
        yield _tag("h2", "The first failure")
        yield as_html(failure_notes({report.board: report}))
    if advice := marks.advice(name):
        yield _tag("h2", "Advice")
        yield from (_tag("p", line) for line in advice)
    yield _tag("h2", "Scores")
    yield _tag("p", "A built-in agent is beaten if you lead it by more than luck (95%).")
    reviews = marks.reviews(name)
    for ranking, review in zip(marks.rankings, reviews, strict=True):
        yield as_html([tables.beside_baselines(marks, name, ranking)])
        if review.episode is not None:
            yield _tag("p", f"Your {_worst(ranking.reports[name])}.")
            yield _replay(review)
    if printed := next((review.printed for review in reviews if review.printed), None):
        yield _tag("h2", "The start of what it printed")
        yield _tag("pre", marks.sources[name].located(printed))
    yield player_script()


def _what_was_played(marks: Marks, name: str) -> str:
    file, first = marks.file_of(name), marks.rankings[0]
    if all(report.unplayed == first.episodes for report in marks.reports(name)):
        if file:
            return f"{file} could not be loaded."
        return "Nothing that you handed in could be played."
    played = f"played {first.episodes} episodes on each board, with seed {first.seed}."
    return f"{file or name} {played}"


def _worst(report: Report) -> str:
    worst = report.worst
    shown = f" (the last {LAST_MOVES} are shown)" if report.steps[worst] > LAST_MOVES else ""
    return (
        f"worst episode was number {worst}, with a score of {report.scores[worst]:g} "
        f"in {report.steps[worst]} steps{shown}, ended by: {report.causes[worst]}"
    )


def _replay(review: Review) -> str:
    return review.player or _tag("p", f"There is no replay of it: {review.no_player}.")


def tournament_page(result: Tournament) -> str:
    return _page("Tournament", [as_html(result.tables())])
