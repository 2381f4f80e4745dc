"""Prints the tables of docs/agents.md on filling the board."""

from typing import Any

from snake_agents import Report, evaluate
from snake_env.grid.config import LAYOUTS

#: Mean steps of Twan van Laarhoven's cell tree, from length 1.
CELL_TREE = {6: 189, 10: 1032, 12: 1914, 20: 11_127, 30: 47_918}
GAMES = {6: 10_000, 10: 10_000, 12: 10_000, 20: 200, 30: 200}


def play(agent: str, episodes: int, **options: Any) -> Report:
    return evaluate(agent, "grid", episodes, obs="tabular", **options)


def row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def steps(report: Report) -> str:
    margin = 1.96 * report.steps.std(ddof=1) / len(report.steps) ** 0.5
    return f"{report.steps.mean():,.0f} ± {margin:.1f}"


def score_and_wins(report: Report) -> str:
    wins = f" ({report.win_rate:.0%})" if report.wins.any() else ""
    return f"{report.mean_score:.1f}{wins}"


def against_the_cell_tree() -> None:
    header("Board", "Games won", "Steps", "Cell tree", "Fewer by")
    for size, theirs in CELL_TREE.items():
        report = play("filler", GAMES[size], size=size, start_length=1)
        won = f"{report.wins.sum():,} of {GAMES[size]:,}"
        saving = f"{1 - report.steps.mean() / theirs:.1%}"
        row(f"{size}x{size}", won, steps(report), f"{theirs:,}", saving)


def on_other_boards() -> None:
    agents = ("filler", "safe", "fuzzy", "astar")
    header("Options", *(f"`{agent}`" for agent in agents))
    boards: list[dict[str, Any]] = [{"size": 9}, {"size": 20}, {"walls": 30, "food": 3}]
    boards += [{"layout": name} for name in LAYOUTS]
    for options in boards:
        reports = [play(agent, 100, **options) for agent in agents]
        cells = map(score_and_wins, reports)
        row(", ".join(f"`{key}={value}`" for key, value in options.items()), *cells)


if __name__ == "__main__":
    against_the_cell_tree()
    on_other_boards()
