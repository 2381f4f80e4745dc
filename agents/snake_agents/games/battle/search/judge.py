"""How good a position is for the searcher."""

import numpy as np
from numpy import uintp

from snake_agents.games.battle.search.features import Traits, features_of, view_of
from snake_agents.games.battle.search.network import NO_NETWORKS, log_odds, network_for
from snake_agents.games.battle.search.tree import Judgement, Tree
from snake_env.battle.board import Params
from snake_env.compiler.jit import inlined

#: A win is worth this, less the turns until it. No judgement comes near `DECIDED`, or `DRAW`.
WIN, DECIDED = 1000.0, 900.0
#: Below any game that goes on, since a rival that cannot see the move seldom forces a draw.
DRAW = -500.0

FLOOD = Judgement(
    NO_NETWORKS,
    Traits(land=1.0, hazard_land=-1.0, room=3.0, lead=0.5, near_food=1.0, health=0.5, hunger=-3.0),
    DRAW,
)
#: How `minimax` judges in `constrictor`. All snakes are equally long and there is no food, so
#: little but land counts, and to shun every draw gives up the board.
CONSTRICTOR = Judgement(NO_NETWORKS, Traits(land=10.0, room=10.0, snakes=3.0), draw=-0.5)


def learnt(networks: np.ndarray) -> Judgement:
    """How `minimax` judges under all other rules: with these value networks."""
    # To a network, sure food is as good as eaten. With no appetite it would put off every meal.
    return Judgement(networks, Traits(), DRAW, appetite=0.15, wary_rivals=True)


@inlined
def judge(params: Params, tree: Tree, ply: int) -> float:
    """The log-odds of a win, by a network; or with none, a weighted sum of the traits."""
    view = view_of(params, tree, ply)
    mine, theirs = view.my_traits, view.their_traits
    if not tree.plies[uintp(ply)].rivals:  # alone, it lasts longest if it eats only when it must
        return 20 * mine.room + 2 * mine.land - 3 * mine.hunger - mine.lead
    if len(tree.networks):
        network = tree.networks[uintp(network_for(params, tree, ply))]
        return log_odds(network, features_of(params, tree, ply, view))
    value = 0.0
    for place in range(len(mine)):
        value += tree.weights[place] * (mine[place] - theirs[place])
    return value
