"""How each entity picks its mood, and so its behaviour, for the next tick."""

import numpy as np

from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import Rng, below
from snake_env.kit.chase import Targets
from snake_env.kit.spatial_index import NONE, nearest
from snake_env.pursuit.board import (
    CALM,
    CALM_BEYOND,
    FLEE_WITHIN,
    HUNTING,
    SCARED,
    SEARCHING,
    SHY,
    SOCIAL,
    TICKS_A_SECOND,
    Board,
    Params,
    mice_of,
    tanks_of,
)
from snake_env.pursuit.opponent import RIVAL, pick_mouse

_MEAN_WHIM = 2 * TICKS_A_SECOND


@inlined
def watch_tanks(params: Params, board: Board, mouse: np.record) -> None:
    mouse.to_tank, mouse.tank = nearest(tanks_of(params, board), mouse.x, mouse.y)


@inlined
def pick_moods(params: Params, board: Board, rng: Rng) -> None:
    for index in range(len(board.entities)):
        if index >= len(params.built_in):
            pick_mouse_mood(params, board, rng, index)
        elif params.built_in[index]:
            pick_tank_mood(params, board, index)


@inlined
def pick_tank_mood(params: Params, board: Board, seat: int) -> None:
    tank, work, is_new = board.entities[seat], board.work, board.state.steps == 0
    targets = Targets(work[0], work[1], work[2], work[3])
    tank.mood = HUNTING
    tank.target = pick_mouse(params, board, seat, RIVAL, board.chases[seat], targets, is_new)[0]
    if tank.target == NONE:
        tank.mood = SEARCHING
        tank.target = nearest_mouse(params, board, seat) if params.mice else seat


@inlined
def pick_mouse_mood(params: Params, board: Board, rng: Rng, index: int) -> None:
    mouse = board.entities[index]
    if mouse.to_tank < FLEE_WITHIN**2 or (mouse.mood == SCARED and mouse.to_tank <= CALM_BEYOND**2):
        mouse.mood = SCARED
    elif mouse.mood == SCARED:
        mouse.mood = CALM
    elif params.crowd and params.mice > 1 and below(rng, _MEAN_WHIM) == 0:
        mouse.mood = CALM if mouse.mood != CALM else SOCIAL if below(rng, 2) else SHY
        mouse.target = nearest_mouse(params, board, index)
    if mouse.mood <= SCARED:
        mouse.target = mouse.tank


@compiled
def nearest_mouse(params: Params, board: Board, index: int) -> int:
    """The mouse nearest to this entity, other than itself."""
    entity = board.entities[index]
    return nearest(mice_of(params, board), entity.x, entity.y, index)[1]
