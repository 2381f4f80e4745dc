"""A name or None, such as `board.cause`. Numba's own optional text raises in `if name:`."""

import operator
from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    make_attribute_wrapper,
    models,
    overload,
    register_model,
)

from snake_env.compiler.code_graph import native
from snake_env.compiler.numba_internals import (
    BaseContext,
    DataModelManager,
    Signature,
    TypingContext,
    cgutils,
)
from snake_env.views.lazy_type import INLINE, call


@native
def label(text: str) -> str | None:
    """The text, or None if it is empty."""
    return text or None


class Label(types.Type):
    def __init__(self) -> None:
        super().__init__("name or None")


@register_model(Label)
class _Model(models.StructModel):
    def __init__(self, manager: DataModelManager, kind: Label) -> None:
        super().__init__(manager, kind, [("text", types.unicode_type)])


make_attribute_wrapper(Label, "text", "text")


@intrinsic
def _wrap(typing: TypingContext, text: types.Type) -> tuple:
    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        if context.enable_nrt:
            context.nrt.incref(builder, types.unicode_type, args[0])
        return cgutils.pack_struct(builder, args)

    return Label()(types.unicode_type), emit


@overload(label, **INLINE)
def _label(text: types.Type) -> Callable:
    return lambda text: _wrap(text)


@overload(bool, **INLINE)
def _bool(name: types.Type) -> Callable | None:
    return (lambda name: len(name.text) > 0) if isinstance(name, Label) else None


@overload(operator.not_, **INLINE)
def _not(name: types.Type) -> Callable | None:
    return (lambda name: not bool(name)) if isinstance(name, Label) else None


@overload(operator.eq, **INLINE)
def _equal(one: types.Type, other: types.Type) -> Callable | None:
    if not isinstance(one, Label):
        return (lambda one, other: other == one) if isinstance(other, Label) else None
    if other == types.none:
        return lambda one, other: not one
    return lambda one, other: bool(one) and one.text == other


@overload(operator.ne, **INLINE)
def _unequal(one: types.Type, other: types.Type) -> Callable | None:
    return (lambda one, other: not one == other) if Label() in (one, other) else None  # noqa: SIM201


@lower_builtin(operator.is_, Label, types.none)
def _is_none(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
) -> ir.Value:
    return call(context, builder, operator.not_, (Label(),), (args[0],))
