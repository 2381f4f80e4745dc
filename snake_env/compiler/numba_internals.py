"""Numba's private API: to compile, store and load, and for our types.

Only this module and the two pipelines name it.
"""

import builtins
import contextlib
import functools
import gc
import pickle
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.core import cgutils, compiler, event, serialize
from numba.core.base import BaseContext
from numba.core.compiler_lock import global_compiler_lock
from numba.core.datamodel.manager import DataModelManager
from numba.core.errors import NumbaError, TypingError, UnsupportedBytecodeError
from numba.core.extending import _Intrinsic as Intrinsic
from numba.core.imputils import RefType, iternext_impl
from numba.core.imputils import _IternextResult as IterationResult
from numba.core.registry import cpu_target
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature
from numba.core.typing.templates import (
    AttributeTemplate,
    CallableTemplate,
    builtin_registry,
    infer_global,
)
from numba.extending import lower_builtin
from numba.np.numpy_support import as_dtype
from numba.np.unsafe.ndarray import to_fixed_tuple

_NEWEST_TESTED = (0, 68)
if numba.version_info.short <= _NEWEST_TESTED:
    from snake_env.compiler.quick_pipeline import AS_PART, compile_kernel, entry_point_of
else:
    from snake_env.compiler.stock_pipeline import AS_PART, compile_kernel, entry_point_of

__all__ = [
    "AS_PART",
    "AttributeTemplate",
    "BaseContext",
    "DataModelManager",
    "Intrinsic",
    "IterationResult",
    "NumbaError",
    "RefType",
    "Signature",
    "TypingContext",
    "TypingError",
    "UnsupportedBytecodeError",
    "as_dtype",
    "cgutils",
    "event",
    "iternext_impl",
    "to_fixed_tuple",
]

#: Without reference counting, code is several times faster but cannot allocate.
REFERENCE_COUNTING = "_nrt"
COMPILER_LOCK = global_compiler_lock


class Build:
    """A compiled function. Its entry point skips Numba's dispatch on types."""

    def __init__(self, result: compiler.CompileResult) -> None:
        self._result = result
        self.entry_point: Callable[..., Any] = entry_point_of(result)

    @classmethod
    def of(cls, function: FunctionType, signature: tuple, **options: object) -> "Build":
        with _compiler_at_work():
            _teach_print(builtins.print)
            was_collecting = gc.isenabled()
            gc.disable()  # it would take a tenth of the time, and find little
            try:
                return cls(compile_kernel(function, signature, **options))
            finally:
                if was_collecting:
                    gc.enable()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Build":
        with _compiler_at_work():
            context = cpu_target.target_context
            context.refresh()
            return cls(compiler.CompileResult._rebuild(context, *pickle.loads(content)))

    def to_bytes(self) -> bytes | None:
        """None if the code holds addresses in this process, as it does for a large constant."""
        if self._result.library.has_dynamic_globals:
            return None
        with global_compiler_lock:
            return serialize.dumps(self._result._reduce())


@contextlib.contextmanager
def _compiler_at_work() -> Iterator[None]:
    """Holds the compiler's lock, and lifts `NUMBA_DISABLE_JIT`: kernels cannot run as Python."""
    with global_compiler_lock:
        numba.config.reload_config()  # or the compiler might, and undo the next line
        was_disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = was_disabled


@functools.cache
def _teach_print(function: Callable) -> None:
    """Numba knows only the `print` that it found as it loaded, and Ray replaces that function."""
    from numba.core.typing.builtins import Print
    from numba.cpython.printimpl import print_varargs_impl

    infer_global(function, types.Function(type("Print", (Print,), {"key": function})))
    lower_builtin(function, types.VarArg(types.Any))(print_varargs_impl)


def extensions() -> Iterator[tuple[object, Callable]]:
    """What Numba has been taught by `@overload` and its kin, each with the code that teaches it.

    The first is a function, or the name of an attribute or a method.
    """
    for function, kind in builtin_registry.globals:
        for template in getattr(kind, "templates", ()):
            if hasattr(template, "_overload_func"):
                yield function, template._overload_func
            elif issubclass(template, CallableTemplate):  # `type_callable` keeps it in a closure
                for cell in template.generic.__closure__ or ():
                    yield function, cell.cell_contents
    for template in builtin_registry.attributes:
        if hasattr(template, "_overload_func"):
            yield template._attr, template._overload_func


def target_description() -> tuple:
    """The processor that code is compiled for."""
    return cpu_target.target_context.codegen().magic_tuple()


def layout_of(kind: types.Type) -> str:
    """How a value of this type lies in memory."""
    return str(cpu_target.target_context.get_value_type(kind))
