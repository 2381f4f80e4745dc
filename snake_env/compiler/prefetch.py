"""Asks for memory ahead of its use. A large batch does not fit in the processor's cache."""

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from snake_env.compiler.jit import inlined
from snake_env.compiler.numba_internals import BaseContext, Signature, TypingContext, cgutils

_LINE_BYTES = 64
# The processor follows a longer row by itself.
_MOST_BYTES = 2048


@intrinsic
def _fetch(typing_context: TypingContext, array: types.Type, byte: types.Type) -> tuple | None:
    """For kernels: start to load this byte of the array. Nothing is read, so any is safe."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [args[1]])
        # To be written, in the nearest cache, as data.
        hints = [cgutils.int32_t(hint) for hint in (1, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in (address, *hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])
        return context.get_dummy_value()

    return types.none(array, types.intp), emit


@inlined
def prefetch(array: np.ndarray, index: int) -> None:
    _fetch(array, index * array.itemsize)


@inlined
def prefetch_row(array: np.ndarray, row: int | np.intp) -> None:
    size = array.strides[0]
    for byte in range(0, min(size, _MOST_BYTES), _LINE_BYTES):
        _fetch(array, row * size + byte)
