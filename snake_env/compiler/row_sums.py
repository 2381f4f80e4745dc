"""A weighted sum of a matrix's rows, kept in registers. Numba's own loops keep it in memory."""

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from snake_env.compiler.numba_internals import BaseContext, Signature, TypingContext, cgutils

#: A sum's width is a multiple of the first, up to the second.
NARROWEST, WIDEST = 16, 64


@intrinsic
def add_rows(
    typing_context: TypingContext,
    start: types.Type,
    matrix: types.Type,
    factors: types.Type,
    rows: types.Type,
    sums: types.Type,
) -> tuple | None:
    """For kernels: `sums = start + factors[rows] @ matrix[rows]`, in as many columns as `sums` has.

    `rows` holds int64, and the others float32. Only `factors` may have gaps along its last axis.
    """

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        start, matrix, factors, rows, sums = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, args, strict=True)
        )
        vector = ir.VectorType(ir.FloatType(), NARROWEST)
        kind, name = ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{NARROWEST}f32"
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, name)

        def entry(array: cgutils.Structure, row: ir.Value) -> ir.Value:
            offset = builder.mul(row, builder.extract_value(array.strides, 0))
            bytes_ = builder.bitcast(array.data, cgutils.voidptr_t)
            return builder.bitcast(builder.gep(bytes_, [offset]), array.data.type)

        def vectors(first: ir.Value, width: int) -> list[ir.Value]:
            first = builder.bitcast(first, vector.as_pointer())
            return [builder.gep(first, [cgutils.int32_t(at)]) for at in range(width // NARROWEST)]

        for width in range(NARROWEST, WIDEST + 1, NARROWEST):
            with builder.if_then(builder.icmp_signed("==", sums.nitems, sums.nitems.type(width))):
                totals = [
                    cgutils.alloca_once_value(builder, builder.load(first, align=4))
                    for first in vectors(start.data, width)
                ]
                with cgutils.for_range(builder, rows.nitems) as loop:
                    row = builder.load(builder.gep(rows.data, [loop.index]))
                    factor = _repeated(builder, builder.load(entry(factors, row)))
                    for total, term in zip(totals, vectors(entry(matrix, row), width), strict=True):
                        operands = factor, builder.load(term, align=4), builder.load(total)
                        builder.store(builder.call(multiply_add, operands), total)
                for total, target in zip(totals, vectors(sums.data, width), strict=True):
                    builder.store(builder.load(total), target, align=4)
        return context.get_dummy_value()

    return types.none(start, matrix, factors, rows, sums), emit


def _repeated(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    empty = ir.VectorType(number.type, NARROWEST)(ir.Undefined)
    first = builder.insert_element(empty, number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, NARROWEST)(None))
