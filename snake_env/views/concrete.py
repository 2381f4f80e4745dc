"""For compiled code: what a view's field returns, as real arrays and lists."""

from collections.abc import Callable, Sequence

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from snake_env.compiler.code_graph import native
from snake_env.compiler.numba_internals import (
    BaseContext,
    Signature,
    TypingContext,
    as_dtype,
    to_fixed_tuple,
)
from snake_env.views.label import Label
from snake_env.views.lazy_type import Lazy

#: By the kind of a dtype, what stands for None and for an entry that a board does not have.
_PADDING = {"i": -1, "u": 0, "f": np.nan, "b": False, "U": ""}
_COMPILED_ONLY = "this function exists in compiled code alone"


def _item_of(kind: types.Type) -> types.Type:
    """The type of a sequence's items; None if `kind` is no sequence."""
    if isinstance(kind, types.Array):
        return kind.dtype if kind.ndim == 1 else kind.copy(ndim=kind.ndim - 1)
    if isinstance(kind, types.UniTuple | types.List):
        return kind.dtype
    return kind.item if isinstance(kind, Lazy) else None


def _layout_of(kind: types.Type) -> tuple[np.dtype, int]:
    """The dtype and the number of axes of an array that holds this."""
    if item := _item_of(kind):
        dtype, axes = _layout_of(item)
        return dtype, axes + 1
    kind = kind.type if isinstance(kind, types.Optional) else types.unliteral(kind)
    return np.dtype("U32") if kind in (types.unicode_type, Label()) else as_dtype(kind), 0


@native
def measure(value: object, shape: np.ndarray, axis: int) -> None:
    """Raise the entries of `shape`, from `axis` on, until `value` fits."""
    raise NotImplementedError(_COMPILED_ONLY)


@overload(measure, strict=False)
def _measure(value: types.Type, shape: types.Type, axis: types.Type) -> Callable:
    if not _item_of(value):
        return lambda value, shape, axis: None
    is_flat, is_table = not _item_of(_item_of(value)), isinstance(value, Lazy) and value.is_array
    if is_table and not is_flat:
        return _measure_table

    def measure_sequence(value: Sequence, shape: np.ndarray, axis: int) -> None:
        shape[axis] = max(shape[axis], len(value))
        for place in range(0 if is_flat else len(value)):
            measure(value[place], shape, axis + 1)

    return measure_sequence


def _measure_table(value: Lazy, shape: np.ndarray, axis: int) -> None:
    rows, columns = value.shape
    shape[axis], shape[axis + 1] = max(shape[axis], rows), max(shape[axis + 1], columns)


@native
def padded_for(value: object, shape: np.ndarray) -> np.ndarray:
    """An array of padding for several such values. `shape` may have spare entries."""
    raise NotImplementedError(_COMPILED_ONLY)


@overload(padded_for, strict=False)
def _padded_for(value: types.Type, shape: types.Type) -> Callable:
    dtype, axes = _layout_of(value)
    padding, sides = _PADDING[dtype.kind], axes + 1
    if not padding:
        return lambda value, shape: np.zeros(to_fixed_tuple(shape, sides), dtype)
    return lambda value, shape: np.full(to_fixed_tuple(shape, sides), padding, dtype)


@native
def store(value: object, rows: np.ndarray, row: int) -> None:
    """`rows[row] = value`, where the value may be shorter along any axis, or None."""
    raise NotImplementedError(_COMPILED_ONLY)


@overload(store, strict=False, jit_options={"forceinline": True})
def _store(value: types.Type, rows: types.Type, row: types.Type) -> Callable:
    def store_sequence(value: Sequence, rows: np.ndarray, row: int) -> None:
        part = rows[row]
        for place in range(len(value)):
            store(value[place], part, place)

    def store_optional(value: object, rows: np.ndarray, row: int) -> None:
        if value is not None:
            rows[row] = _present(value)

    def store_number(value: object, rows: np.ndarray, row: int) -> None:
        rows[row] = value

    if isinstance(value, Label):
        return lambda value, rows, row: store(value.text, rows, row)
    if isinstance(value, types.Optional):
        return store_optional
    return store_sequence if _item_of(value) else store_number


@intrinsic
def _present(typing: TypingContext, value: types.Optional) -> tuple | None:
    return value.type(value.type), _same


def _same(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
) -> ir.Value:
    context.nrt.incref(builder, signature.return_type, args[0])
    return args[0]


@intrinsic
def _read_only(typing: TypingContext, array: types.Array) -> tuple | None:
    return array.copy(readonly=True)(array), _same


@native
def dense(value: object) -> object:
    """`value`, with a read-only array or a list in place of each `Lazy`."""
    raise NotImplementedError(_COMPILED_ONLY)


@overload(dense, strict=False)
def _dense(value: types.Type) -> Callable:
    def as_array(value: Lazy) -> np.ndarray:
        shape = np.array((1,) + value.shape)  # noqa: RUF005
        array = padded_for(value, shape)
        store(value, array, 0)
        return _read_only(array[0])

    if isinstance(value, Lazy):
        return as_array if value.is_array else lambda value: [dense(item) for item in value]
    if isinstance(value, types.BaseNamedTuple):
        return lambda value: _each_dense(value)
    return lambda value: value


@intrinsic
def _each_dense(typing: TypingContext, record: types.Type) -> tuple | None:
    function = typing.resolve_value_type(dense)
    calls = [typing.resolve_function_type(function, (member,), {}) for member in record]
    kind = types.BaseTuple.from_types([call.return_type for call in calls], record.instance_class)

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        members = [
            context.get_function(function, call)(builder, [builder.extract_value(args[0], place)])
            for place, call in enumerate(calls)
        ]
        return context.make_tuple(builder, kind, members)

    return kind(record), emit
