"""Prints the table of docs/colony.md: each memory of an untrained `neural` duels the next worse."""

import itertools
import sys

from snake_agents import duel

SEEDS = 50
AGENTS = {"random": "random"} | {
    memory: f"neural:trained=no,memory={memory}"
    for memory in ("uniform", "none", "linear", "halving")
}

if __name__ == "__main__":
    more = "".join(f",{option}" for option in sys.argv[1:])  # such as rate=0.1
    agents = {name: agent if name == "random" else agent + more for name, agent in AGENTS.items()}
    print("| A | B | A's share | 95% interval | Winner |\n|---|---|---|---|---|")
    for second, first in itertools.pairwise(agents):
        result = duel(agents[first], agents[second], "colony", SEEDS)
        interval = "{:.0%} to {:.0%}".format(*result.interval or ())
        winner = "too close" if result.winner is None else (first, second)[result.winner]
        print(f"| {first} | {second} | {result.share:.0%} | {interval} | {winner} |", flush=True)
