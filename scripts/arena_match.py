"""Prints the tables of docs/arena.md on agents against each other. It takes a few minutes."""

import numpy as np

from snake_agents import match

AGENTS = ("hunter", "astar", "fuzzy", "counting")


def mean(values: np.ndarray) -> str:
    return f"{values.mean():.2f} ± {1.96 * values.std(ddof=1) / len(values) ** 0.5:.2f}"


def main() -> None:
    result = match(AGENTS, "arena", 2000)
    deaths = sum(result.counts[cause] for cause in ("wall", "self", "snake", "head_on"))
    print("| Agent | Score | Deaths | Of those, head-on |\n|---|---|---|---|")
    for place, name in enumerate(AGENTS):
        columns = (result.scores, np.asarray(deaths), result.counts["head_on"])
        print(f"| `{name}` |", " | ".join(mean(column[:, place]) for column in columns), "|")
    print(f"\nhunter's lead over astar: {mean(result.scores[:, 0] - result.scores[:, 1])}")
    equals = match(["fuzzy"] * 4, "arena", 4000, respawn=False, max_steps=10_000)
    print("wins by seat:", np.bincount(equals.seats[equals.counts["won"] > 0]))


if __name__ == "__main__":
    main()
