"""Marks as tables: the class's, and a student's own."""

from snake_agents.evaluation.ranking import Ranking
from snake_agents.evaluation.report_tables import cause_shares, failure_notes, ranking_table
from snake_agents.marking.marks import Marks
from snake_agents.support.tables import Note, Part, Table, decimals_for, margin


def title_of(marks: Marks) -> str:
    first = marks.rankings[0]
    game = first.board if len(marks.rankings) == 1 else first.env_id
    return f"{game}, {first.episodes} episodes, seed {first.seed}"


def class_tables(marks: Marks) -> list[Part]:
    """The ranking, and then each student's first failure and advice."""
    notes = [note for name in marks.agents for note in notes_for(marks, name)]
    return [class_ranking(marks), *notes]


def class_ranking(marks: Marks) -> Table:
    if len(marks.rankings) == 1:
        return ranking_table(title_of(marks), marks.rankings[0].reports)
    decimals, rows = decimals_for(map(marks.mean_score, marks.agents)), []
    for name in marks.agents:
        reports = marks.reports(name)
        scores = [
            f"{report.mean_score:.{decimals}f} {margin(report.interval, decimals):>{decimals + 4}}"
            for report in reports
        ]
        rows.append(
            (name, f"{marks.mean_score(name):.{decimals}f}", *scores, cause_shares(reports))
        )
    numbers = ("mean", *marks.boards)
    note = "mean: of the boards' scores. Each score has its 95% interval"
    return Table(title_of(marks), ("agent", *numbers, "ended by"), rows, numbers, [note])


def notes_for(marks: Marks, name: str) -> list[Note]:
    """Its first failure, and any advice."""
    notes = []
    if report := marks.first_failed(name):
        names_board = len(marks.rankings) > 1 and report.failure and report.failure.step is not None
        board = marks.boards[marks.reports(name).index(report)]
        notes += failure_notes({f"{name}, on {board}" if names_board else name: report})
    return notes + [Note(f"{name}: advice", advice) for advice in marks.advice(name)]


def beside_baselines(marks: Marks, name: str, ranking: Ranking) -> Table:
    """One student on one board, with no other student."""
    own, baselines = ranking.reports[name], marks.baselines
    shown = {key: report for key, report in ranking.reports.items() if key in (name, *baselines)}
    decimals, rows = decimals_for(report.mean_score for report in shown.values()), []
    for other, report in shown.items():
        gap = own.gap_to(report)
        verdict = "too close" if not gap.is_real else "yes" if gap.mean > 0 else "no"
        score = (f"{report.mean_score:.{decimals}f}", margin(report.interval, decimals))
        rows.append(("you", *score, "") if other == name else (other, *score, verdict))
    notes = [f"Your episodes ended by: {cause_shares([own])}"]
    return Table(ranking.board, ("agent", "score", "95%", "beaten"), rows, ("score", "95%"), notes)
