"""Teaches Numba the `Lazy`, whose entry i is `at(source, start + i * step)`. It checks indices."""

import operator
import zlib
from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    make_attribute_wrapper,
    models,
    overload,
    overload_attribute,
    register_jitable,
    register_model,
)

from snake_env.compiler.numba_internals import (
    AS_PART,
    BaseContext,
    DataModelManager,
    IterationResult,
    RefType,
    Signature,
    TypingContext,
    cgutils,
    iternext_impl,
    layout_of,
)

INLINED_PART = {"forceinline": True, **AS_PART}
#: Options for `overload`.
INLINE: dict[str, object] = {"jit_options": INLINED_PART, "strict": False}
_RANGE = ("start", "step", "count")


class Lazy(types.IterableType):
    def __init__(self, at: types.Type, source: types.Type, item: types.Type, is_array: bool):
        self.at, self.source, self.item, self.is_array = at, source, item, is_array
        # Numba names a list's destructor after its items, and all lists of one name share it.
        tag = zlib.crc32(f"{source} {layout_of(source)}".encode())
        super().__init__(f"board {'array' if is_array else 'tuple'} of {item} #{tag:08x}")

    @property
    def key(self) -> tuple:
        return self.at, self.source, self.is_array

    @property
    def mangling_args(self) -> tuple:
        return "Lazy", (self._code,)

    @property
    def iterator_type(self) -> "_Iterator":
        return _Iterator(self)


class _Iterator(types.SimpleIteratorType):
    def __init__(self, lazy: Lazy) -> None:
        self.lazy = lazy
        super().__init__(f"iter({lazy})", lazy.item)

    @property
    def key(self) -> Lazy:
        return self.lazy


@register_model(Lazy)
class _LazyModel(models.StructModel):
    def __init__(self, manager: DataModelManager, kind: Lazy) -> None:
        members = [
            ("at", kind.at),
            ("source", kind.source),
            *((name, types.intp) for name in _RANGE),
        ]
        super().__init__(manager, kind, members)


@register_model(_Iterator)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: DataModelManager, kind: _Iterator) -> None:
        members = [("lazy", kind.lazy), ("place", types.EphemeralPointer(types.intp))]
        super().__init__(manager, kind, members)


for _member in ("at", "source", *_RANGE):
    make_attribute_wrapper(Lazy, _member, f"_{_member}")


def _constructor(is_array: bool) -> Callable:
    @intrinsic
    def new_lazy(
        typing: TypingContext,
        at: types.Type,
        source: types.Type,
        start: types.Type,
        step: types.Type,
        count: types.Type,
    ) -> tuple | None:
        source = types.unliteral(source)
        item = typing.resolve_function_type(at, (source, types.intp), {}).return_type
        kind = Lazy(at, source, item, is_array)

        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
        ) -> ir.Value:
            lazy = cgutils.pack_struct(builder, args)
            context.nrt.incref(builder, kind, lazy)
            return lazy

        return kind(at, source, *[types.intp] * len(_RANGE)), emit

    return new_lazy


new_lazy_tuple, new_lazy_array = _constructor(False), _constructor(True)


def call(
    context: BaseContext, builder: ir.IRBuilder, function: Callable, kinds: tuple, args: tuple
) -> ir.Value:
    """Emit a call of a function that Numba knows."""
    callee = context.typing_context.resolve_value_type(function)
    signature = context.typing_context.resolve_function_type(callee, kinds, {})
    return context.get_function(callee, signature)(builder, args)


@register_jitable(**INLINED_PART)
def _unchecked(lazy: Lazy, place: int) -> object:
    return lazy._at(lazy._source, lazy._start + place * lazy._step)


@overload(len, **INLINE)
def _len(lazy: types.Type) -> Callable | None:
    return (lambda lazy: lazy._count) if isinstance(lazy, Lazy) else None


@overload(bool, **INLINE)
def _bool(lazy: types.Type) -> Callable | None:
    return (lambda lazy: lazy._count > 0) if isinstance(lazy, Lazy) and not lazy.is_array else None


@overload(operator.getitem, **INLINE)
def _getitem(lazy: types.Type, index: types.Type) -> Callable | None:
    """A number, a slice or a cell. With any other index, a user's function gets real arrays."""
    if not isinstance(lazy, Lazy):
        return None

    def entry(lazy: Lazy, index: int) -> object:
        place = types.intp(index) + (lazy._count if index < 0 else 0)
        if types.uintp(place) >= types.uintp(lazy._count):
            raise IndexError("index is out of bounds")
        return lazy._at(lazy._source, lazy._start + place * lazy._step)

    new_lazy = new_lazy_array if lazy.is_array else new_lazy_tuple

    def part(lazy: Lazy, index: slice) -> Lazy:
        first, stop, step = index.indices(lazy._count)
        start, count = lazy._start + first * lazy._step, len(range(first, stop, step))
        return new_lazy(lazy._at, lazy._source, start, step * lazy._step, count)

    if isinstance(index, types.BaseTuple) and lazy.is_array and len(index) == 2:
        is_cell = all(isinstance(part, types.Integer) for part in index)
        return (lambda lazy, index: lazy[index[0]][index[1]]) if is_cell else None
    if isinstance(index, types.SliceType):
        return part
    return entry if isinstance(index, types.Integer) else None


@overload(operator.contains, **INLINE)
def _contains(lazy: types.Type, wanted: types.Type) -> Callable | None:
    def search(lazy: Lazy, wanted: object) -> bool:
        for item in lazy:  # noqa: SIM110
            if item == wanted:
                return True
        return False

    return search if isinstance(lazy, Lazy) and not isinstance(lazy.item, Lazy) else None


@overload_attribute(Lazy, "shape", **INLINE)
def _shape(lazy: Lazy) -> Callable | None:
    if isinstance(lazy.item, Lazy):  # a row knows its length without reading anything
        return lambda lazy: (lazy._count, len(lazy._at(lazy._source, lazy._start)))
    return (lambda lazy: (lazy._count,)) if lazy.is_array else None


@lower_builtin("getiter", Lazy)
def _getiter(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
) -> ir.Value:
    place = cgutils.alloca_once_value(builder, context.get_constant(types.intp, 0))
    context.nrt.incref(builder, signature.args[0], args[0])
    return cgutils.pack_struct(builder, [args[0], place])


@lower_builtin("iternext", _Iterator)
@iternext_impl(RefType.NEW)
def _iternext(
    context: BaseContext,
    builder: ir.IRBuilder,
    signature: Signature,
    args: list[ir.Value],
    result: IterationResult,
) -> None:
    kind = signature.args[0].lazy
    iterator = context.make_helper(builder, signature.args[0], args[0])
    place = builder.load(iterator.place)
    goes_on = builder.icmp_signed(
        "<", place, context.make_helper(builder, kind, iterator.lazy).count
    )
    result.set_valid(goes_on)
    with builder.if_then(goes_on):
        result.yield_(
            call(context, builder, _unchecked, (kind, types.intp), (iterator.lazy, place))
        )
        builder.store(builder.add(place, place.type(1)), iterator.place)
