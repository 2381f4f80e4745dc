"""Prints the tables of docs/agents.md on filling the board. It takes about eight minutes."""

from typing import Any

from snake_agents import Report, evaluate
from snake_env.grid.config import LAYOUTS
from snake_env.grid.level import shipped_levels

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


def micros(report: Report) -> str:
    return f"{1e6 * report.seconds_per_move:.1f}"


def against_the_cell_tree() -> None:
    header("Board", "Games won", "Steps", "Cell tree", "Fewer by", "µs a move")
    for size, theirs in CELL_TREE.items():
        report = play("filler", GAMES[size], size=size, start_length=1)
        won = f"{report.wins.sum():,} of {GAMES[size]:,}"
        saving = f"{1 - report.steps.mean() / theirs:.1%}"
        row(f"{size}x{size}", won, steps(report), f"{theirs:,}", saving, micros(report))


def by_width() -> None:
    header("`width`", "Steps, 12x12", "µs a move", "Steps, 20x20", "µs a move")
    for width in (1, 4, 16, 128):
        small = play(f"filler:width={width}", 300, start_length=1)
        large = play(f"filler:width={width}", 30, size=20, start_length=1)
        row(width, steps(small), micros(small), steps(large), micros(large))


def among_walls() -> None:
    header("Agent", "Score", "Won", "Collisions", "Steps")
    for agent in ("filler", "safe"):
        report = evaluate(agent, "walls", 4000, obs="tabular")
        margin = 1.96 * report.scores.std(ddof=1) / len(report.scores) ** 0.5
        score, won = f"{report.mean_score:.2f} ± {margin:.2f}", f"{report.win_rate:.1%}"
        collisions = sum(cause in ("wall", "self") for cause in report.causes)
        row(f"`{agent}`", score, won, collisions, steps(report))


def on_other_boards() -> None:
    agents = ("filler", "safe", "fuzzy", "astar", "greedy")
    header("Options", *(f"`{agent}`" for agent in agents))
    boards: list[dict[str, Any]] = [{"size": size} for size in (8, 9, (9, 12), 15, 20)]
    boards += [{"food": 5}, {"walls": 12}, {"walls": 30, "food": 3}]
    boards += [{"size": side, "walls": walls, "food": 3} for side, walls in ((8, 6), (20, 33))]
    boards += [{"layout": name} for name in LAYOUTS]
    boards += [{"level": name} for name in shipped_levels()]
    for options in boards:
        reports = [play(agent, 100, **options) for agent in agents]
        cells = map(score_and_wins, reports)
        row(", ".join(f"`{key}={value}`" for key, value in options.items()), *cells)


if __name__ == "__main__":
    against_the_cell_tree()
    by_width()
    among_walls()
    on_other_boards()
