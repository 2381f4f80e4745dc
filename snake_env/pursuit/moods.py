"""How each entity picks its mood, and so its behaviour, for the next tick."""

from snake_env.engine.chase import Targets
from snake_env.engine.jit import inlined
from snake_env.engine.rng import Rng, below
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
    nearest,
)
from snake_env.pursuit.opponent import RIVAL, pick_mouse

_MEAN_WHIM = 2 * TICKS_A_SECOND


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
    tank.target = pick_mouse(params, board, seat, RIVAL, board.chases[seat], targets, is_new)
    if tank.target < 0:
        tank.mood = SEARCHING
        tank.target = nearest(board, seat, len(params.built_in), len(board.entities))[1]


@inlined
def pick_mouse_mood(params: Params, board: Board, rng: Rng, index: int) -> None:
    mouse, tanks = board.entities[index], len(params.built_in)
    squared, tank = nearest(board, index, 0, tanks)
    if squared < FLEE_WITHIN**2 or (mouse.mood == SCARED and squared <= CALM_BEYOND**2):
        mouse.mood = SCARED
    elif mouse.mood == SCARED:
        mouse.mood = CALM
    elif params.crowd and params.mice > 1 and below(rng, _MEAN_WHIM) == 0:
        mouse.mood = CALM if mouse.mood != CALM else SOCIAL if below(rng, 2) else SHY
        mouse.target = nearest(board, index, tanks, len(board.entities))[1]
    if mouse.mood <= SCARED:
        mouse.target = tank
