"""The tree of one future, and all that can be done to it without the game.

A node is a position. A line is a path from the root to a leaf. Of two lines the better is the one
that does not lose the game, and then the one with the greater discounted return, less tolls.
"""

from typing import NamedTuple

import numpy as np

from snake_agents.planning.simulator import LOST
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import Rng, below, uniform

ROOT = 0
#: In place of a child, since the root is nobody's.
UNTRIED, BARRED = 0, -1
NODE = np.dtype(
    [
        # Of the step that led here. `toll` is the search's own price for its move.
        *[(name, np.int64) for name in ("parent", "move", "ending")],
        *[(name, np.float64) for name in ("reward", "toll")],
        ("generator", np.uint64),  # the board's, after that step
        # The steps since the root, and those of them that drew on chance.
        *[(name, np.int64) for name in ("depth", "chances")],
        # Of its best line, from here on: the next node, whether it loses, and its two sums.
        *[(name, np.int64) for name in ("best", "loses")],
        *[(name, np.float64) for name in ("value", "tolls")],
    ]
)


class Tree(NamedTuple):
    nodes: np.ndarray
    #: By node and move: a node, UNTRIED or BARRED.
    children: np.ndarray
    #: By node and move: the policy's output, less the largest of those that are not barred.
    priors: np.ndarray
    #: By node: its packed board, kept only where there is a choice of moves.
    records: np.ndarray

    @classmethod
    def of(cls, size: int, moves: int, record_bytes: int) -> "Tree":
        return cls(
            np.zeros(size, NODE),
            np.zeros((size, moves), np.int64),
            np.zeros((size, moves), np.float32),
            np.empty((size, record_bytes), np.uint8),
        )


@inlined
def sums_of(node: np.record, discount: float) -> tuple[float, float]:
    """The return and the tolls of the best line through a node, as seen from its parent."""
    return node.reward + discount * node.value, node.toll + discount * node.tolls


@compiled
def back_up(tree: Tree, leaf: int, discount: float) -> None:
    """Give each node above a new leaf its best line. Of equal lines, the older one stays."""
    nodes, child = tree.nodes, leaf
    nodes[leaf].loses = nodes[leaf].ending == LOST
    while child != ROOT:
        parent, new = nodes[nodes[child].parent], nodes[child]
        value, tolls = sums_of(new, discount)
        is_better = (new.loses, tolls - value) < (parent.loses, parent.tolls - parent.value)
        if parent.best != UNTRIED and not is_better:
            return
        parent.best, parent.loses, parent.value, parent.tolls = child, new.loses, value, tolls
        child = new.parent


@compiled
def descend(tree: Tree, node: int, rng: Rng, wanders: bool) -> int:
    """The leaf of a node's best line, or if it `wanders`, of a random line."""
    while tree.nodes[node].best != UNTRIED:
        other = tree.children[node, below(rng, tree.children.shape[1])] if wanders else UNTRIED
        node = other if other > UNTRIED else tree.nodes[node].best
    return node


@compiled
def draw_branch(
    tree: Tree, leaf: int, least_depth: int, odds: np.ndarray, rng: Rng
) -> tuple[int, int]:
    """A node on the line to `leaf` and an untried move there; or (ROOT, BARRED) if it has none.

    A line that loses is most often changed near its end, and any other near its start. Nodes
    above `least_depth` are left out, since a line from there would take too many steps.
    """
    nodes, node, total, fork, untried = tree.nodes, leaf, 0.0, ROOT, BARRED
    while nodes[node].depth > max(least_depth, 0):
        node = nodes[node].parent
        depth = nodes[node].depth
        distance = nodes[leaf].depth - depth if nodes[leaf].ending == LOST else depth + 1
        for move in range(len(odds)):
            if tree.children[node, move] == UNTRIED:
                weight = odds[move] / distance
                total += weight
                if uniform(rng) * total <= weight:
                    fork, untried = node, move
    return fork, untried
