"""The few primitives that kernels need and Numba lacks."""

import operator
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from snake_env.compiler.code_graph import native
from snake_env.compiler.jit import compiled_with
from snake_env.compiler.numba_internals import BaseContext, Signature, TypingContext

Arrays = TypeVar("Arrays", bound=tuple)


@native
def pick(arrays: Arrays, index: int | np.integer) -> Arrays:
    """Index every array of a named tuple: one board out of a batch. Kernels can call it too."""
    return type(arrays)(*(array[index] for array in arrays))


# Not an overload: a compiled function that returns a record in a tuple returns a copy of it.
@type_callable(pick)
def _type_pick(context: TypingContext) -> Callable:
    def typer(arrays: types.BaseNamedTuple, index: types.Integer) -> types.Type:
        rows = [
            array.dtype if array.ndim == 1 else array.copy(ndim=array.ndim - 1) for array in arrays
        ]
        return types.BaseTuple.from_types(rows, arrays.instance_class)

    return typer


@lower_builtin(pick, types.BaseTuple, types.Integer)
def _lower_pick(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
) -> ir.Value:
    index = context.cast(builder, args[1], signature.args[1], types.uintp)
    rows = [
        context.get_function(operator.getitem, row(array, types.uintp))(
            builder, (builder.extract_value(args[0], place), index)
        )
        for place, (row, array) in enumerate(
            zip(signature.return_type, signature.args[0], strict=True)
        )
    ]
    return context.make_tuple(builder, signature.return_type, rows)


@intrinsic
def put(
    typing_context: TypingContext, arrays: types.Type, index: types.Type, values: types.Type
) -> tuple | None:
    """For kernels, the reverse of `pick`: one entry of each array, from a tuple of numbers."""
    if len(arrays) != len(values):
        return None

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        for place, (array, kind) in enumerate(zip(arrays, values, strict=True)):
            value = context.cast(builder, builder.extract_value(args[2], place), kind, array.dtype)
            setitem = context.get_function(operator.setitem, types.none(array, index, array.dtype))
            setitem(builder, (builder.extract_value(args[0], place), args[1], value))
        return context.get_dummy_value()

    return types.none(arrays, index, values), emit


@intrinsic
def with_player(
    typing_context: TypingContext, params: types.Type, player: types.Type
) -> tuple | None:
    """For kernels: `params._replace(player=player)`."""
    place = params.fields.index("player")
    return params(params, types.int64), lambda _, builder, __, args: builder.insert_value(
        *args, place
    )


@intrinsic
def popcount(typing_context: TypingContext, word: types.Type) -> tuple | None:
    """The number of set bits in a uint64."""
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


@compiled_with(fastmath=("reassoc", "contract"))
def dot(one: np.ndarray, other: np.ndarray) -> float | np.float32:
    """The dot product over `len(one)`. It may add in any order, so it uses vector instructions."""
    total = np.float32(0)
    for place in range(len(one)):
        total += one[place] * other[place]
    return total
