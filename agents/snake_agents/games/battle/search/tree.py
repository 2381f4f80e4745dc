"""What a search works in: the line of play that it is following, one ply for each turn of it."""

import math
from typing import NamedTuple

import numpy as np
from numpy import uintp

from snake_agents.games.battle.search.cell_sets import add, as_words
from snake_env.battle.board import FULL_HEALTH, OFF, Board, Params, segment, span
from snake_env.battle.config import MAX_SIDE
from snake_env.compiler.jit import inlined

MAX_DEPTH = 60
#: No cell counts as more turns away than this.
FAR = 25
#: The searcher's own place among the snakes.
ME = 0
#: Each width of set is compiled apart, so there is one only for each of these square boards.
SIDES = (11, 19, MAX_SIDE)

STATE = np.dtype(
    [
        # The limits: in nodes, in turns, and in time. resumes: whether it goes on with a search
        *[(name, np.int64) for name in ("budget", "most_turns", "resumes")],
        ("seconds", np.float64),
        # As in `Judgement`.
        *[(name, np.float64) for name in ("draw", "appetite")],
        ("wary_rivals", np.int64),
        # snakes: those alive at the root; moves: the searcher's there
        *[(name, np.int64) for name in ("snakes", "moves", "nodes", "depth", "ply")],
        # is_entering: the ply is new; is_open: a greater depth would see more
        *[(name, np.int64) for name in ("is_entering", "is_open", "is_lost", "is_done")],
        # The root's turn in the game, and the middle of its safe cells, doubled to keep it whole.
        *[(name, np.int64) for name in ("turn", "middle_x", "middle_y")],
        # What the last whole depth found.
        ("choice", np.int64),
        ("value", np.float64),
    ]
)
PLY = np.dtype(
    [
        # key: a hash of the line of play; effort: what is left to spend on the turns after this
        *[(name, np.int64) for name in ("rivals", "key", "effort")],
        # For each side: the choices still to try, the one being tried, and the best so far.
        *[(name, np.int64) for name in ("moves", "move", "best_move")],
        *[(name, np.int64) for name in ("replies", "reply", "best_reply", "all_replies")],
        # is_reduced: the reply gets less effort; repeats: it is to be tried again, in full
        *[(name, np.int64) for name in ("is_reduced", "repeats")],
        # best: over the moves tried; worst: over the replies tried to this move
        *[(name, np.float64) for name in ("alpha", "beta", "best", "worst")],
        # The searcher's meals on the way here. A later one counts for less.
        ("meals", np.float64),
    ]
)
SNAKE = np.dtype(
    [
        # tail: where its trail has its last cell; stacked: the further copies of that cell
        *[(name, np.int16) for name in ("head", "tail", "stacked", "length")],
        # health: 0 once it is out; move: its next direction; usual: that which it takes by default
        *[(name, np.int16) for name in ("health", "move", "usual")],
    ]
)


class Tree(NamedTuple):
    #: One record: the settings, the progress, and the sets of cells that no turn changes.
    state: np.ndarray
    plies: np.ndarray
    #: By ply, the snakes that were alive at the root.
    snakes: np.ndarray
    #: By snake, the cells that it has been on, oldest first.
    trails: np.ndarray
    #: By cell: the health that a head loses there, and the set of that cell alone.
    cells: np.ndarray
    #: By a hash of a line of play, the choice that was best after it one depth ago, plus one.
    hints: np.ndarray
    #: By side, cell and direction, how often that move has been the best.
    merits: np.ndarray
    #: These two are as in `Judgement`. The defaults let a run's pickle of an older agent open.
    weights: np.ndarray
    networks: np.ndarray = np.zeros(0)
    #: By turn and side, the land that the last flood fill had reached.
    reach: np.ndarray = np.zeros(0)


class Judgement(NamedTuple):
    """How a searcher values positions, and what it expects of its rivals."""

    #: The value networks. With none, a position's value is a sum of its traits, by these weights.
    networks: np.ndarray
    weights: tuple[float, ...]
    #: The value of a draw.
    draw: float
    #: What a meal on the next turn adds to a line's value. Later ones add less.
    appetite: float = 0.0
    #: Whether the rivals' usual moves keep out of danger.
    wary_rivals: bool = False


def new_tree(params: Params, judgement: Judgement, hints: int) -> Tree:
    area, seats = params.height * params.width, len(params.built_in)
    widths = [math.ceil(side**2 / 64) for side in SIDES]
    words = next(width for width in widths if area <= 64 * width)

    def records(count: int, sets: tuple[str, ...], numbers: np.dtype) -> np.ndarray:
        return np.zeros(count, [*[(name, np.uint64, (words,)) for name in sets], *numbers.descr])

    # field: every cell; rim: those by a wall; deadly: the hazards that no snake lives through
    state = records(1, ("field", "left_side", "right_side", "rim", "hazards", "deadly"), STATE)
    plies = records(MAX_DEPTH + 1, ("bodies", "food"), PLY)
    cells = records(area, ("alone",), np.dtype([("damage", np.int64)]))
    cells["alone"] = as_words(np.eye(area, dtype=np.bool_), words)
    x = np.arange(area) % params.width
    state["draw"], state["appetite"] = judgement.draw, judgement.appetite
    state["wary_rivals"] = judgement.wary_rivals
    state["field"] = as_words(x >= 0, words)
    state["left_side"] = as_words(x == 0, words)
    state["right_side"] = as_words(x == params.width - 1, words)
    state["rim"] = as_words(params.links[:, :4].min(axis=1) == OFF, words)
    return Tree(
        state,
        plies,
        np.zeros((MAX_DEPTH + 1, seats), SNAKE),
        np.zeros((seats, area + MAX_DEPTH), np.int16),
        cells,
        np.zeros(1 << hints.bit_length(), np.uint8),
        np.zeros((2, area, 4), np.int32),
        np.array(judgement.weights, np.float64),
        judgement.networks,
        np.zeros((FAR + 1, 2), [("cells", np.uint64, (words,))]),
    )


@inlined
def plant(params: Params, board: Board, tree: Tree) -> None:
    """Make the board the root. The player's snake must be alive."""
    state, root = tree.state[0], tree.plies[0]
    for word in range(len(root.food)):
        root.bodies[word] = root.food[word] = state.hazards[word] = state.deadly[word] = 0
    for place in range(board.state.food):
        add(root.food, board.foods[place])
    for cell in range(len(tree.cells)):
        tree.cells[cell].damage = damage = board.hazards[cell] * params.hazard_damage
        if damage > 0:
            add(state.hazards, cell)
        if damage >= FULL_HEALTH - 1:
            add(state.deadly, cell)
    state.turn = board.state.turn
    state.middle_x = board.state.left + board.state.right
    state.middle_y = board.state.bottom + board.state.top
    state.snakes, seats = 0, len(board.snakes)
    for later in range(seats):
        seat = (params.player + later) % seats
        given, snake = board.snakes[seat], tree.snakes[0, state.snakes]
        if given.alive:
            snake.head, snake.tail, snake.stacked = given.head, 0, given.stacked
            snake.length, snake.health = given.length, given.health
            for place in range(span(given)):
                cell = segment(board, seat, span(given) - 1 - place)
                tree.trails[uintp(state.snakes), place] = cell
                add(root.bodies, cell)
            state.snakes += 1
    root.rivals = state.snakes - 1
