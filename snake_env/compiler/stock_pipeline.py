"""Compiles kernels with Numba's own pipeline, for a release that `quick_pipeline` has not met."""

from collections.abc import Callable, Iterable, Iterator
from types import FunctionType

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.compiler import CompileResult
from numba.core.typing import Context, Signature
from numba.extending import intrinsic, register_jitable

#: Numba's options for a function that only kernels call.
AS_PART: dict[str, object] = {}


def compile_kernel(function: FunctionType, signature: tuple, **options: object) -> CompileResult:
    """Compile `function` for arguments of these types, with these options of Numba's."""
    register_jitable(**options)(function)

    def checked_call(arguments: tuple) -> object:
        _require_c_order(arguments)
        return function(*arguments)

    checked_call.__qualname__ = f"call_{function.__qualname__}"  # stored code is linked by name
    packed = (types.Tuple(signature),)
    return numba.njit(packed, **options)(checked_call).overloads[packed]


def entry_point_of(result: CompileResult) -> Callable:
    """The kernel as a function that Python can call."""
    checked_call = result.entry_point
    return lambda *arguments: checked_call(arguments)


@intrinsic
def _require_c_order(typing: Context, arguments: types.BaseTuple) -> tuple:
    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        refuse_other_orders(context, builder, [(arguments, args[0])])
        return context.get_dummy_value()

    return types.none(arguments), emit


def refuse_other_orders(
    context: BaseContext, builder: ir.IRBuilder, arguments: Iterable[tuple[types.Type, ir.Value]]
) -> None:
    """Emit code that raises a `TypeError` if an array that is typed as in C order is not."""
    is_wrong = cgutils.false_bit
    for argument in arguments:
        for kind, value in _arrays_in(builder, *argument):
            if kind.layout == "C":
                array = context.make_array(kind)(context, builder, value)
                is_wrong = builder.or_(is_wrong, _is_out_of_order(builder, array))
    with cgutils.if_unlikely(builder, is_wrong):
        context.call_conv.return_user_exc(builder, TypeError, ("a kernel takes arrays in C order",))


def _arrays_in(
    builder: ir.IRBuilder, kind: types.Type, value: ir.Value
) -> Iterator[tuple[types.Type, ir.Value]]:
    if isinstance(kind, types.Array):
        yield kind, value
    elif isinstance(kind, types.BaseTuple):
        for place, part in enumerate(kind):
            yield from _arrays_in(builder, part, builder.extract_value(value, place))


def _is_out_of_order(builder: ir.IRBuilder, array: cgutils._StructProxy) -> ir.Value:
    sides, strides = (
        cgutils.unpack_tuple(builder, values) for values in (array.shape, array.strides)
    )
    wanted, is_wrong = array.itemsize, cgutils.false_bit
    for side, stride in reversed(list(zip(sides, strides, strict=True))):
        counts = builder.icmp_signed(">", side, side.type(1))
        is_off = builder.and_(counts, builder.icmp_signed("!=", stride, wanted))
        wanted, is_wrong = builder.mul(wanted, side), builder.or_(is_wrong, is_off)
    return builder.and_(is_wrong, cgutils.is_true(builder, array.nitems))
