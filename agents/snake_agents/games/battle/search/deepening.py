"""Alpha-beta search, about one turn deeper each time.

All snakes move at once, but the search assumes the worst: that the rivals see the searcher's move
before they reply. Its stack is the tree's plies, so it can stop at any position and go on later.
"""

import math

from numpy import uintp

from snake_agents.games.battle.search.choices import (
    MINE,
    THEIRS,
    key_after,
    list_replies,
    lowest,
    most_promising,
    open_moves,
    remember,
    set_moves,
    size,
)
from snake_agents.games.battle.search.judge import judge
from snake_agents.games.battle.search.tree import ME, Tree, plant
from snake_agents.games.battle.search.turn import begin_turn, finish_turn
from snake_env.battle.board import Board, Params, own_snake
from snake_env.battle.steer import action_toward
from snake_env.compiler.jit import inlined

#: A win is worth this, less the turns until it. No judgement comes near `DECIDED`, or `DRAW`.
WIN, DECIDED = 1000.0, 900.0
#: Below any game that goes on, since a rival that cannot see the move seldom forces a draw.
DRAW = -500.0
#: In a lost position, the first turns in which the rivals are taken to guess.
_GUESSED_TURNS = 3
_EFFORT_OF_A_DEPTH = 6


@inlined
def decide(params: Params, board: Board, memory: None, tree: Tree, is_new: bool) -> int:
    me, state = own_snake(params, board), tree.state[0]
    if not me.alive:
        return 0
    if not state.resumes:
        _start(params, board, tree)
    while not state.is_done and (state.nodes < state.budget or state.depth == 1):
        _visit(params, tree)
    return action_toward(params, me, _best_so_far(tree))


@inlined
def _start(params: Params, board: Board, tree: Tree) -> None:
    state, root, me = tree.state[0], tree.plies[0], own_snake(params, board)
    plant(params, board, tree)
    tree.hints.fill(0)
    tree.merits.fill(0)
    begin_turn(tree, 0)
    allowed = 15 if params.absolute else 15 ^ 1 << (me.heading ^ 2)
    state.moves = open_moves(params, root.bodies, me.head) & allowed or 1 << me.heading
    state.choice, state.is_done = lowest(state.moves), size(state.moves) == 1
    state.nodes = state.ply = state.is_lost = state.is_open = root.key = root.moves = 0
    state.depth, state.value, state.is_entering = 1, 0.0, True


@inlined
def _visit(params: Params, tree: Tree) -> None:
    """Play one turn, and then go down into the new position or back up with its value."""
    state = tree.state[0]
    ply = state.ply
    now, then = tree.plies[uintp(ply)], tree.plies[uintp(ply + 1)]
    if state.is_entering:
        _enter(params, tree, ply)
    if not now.replies:
        now.move = most_promising(tree, ply, MINE, now.key, now.moves)
        now.moves ^= 1 << now.move
        now.replies, now.worst = now.all_replies, math.inf
    key = key_after(now.key, now.move)
    now.reply = most_promising(tree, ply, THEIRS, key, now.replies)
    now.replies ^= 1 << now.reply
    set_moves(tree, ply)
    finish_turn(params, tree, ply)
    state.nodes += 1
    if not tree.snakes[uintp(ply + 1), ME].health:
        value = state.draw if now.rivals and not then.rivals else ply - WIN
    elif now.rivals and not then.rivals:
        value = WIN - ply
    elif now.effort <= 0 or ply + 1 == state.most_turns:
        value = judge(params, tree, ply + 1)
        state.is_open |= ply + 1 < state.most_turns
        if state.is_lost and _is_walled_in(params, tree, ply + 1):  # no gamble, but a sure loss
            value = ply + 1 - WIN
    else:
        then.key, then.effort = key_after(key, now.reply), now.effort
        then.alpha, then.beta = max(now.alpha, now.best), min(now.beta, now.worst)
        if state.is_lost and ply < _GUESSED_TURNS:
            then.alpha, then.beta = -math.inf, math.inf
        state.ply, state.is_entering = ply + 1, True
        return
    _back_up(tree, value)


@inlined
def _is_walled_in(params: Params, tree: Tree, ply: int) -> bool:
    """Whether the searcher has no move. It takes the tails out of the ply, so evaluate first."""
    begin_turn(tree, ply)
    return not open_moves(params, tree.plies[uintp(ply)].bodies, tree.snakes[uintp(ply), ME].head)


@inlined
def _enter(params: Params, tree: Tree, ply: int) -> None:
    state, now = tree.state[0], tree.plies[uintp(ply)]
    if ply:
        begin_turn(tree, ply)
        now.moves = open_moves(params, now.bodies, tree.snakes[uintp(ply), ME].head) or 1
    else:
        now.moves, now.alpha, now.beta = state.moves, -math.inf, math.inf
        now.effort = _EFFORT_OF_A_DEPTH * state.depth
    now.all_replies = list_replies(params, tree, ply, 1 + now.effort // _EFFORT_OF_A_DEPTH)
    # A turn with few choices costs little, so forced lines are followed further.
    now.effort -= 2 * (size(now.moves) + size(now.all_replies)) - 3
    now.replies, now.best, state.is_entering = 0, -math.inf, False


@inlined
def _back_up(tree: Tree, value: float) -> None:
    """Hand the value toward the root, as far as the first ply that has more to try."""
    state = tree.state[0]
    for ply in range(state.ply, -1, -1):
        state.ply, now = ply, tree.plies[uintp(ply)]
        if state.is_lost and ply < _GUESSED_TURNS:
            # Every move loses to some reply, but the rival must guess: take the mean over replies.
            now.worst = (0 if now.worst == math.inf else now.worst) + value / size(now.all_replies)
            now.best_reply = now.reply  # that of another position may name a rival who is out
        else:
            if value < now.worst:
                now.worst, now.best_reply = value, now.reply
            if now.worst <= max(now.alpha, now.best):
                now.replies = 0
        if now.replies:
            return
        remember(tree, ply, THEIRS, key_after(now.key, now.move), now.best_reply)
        if now.worst > now.best:
            now.best, now.best_move = now.worst, now.move
        if now.moves and now.best < now.beta:
            return
        if now.best > now.alpha:
            remember(tree, ply, MINE, now.key, now.best_move)
        value = now.best
    _deepen(tree)


@inlined
def _deepen(tree: Tree) -> None:
    state, root = tree.state[0], tree.plies[0]
    state.choice, state.is_entering = root.best_move, True
    if state.is_lost:
        state.is_done = True
        return
    state.value, state.is_lost = root.best, root.best < -DECIDED
    if not state.is_lost:
        state.is_done = root.best > DECIDED or not state.is_open
        state.depth += not state.is_done
        state.is_open = False


@inlined
def _best_so_far(tree: Tree) -> int:
    """The move to play. The last depth's best is tried first, so half a depth still counts."""
    state, root = tree.state[0], tree.plies[0]
    if (
        state.is_done
        or state.is_lost
        or root.best == -math.inf
        or (state.is_entering and not state.ply)
    ):
        return state.choice
    return root.move if root.best < -DECIDED and root.worst > root.best else root.best_move
