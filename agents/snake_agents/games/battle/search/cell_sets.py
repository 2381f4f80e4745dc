"""Sets of cells as wide integers, a bit for each cell, which compiled code keeps in registers.

In Python a set is an `int`. Kernels have `&`, `|`, `~`, shifts and truth for it, and the functions
here. A set is stored in a record's field of 64-bit words, whose type gives its width.
"""

import operator
from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba import boolean, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy import uint64, uintp

from snake_env.compiler.jit import inlined
from snake_env.compiler.numba_internals import BaseContext, Signature, TypingContext

Cells = int


class CellsType(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"Cells{bits}")


@register_model(CellsType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: object, kind: CellsType) -> None:
        super().__init__(manager, kind, ir.IntType(kind.bits))


def _define(
    operation: Callable, emit: Callable, *others: type, gives: types.Type | None = None
) -> None:
    """Compile `operation` on a set and `others` by `emit`. It returns `gives`, or else a set."""

    def typer(cells: types.Type) -> types.Type | None:
        return (gives or cells) if isinstance(cells, CellsType) else None

    type_callable(operation)(lambda _: (lambda cells, other: typer(cells)) if others else typer)
    lower_builtin(operation, CellsType, *others)(lambda _, builder, __, args: emit(builder, *args))


_define(operator.and_, ir.IRBuilder.and_, CellsType)
_define(operator.iand, ir.IRBuilder.and_, CellsType)
_define(operator.or_, ir.IRBuilder.or_, CellsType)
_define(operator.ior, ir.IRBuilder.or_, CellsType)
_define(operator.invert, ir.IRBuilder.not_)
_define(operator.lshift, lambda ir, bits, by: ir.shl(bits, ir.zext(by, bits.type)), types.Integer)
_define(operator.rshift, lambda ir, bits, by: ir.lshr(bits, ir.zext(by, bits.type)), types.Integer)
_define(bool, lambda ir, bits: ir.icmp_unsigned("!=", bits, bits.type(0)), gives=boolean)
_define(operator.not_, lambda ir, bits: ir.icmp_unsigned("==", bits, bits.type(0)), gives=boolean)


@intrinsic
def read(typing_context: TypingContext, words: types.Type) -> tuple:
    """The set in a record's field."""
    kind = CellsType(64 * words.shape[0])

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        data = context.make_array(words)(context, builder, args[0]).data
        return builder.load(builder.bitcast(data, ir.IntType(kind.bits).as_pointer()), align=8)

    return kind(words), emit


@intrinsic
def write(typing_context: TypingContext, words: types.Type, cells: types.Type) -> tuple:
    """Store a set in a record's field."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        data = context.make_array(words)(context, builder, args[0]).data
        builder.store(args[1], builder.bitcast(data, args[1].type.as_pointer()), align=8)
        return context.get_dummy_value()

    return types.none(words, cells), emit


@intrinsic
def count(typing_context: TypingContext, cells: types.Type) -> tuple:
    """How many cells a set has."""
    return types.int64(cells), lambda context, builder, _, args: builder.trunc(
        builder.ctpop(args[0]), ir.IntType(64)
    )


@inlined
def has(words: np.ndarray, cell: int) -> bool:
    return words[uintp(cell >> 6)] >> uint64(cell & 63) & uint64(1) != 0


@inlined
def add(words: np.ndarray, cell: int) -> None:
    words[uintp(cell >> 6)] |= uint64(1) << uint64(cell & 63)


@inlined
def remove(words: np.ndarray, cell: int) -> None:
    words[uintp(cell >> 6)] &= ~(uint64(1) << uint64(cell & 63))


def as_words(is_member: np.ndarray, words: int) -> np.ndarray:
    """Pack booleans, whose last axis is the cell, into sets of this many words."""
    padding = [(0, 0)] * (is_member.ndim - 1) + [(0, 64 * words - is_member.shape[-1])]
    return np.packbits(np.pad(is_member, padding), axis=-1, bitorder="little").view(uint64)
