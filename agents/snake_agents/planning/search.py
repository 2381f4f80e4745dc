"""The compiled search: it grows a tree of whole rollouts in each of some futures."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from snake_agents.planning.simulator import GOING, LOST, Rules, Simulator
from snake_agents.planning.tree import (
    BARRED,
    ROOT,
    UNTRIED,
    Tree,
    back_up,
    descend,
    draw_branch,
    sums_of,
)
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.packed_boards import Parts, pack, unpack
from snake_env.engine.rng import Rng, below, scramble, uniform

#: The most steps of a line, and the most of them that may draw on chance.
MAX_DEPTH, MAX_CHANCES = 100, 10
NO_MOVE = -1
#: The chance that a random rollout repeats its last move, which takes it farther than dithering.
_REPEATS = 0.5
#: The chance that a line which has just lost is mended next, though it is not the best.
_MENDS = 0.5
#: The chance that the next branch is from the best line of a random first move.
_EXPLORES = 0.1
#: The chance that it goes on in the future of its last move. With a new future for every move it
#: would dither between plans, and with one for all moves it would trust to luck.
_KEEPS_FUTURE = 0.75
#: A future is used up once this many lines in a row have had no untried move.
_MOST_MISSES = 30
#: A move is barren if it has never been rewarded, though most moves have been this often.
_OFTEN = 20
#: A barren move's odds of being drawn, and its toll as a part of the usual reward.
_BARREN_ODDS, _BARREN_TOLL = 0.03, 0.5
#: With lines this long, a logit less than the policy's best costs the usual reward. A deeper
#: search knows better than the policy, so the toll falls with the square of the depth.
_TOLL_DEPTH = 10

#: What a thread counts: the nodes of its tree, the steps left to it, and its longest line.
COUNTERS = np.dtype([("size", "i8"), ("left", "i8"), ("deepest", "i8"), ("usual_reward", "f8")])
#: What a search has found for one move, summed over its futures. `generator` is that of its first
#: future, after the move.
TALLY = np.dtype(
    [*[(name, "f8") for name in ("futures", "losses", "returns", "tolls")], ("generator", "u8")]
)


class Settings(NamedTuple):
    simulations: int
    depth: int
    discount: float


class Players(NamedTuple):
    """A row for each player that has a move to make."""

    boards: np.ndarray
    slots: np.ndarray
    generators: np.ndarray
    #: The next move of the line that it chose last time, or NO_MOVE.
    planned: np.ndarray
    #: The generator of the future in which it found that line, or 0.
    futures: np.ndarray
    #: By first move, the later moves of its best line, and then NO_MOVE.
    plans: np.ndarray
    #: By move, how often it has been rewarded in this episode's rollouts; and all those rewards.
    rewarded: np.ndarray
    gains: np.ndarray
    tallies: np.ndarray
    #: The steps simulated, and the positions shown to the policy.
    steps: np.ndarray
    passes: np.ndarray


class Workspace(NamedTuple):
    """All that one thread writes while it searches."""

    simulator: Simulator
    tree: Tree
    #: The arrays of the policy's `advise`, if there is one.
    advisor: Any
    counters: np.ndarray
    mask: np.ndarray
    #: By move, its odds of being drawn: 1, unless it is barren.
    odds: np.ndarray


@inlined
def _weigh_moves(work: Workspace, rewarded: np.ndarray, gains: float) -> None:
    """Find the barren moves. A line is too short to show the harm of one, such as a split."""
    fruitful = 0
    for count in rewarded:
        fruitful += count >= _OFTEN
    for move in range(len(rewarded)):
        is_barren = rewarded[move] == 0 and 2 * fruitful > len(rewarded)
        work.odds[move] = _BARREN_ODDS if is_barren else 1.0
    work.counters[0].usual_reward = gains / max(rewarded.sum(), 1)


@inlined
def _toll(work: Workspace, node: int, move: int, depth: int) -> float:
    for_leaving_policy = -work.tree.priors[node, move] * (_TOLL_DEPTH / depth) ** 2
    for_barren_move = _BARREN_TOLL * (work.odds[move] < 1)
    return work.counters[0].usual_reward * (for_leaving_policy + for_barren_move)


@compiled
def _random_move(work: Workspace, node: int, rng: Rng) -> int:
    children, move, total = work.tree.children[node], work.tree.nodes[node].move, 0.0
    if children[move] != UNTRIED or uniform(rng) >= _REPEATS:
        for other in range(len(children)):
            if children[other] == UNTRIED:
                total += work.odds[other]
                move = other if uniform(rng) * total <= work.odds[other] else move
    return move


@compiled
def _policy_move(work: Workspace, node: int, rng: Rng) -> int:
    """The untried move that the policy likes best, or NO_MOVE if all have been tried."""
    children, priors, best = work.tree.children[node], work.tree.priors[node], NO_MOVE
    for move in range(len(children)):
        if children[move] == UNTRIED and (best == NO_MOVE or priors[move] > priors[best]):
            best = move
    return best


@compiled
def _draw_leaf(tree: Tree, last: int, wanders: bool, rng: Rng) -> int:
    """The end of the line to branch from next. `last` is that of the newest line."""
    if not wanders and tree.nodes[last].ending == LOST and uniform(rng) < _MENDS:
        return last
    first = tree.children[ROOT, below(rng, tree.children.shape[1])]
    explores = first > UNTRIED and uniform(rng) < _EXPLORES
    return descend(tree, first if explores else ROOT, rng, wanders)


@compiled
def _note_future(tree: Tree, plans: np.ndarray, tallies: np.ndarray, discount: float) -> None:
    for move in range(len(plans)):
        node = tree.children[ROOT, move]
        if node > UNTRIED:
            if not tallies[move].futures:
                tallies[move].generator = tree.nodes[node].generator
            tallies[move].futures += 1
            tallies[move].losses += tree.nodes[node].loses
            value, tolls = sums_of(tree.nodes[node], discount)
            tallies[move].returns += value
            tallies[move].tolls += tolls
            for step in range(plans.shape[1]):
                node = tree.nodes[node].best if node else node
                plans[move, step] = tree.nodes[node].move if node else NO_MOVE


def search_kernel(rules: Rules, advise: Callable | None) -> Callable:
    """The kernel that searches for a range of players.

    `advise(params, work, node, row, has_choice, is_last)` is called on the board of each new
    node. It may set that node's priors and value, and returns whether it asked the policy.
    """
    seat, play, find_moves, is_playing = rules
    next_move = _policy_move if advise else _random_move
    ask = advise or _ask_nobody

    @compiled
    def open_node(
        params: tuple, work: Workspace, players: Players, row: int, node: int, is_last: bool
    ) -> None:
        tree, choices = work.tree, 0
        find_moves(params, work.simulator, work.mask)
        for move in range(len(work.mask)):
            tree.children[node, move] = UNTRIED if work.mask[move] else BARRED
            choices += work.mask[move]
        has_choice = choices > 1 and not is_last
        players.passes[row] += ask(params, work, node, row, has_choice, is_last)
        priors, top = tree.priors[node], -np.inf
        for move in range(len(priors)):
            top = max(top, priors[move]) if work.mask[move] else top
        for move in range(len(priors)):
            priors[move] = priors[move] - top if has_choice else 0
        if has_choice:
            pack(work.simulator.parts, 0, tree.records[node])

    @compiled
    def grow_line(
        params: tuple,
        settings: Settings,
        work: Workspace,
        players: Players,
        row: int,
        node: int,
        move: int,
    ) -> int:
        """Play `move` at `node` and roll out. Returns the leaf, or ROOT if the steps ran out."""
        tree, counters, episode = work.tree, work.counters[0], work.simulator.episodes[0]
        plan, follows_plan = players.plans[row, move], node == ROOT
        branches, branch = tree.children[node], move
        unpack(tree.records[node], work.simulator.parts, 0)
        while counters.left:
            parent, new, before = tree.nodes[node], tree.nodes[counters.size], episode.rng
            new.reward, new.ending = play(params, work.simulator, move)
            new.parent, new.move, new.depth = node, move, parent.depth + 1
            new.generator, new.chances = episode.rng, parent.chances + (episode.rng != before)
            new.toll = _toll(work, node, move, settings.depth)
            new.best, new.value, new.tolls = UNTRIED, 0.0, 0.0
            tree.children[node, move] = counters.size
            node = counters.size
            counters.size += 1
            counters.left -= 1
            if new.reward > 0 and not follows_plan:
                players.rewarded[row, move] += 1
                players.gains[row] += new.reward
            is_far = new.depth >= settings.depth or new.chances >= MAX_CHANCES
            is_last = is_far or new.ending != GOING
            if new.ending == GOING:
                open_node(params, work, players, row, node, is_last)
            if is_last:
                counters.deepest = max(counters.deepest, new.depth)
                back_up(tree, node, settings.discount)
                return node
            move = plan[new.depth - 1]
            follows_plan = follows_plan and move != NO_MOVE and tree.children[node, move] == UNTRIED
            if not follows_plan:
                move = next_move(work, node, players.generators[row])
        branches[branch] = UNTRIED  # a line that was cut short has no value
        return ROOT

    @compiled
    def search_future(
        params: tuple, settings: Settings, work: Workspace, players: Players, row: int
    ) -> bool:
        """Search one future of the root's board. False if the steps ran out too soon for that."""
        tree, counters, rng = work.tree, work.counters[0], players.generators[row]
        unpack(tree.records[ROOT], work.simulator.parts, 0)
        goes_on = uniform(rng) < _KEEPS_FUTURE and players.futures[row] != 0
        work.simulator.episodes[0].rng = players.futures[row] if goes_on else scramble(~rng.rng)
        players.futures[row] = 0
        tree.nodes[ROOT].best, counters.size, counters.deepest = UNTRIED, 1, 0
        open_node(params, work, players, row, ROOT, False)
        pack(work.simulator.parts, 0, tree.records[ROOT])
        is_first, last, move = counters.left == settings.simulations, ROOT, players.planned[row]
        if move == NO_MOVE or tree.children[ROOT, move] == BARRED:
            move = _policy_move(work, ROOT, rng)
        while move != NO_MOVE:
            last = grow_line(params, settings, work, players, row, ROOT, move)
            if last == ROOT:
                return False
            # Each first move gets a line, unless that would take over half of a small budget.
            if is_first and counters.size + settings.depth > counters.left:
                break
            move = _policy_move(work, ROOT, rng)
        misses = 0
        while counters.left and misses < _MOST_MISSES:
            # Short lines get only a share of the budget, so that other futures get the rest.
            share = settings.simulations * counters.deepest // settings.depth
            if counters.size > share and counters.left >= share:
                break
            leaf = _draw_leaf(tree, last, misses > 0, rng)
            least_depth = counters.deepest - counters.left
            node, move = draw_branch(tree, leaf, least_depth, work.odds, rng)
            misses = misses + 1 if move == BARRED else 0
            if move != BARRED:
                last = grow_line(params, settings, work, players, row, node, move)
        return True

    def search_rows(
        game_params: tuple,
        settings: Settings,
        boards: Parts,
        players: Players,
        work: Workspace,
        start: int,
        stop: int,
    ) -> None:
        tree, counters = work.tree, work.counters[0]
        for row in range(start, stop):
            params, counters.left = seat(game_params, players.slots[row]), settings.simulations
            pack(boards, players.boards[row], tree.records[ROOT])
            unpack(tree.records[ROOT], work.simulator.parts, 0)
            if not is_playing(params, work.simulator):
                continue
            _weigh_moves(work, players.rewarded[row], players.gains[row])
            while counters.left and search_future(params, settings, work, players, row):
                _note_future(tree, players.plans[row], players.tallies[row], settings.discount)
            players.steps[row] += settings.simulations - counters.left

    return search_rows


@inlined
def _ask_nobody(
    params: tuple, work: Workspace, node: int, row: int, has_choice: bool, wants_value: bool
) -> bool:
    return False
