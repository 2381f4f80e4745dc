"""Alpha-beta search, about one turn deeper each time.

All snakes move at once, but the search assumes the worst: that the rivals see the searcher's move
before they reply. Its stack is the tree's plies, so it can stop at any position and go on later.
"""

import math

from numpy import uintp

from snake_agents.games.battle.search.choices import (
    key_after,
    list_replies,
    lowest,
    most_promising,
    open_moves,
    remember,
    set_moves,
    size,
)
from snake_agents.games.battle.search.judge import DECIDED, WIN, judge
from snake_agents.games.battle.search.territory import MINE, THEIRS
from snake_agents.games.battle.search.tree import ME, Tree, plant
from snake_agents.games.battle.search.turn import begin_turn, finish_turn
from snake_env.battle.board import Board, Params, own_snake
from snake_env.battle.steer import action_toward
from snake_env.compiler.jit import inlined

#: In a lost position, the first turns in which the rivals are taken to guess.
_GUESSED_TURNS = 3
_EFFORT_OF_A_DEPTH = 6
#: Among several rivals, each reply after the first gets this much less, unless it looks strong.
_REDUCTION = 10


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
    if now.repeats:
        now.is_reduced = now.repeats = False
    else:
        _choose(tree, ply)
    effort = now.effort - _REDUCTION * now.is_reduced
    set_moves(tree, ply)
    finish_turn(params, tree, ply)
    state.nodes += 1
    grown = tree.snakes[uintp(ply + 1), ME].length - tree.snakes[uintp(ply), ME].length
    then.meals = now.meals + grown * 4 / (4 + ply)
    if not tree.snakes[uintp(ply + 1), ME].health:
        value = state.draw if now.rivals and not then.rivals else ply - WIN
    elif now.rivals and not then.rivals:
        value = WIN - ply
    elif effort <= 0 or ply + 1 == state.most_turns:
        value = judge(params, tree, ply + 1) + state.appetite * then.meals
        state.is_open |= ply + 1 < state.most_turns
        if state.is_lost and _is_walled_in(params, tree, ply + 1):  # no gamble, but a sure loss
            value = ply + 1 - WIN
    else:
        then.key, then.effort = key_after(key_after(now.key, now.move), now.reply), effort
        then.alpha, then.beta = max(now.alpha, now.best), min(now.beta, now.worst)
        if state.is_lost and ply < _GUESSED_TURNS:
            then.alpha, then.beta = -math.inf, math.inf
        state.ply, state.is_entering = ply + 1, True
        return
    _back_up(tree, value)


@inlined
def _choose(tree: Tree, ply: int) -> None:
    """Take the ply's next reply, or with none left, its next move and the first reply to that."""
    state, now = tree.state[0], tree.plies[uintp(ply)]
    if not now.replies:
        now.move = most_promising(tree, ply, MINE, now.key, now.moves)
        now.moves ^= 1 << now.move
        now.replies, now.worst = now.all_replies, math.inf
    now.reply = most_promising(tree, ply, THEIRS, key_after(now.key, now.move), now.replies)
    now.replies ^= 1 << now.reply
    goes_on = now.effort > 0 and ply + 1 < state.most_turns
    now.is_reduced = goes_on and now.rivals > 1 and now.worst < math.inf and not state.is_lost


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
    now.replies, now.repeats, now.best, state.is_entering = 0, False, -math.inf, False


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
        elif now.is_reduced and -DECIDED < value < min(now.worst, now.beta):
            now.repeats = True
            return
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
