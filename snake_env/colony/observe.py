"""The one observation: the 9x9 cells around a head, row by row from the top left."""

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from snake_env.colony.board import SIGHT, Board, Params, own_snake
from snake_env.compiler.jit import inlined
from snake_env.compiler.numba_internals import (
    BaseContext,
    Signature,
    TypingContext,
)

SIDE = 2 * SIGHT + 1
VIEW_SIZE = SIDE * SIDE
CENTRE = VIEW_SIZE // 2


@intrinsic
def _copy_row(
    typing_context: TypingContext,
    source: types.Type,
    at: types.Type,
    target: types.Type,
    to: types.Type,
) -> tuple | None:
    """Copy a row of a view in vector instructions. Numba would copy one number at a time."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        floats = ir.VectorType(ir.FloatType(), SIDE)

        def row(place: int) -> ir.Value:
            data = context.make_array(signature.args[place])(context, builder, args[place]).data
            return builder.bitcast(builder.gep(data, [args[place + 1]]), floats.as_pointer())

        builder.store(builder.load(row(0), align=4, typ=floats), row(2), align=4)
        return context.get_dummy_value()

    return types.none(source, types.intp, target, types.intp), emit


@inlined
def observe(params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int) -> None:
    corner, view = own_snake(params, board).head - SIGHT * params.stride - SIGHT, out[i]
    for row in range(SIDE):
        _copy_row(board.cells, corner + row * params.stride, view, row * SIDE)
