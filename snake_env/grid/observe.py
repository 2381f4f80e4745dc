"""The observations in the snake's own frame: `ego`, `local` and `tabular`."""

import numpy as np
from numpy import float32, int32, int64, uintp

from snake_env.compiler.jit import inlined
from snake_env.grid.board import (
    FOOD,
    NEVER,
    Board,
    Params,
    content,
    in_frame_of,
    neighbour,
    position,
    way_to_food,
)
from snake_env.grid.rules import is_blocked

REACH = 3
WINDOW = 2 * REACH + 1
FOOD_AT = WINDOW * WINDOW
STATUS_AT = FOOD_AT + 4
HEADING_AT = STATUS_AT + 6
TABULAR_STATES = 8 * 9


@inlined
def ego_size(params: Params) -> int:
    # Absolute actions mean nothing to one who sees only in its own frame, without its heading.
    return HEADING_AT + (4 if params.absolute else 0)


@inlined
def observe_ego(params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int) -> None:
    state, vector = board.state, out[i]
    row, column = position(board, state.head)
    gather_window(params, board, row, column, REACH, vector)

    down, right = way_to_food(params, board, state.head)
    if params.show_food_every > 1 and uintp(state.hunger) % uintp(params.show_food_every):
        down = right = 0
    ahead, aside = in_frame_of(state.heading, down, right)
    per_cell = float32(1) / float32(max(state.height, state.width))
    vector[FOOD_AT] = float32(ahead) * per_cell
    vector[FOOD_AT + 1] = float32(aside) * per_cell
    vector[FOOD_AT + 2] = sign(ahead)
    vector[FOOD_AT + 3] = sign(aside)

    # Of the ways to two opposite corners, one points ahead and one to the right.
    near_ahead, near_right = in_frame_of(state.heading, -row, -column)
    far_ahead, far_right = in_frame_of(
        state.heading, state.height - 1 - row, state.width - 1 - column
    )
    edge_ahead, edge_right = max(near_ahead, far_ahead), max(near_right, far_right)
    vector[STATUS_AT] = float32(state.length) / float32(state.room)
    vector[STATUS_AT + 1] = hunger_share(board)
    vector[STATUS_AT + 2] = float32(edge_ahead) * per_cell
    vector[STATUS_AT + 3] = float32(edge_right) * per_cell
    vector[STATUS_AT + 4] = edge_ahead & 1
    vector[STATUS_AT + 5] = edge_right & 1
    if params.absolute:
        for heading in range(4):
            vector[HEADING_AT + heading] = heading == state.heading
    show_obstacles(board, WINDOW * WINDOW, vector)  # last, once the window has reached memory


@inlined
def local_size(params: Params) -> int:
    return 2 * (2 * params.sight + 1) ** 2 + (4 if params.absolute else 0)


@inlined
def observe_local(
    params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int
) -> None:
    vector, cells = out[i], (2 * params.sight + 1) * (2 * params.sight + 1)
    row, column = position(board, board.state.head)
    gather_window(params, board, row, column, params.sight, vector)
    contents = vector.view(int32)
    for place in range(cells):
        vector[uintp(cells + place)] = contents[uintp(place)] == FOOD
    show_obstacles(board, cells, vector)
    if params.absolute:
        for heading in range(4):
            vector[2 * cells + heading] = heading == board.state.heading


@inlined
def gather_window(
    params: Params, board: Board, row: int, column: int, reach: int, vector: np.ndarray
) -> None:
    """What the cells round the head hold, far row first, left to right as the snake sees them."""
    if params.wrap:  # a copy of the window's code for each case, with no test inside
        _gather(board, row, column, reach, True, vector.view(int32))
    else:
        _gather(board, row, column, reach, False, vector.view(int32))


@inlined
def _gather(board: Board, row: int, column: int, reach: int, wrap: bool, ticks: np.ndarray) -> None:
    state, window = board.state, 2 * reach + 1
    rows, columns = (row, state.height, state.stride), (column, state.width, 1)
    along, across = (columns, rows) if state.heading & 1 else (rows, columns)
    rightward = 1 - (state.heading & 2)
    forward = rightward if state.heading & 1 else -rightward
    for far in range(window):
        start = line(along, (reach - far) * forward, reach, wrap)
        for lane in range(window):
            cell = start + line(across, (lane - reach) * rightward, reach, wrap)
            ticks[uintp(far * window + lane)] = content(board, cell)


@inlined
def show_obstacles(board: Board, cells: int, vector: np.ndarray) -> None:
    """Gathering the window first leaves this plain loop, which runs four cells at a time."""
    state, ticks = board.state, vector.view(int32)
    tail_tick = int32(state.clock - state.length + 1)
    per_step = float32(0.5) / float32(state.length)
    for place in range(cells):
        wait = float32(int32(ticks[uintp(place)] - tail_tick))
        blocked = min(float32(0.5) + wait * per_step, float32(1))
        vector[uintp(place)] = blocked if wait > 0 else float32(0)


@inlined
def line(axis: tuple[int, int, int], steps: int, reach: int, wrap: bool) -> int:
    """What the row or column `steps` from the head adds to a cell. Off the board, the border's."""
    start, side, scale = axis
    place = start + steps
    if wrap:
        place = int(int64(uintp(place + reach * side) % uintp(side)))
    return (min(max(place, -1), side) + 1) * scale


@inlined
def sign(value: int) -> int:
    return int(value > 0) - int(value < 0)


@inlined
def hunger_share(board: Board) -> float32:
    if board.state.patience == NEVER:
        return float32(0)
    return float32(board.state.hunger) / float32(board.state.patience)


@inlined
def observe_tabular(
    params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int
) -> None:
    head, heading = board.state.head, board.state.heading
    down, right = way_to_food(params, board, head)
    ahead, aside = in_frame_of(heading, down, right)
    index = 8 * (3 * (sign(ahead) + 1) + sign(aside) + 1)
    index += 1 * is_blocked(board, neighbour(params, board, head, heading))
    index += 2 * is_blocked(board, neighbour(params, board, head, (heading + 3) & 3))
    index += 4 * is_blocked(board, neighbour(params, board, head, (heading + 1) & 3))
    out[i] = index + (TABULAR_STATES * heading if params.absolute else 0)
