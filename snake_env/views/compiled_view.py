"""Teaches Numba a game's view: each field compiles to its property, on a read-only board."""

import contextlib
import functools
from collections.abc import Callable
from typing import cast

from llvmlite import ir
from numba import types
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    register_model,
)

from snake_env.compiler.code_graph import Derived, native
from snake_env.compiler.jit import allocating
from snake_env.compiler.numba_internals import (
    AttributeTemplate,
    BaseContext,
    DataModelManager,
    Signature,
    TypingContext,
    cgutils,
)
from snake_env.views.concrete import dense
from snake_env.views.view import View, fields_of

Getters = tuple[tuple[str, Callable], ...]
_HELD = ("_params", "_arrays")


class ViewType(types.Type):
    """Numba's type for a view.

    With `is_dense`, fields are real arrays and lists: slow to fill, but NumPy works on them.
    """

    def __init__(self, getters: Getters, held: types.BaseTuple, is_dense: bool = False) -> None:
        self.getters, self.held, self.is_dense = getters, held, is_dense
        super().__init__("board")

    @property
    def key(self) -> tuple:
        return self.getters, self.held, self.is_dense

    @property
    def mangling_args(self) -> tuple:
        return "board", (self._code,)

    def calls_for(self, typing: TypingContext, field: str) -> list[tuple[types.Type, Signature]]:
        """The functions that give a field, each applied to the last result, and their types."""
        given, calls = ViewType(self.getters, self.held), []
        getter = dict(self.getters)[field]
        for function in (getter, dense) if self.is_dense else (getter,):
            kind = typing.resolve_value_type(function)
            calls.append((kind, typing.resolve_function_type(kind, (given,), {})))
            given = calls[-1][1].return_type
        return calls


@register_model(ViewType)
class _ViewModel(models.PrimitiveModel):
    """A plain value, so that passing a board around counts no references."""

    def __init__(self, manager: DataModelManager, kind: ViewType) -> None:
        super().__init__(manager, kind, manager[kind.held].get_value_type())


@infer_getattr
class _Fields(AttributeTemplate):
    key = ViewType

    def generic_resolve(self, view: ViewType, field: str) -> types.Type | None:
        if field in _HELD:
            return view.held[_HELD.index(field)]
        if field in dict(view.getters):
            return view.calls_for(self.context, field)[-1][1].return_type
        return None


@lower_getattr_generic(ViewType)
def _read_field(
    context: BaseContext, builder: ir.IRBuilder, view: ViewType, value: ir.Value, field: str
) -> ir.Value:
    if field in _HELD:
        place = _HELD.index(field)
        return _uncounted(builder, view.held[place], builder.extract_value(value, place))
    for kind, signature in view.calls_for(context.typing_context, field):
        given, value = value, context.get_function(kind, signature)(builder, [value])
        if context.enable_nrt:
            context.nrt.decref(builder, signature.args[0], given)
    return value


def _uncounted(builder: ir.IRBuilder, kind: types.Type, value: ir.Value) -> ir.Value:
    """`value` with a null owner for each array, so that LLVM drops its reference counts."""
    if isinstance(kind, types.Array):
        return builder.insert_value(value, value.type.elements[0](None), 0)
    if isinstance(kind, types.BaseTuple):
        for place, part in enumerate(kind):
            member = _uncounted(builder, part, builder.extract_value(value, place))
            value = builder.insert_value(value, member, place)
    return value


def _read_only(kind: types.Type) -> types.Type:
    if isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types([*map(_read_only, kind)], kind.instance_class)
    return kind.copy(readonly=True) if isinstance(kind, types.Array) else kind


@functools.cache
def _viewer(getters: Getters) -> Callable:
    @intrinsic
    def view_of(typing: TypingContext, params: types.Type, board: types.Type) -> tuple | None:
        kind = ViewType(getters, types.Tuple((_read_only(params), _read_only(board))))
        return kind(params, board), lambda _, builder, __, args: cgutils.pack_struct(builder, args)

    return view_of


@native
def _build_viewer(*getters: tuple[str, Callable]) -> Callable:
    return _viewer(getters)


def viewer_for(view_type: type[View], causes: tuple[str, ...]) -> Callable:
    """For kernels: a function from `(params, board)` to a view of that board."""
    fields = fields_of(view_type) | {"_causes": lambda _: causes, "_is_asked": lambda _: True}
    getters = tuple((name, allocating(getter)) for name, getter in fields.items())
    return cast(Callable, Derived(_build_viewer, getters))


@intrinsic
def suited_to(
    typing: TypingContext, function: types.Type, view: ViewType, argument: types.Type
) -> tuple | None:
    """The view, made dense unless `function(view, argument)` compiles as it is."""
    kind = ViewType(view.getters, view.held, True)
    with contextlib.suppress(Exception):  # a true fault shows again with the dense view
        typing.resolve_function_type(function, (view, argument), {})
        kind = view
    return kind(function, view, argument), lambda _, __, ___, args: args[1]
