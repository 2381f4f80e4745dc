"""How everything is compiled: the Numba options, the disk cache and a few primitives.

Compiled code runs without reference counting, which makes it several times faster but unable to
allocate: scratch arrays are passed in. It checks no index.
"""

import contextlib
import functools
import hashlib
import operator
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, register_jitable, type_callable

Function = TypeVar("Function", bound=Callable[..., Any])
Arrays = TypeVar("Arrays", bound=tuple)

# _nrt is not public API, so this is the one place that names it.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inlined(function: Function) -> Function:
    """Let kernels call `function`, at no cost for the call."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def compiled(function: Function) -> Function:
    """Let kernels call `function`. For large functions, which would be slow to compile inline."""
    return register_jitable(**_OPTIONS)(function)


def kernel(function: Function, *example_args: Any) -> Function:
    """Compile `function`, or load it from disk, for arguments of just these types.

    The result skips Numba's type dispatch, which would take longer than a step of a game. The
    caller must therefore never pass it other types.
    """
    return _entry_point(function, tuple(numba.typeof(arg) for arg in example_args))


@functools.cache
def _entry_point(function: FunctionType, signature: tuple) -> Any:
    # Numba's cache notices edits only in the function's own file, and two processes that add
    # different entries to one index can swap them. A name for each build cures both.
    build = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    build.__qualname__ = f"{function.__name__}_{_fingerprint(function, signature)}"
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(build)
    # With no folder that it may write to, every process compiles for itself.
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher.compile(signature)


def _fingerprint(function: FunctionType, signature: tuple) -> str:
    """A hash of the signature, of all that `function` calls, and of the source beside it."""
    reached = [function]
    for caller in reached:
        named = [caller.__globals__.get(name) for name in caller.__code__.co_names]
        for callee in named + [cell.cell_contents for cell in caller.__closure__ or ()]:
            if isinstance(callee, FunctionType) and callee not in reached:
                reached.append(callee)
    names = [callee.__qualname__ for callee in reached]
    digest = hashlib.sha256(repr((signature, names, numba.config.BOUNDSCHECK)).encode())
    folders = {Path(callee.__code__.co_filename).parent for callee in reached}
    for folder in sorted(folders | {Path(__file__).parent}):
        digest.update(_source_digest(folder))
    return digest.hexdigest()[:16]


@functools.cache
def _source_digest(folder: Path) -> bytes:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).digest()


def pick(arrays: Arrays, index: Any) -> Arrays:
    """Index every array of a named tuple: one board out of a batch. Kernels can call it too."""
    return type(arrays)(*(array[index] for array in arrays))


# Not an overload: a compiled function that returns a record in a tuple returns a copy of it.
@type_callable(pick)
def _type_pick(context: Any) -> Any:
    def typer(arrays: Any, index: Any) -> Any:
        rows = [it.dtype if it.ndim == 1 else it.copy(ndim=it.ndim - 1) for it in arrays]
        return types.BaseTuple.from_types(rows, arrays.instance_class)

    return typer


@lower_builtin(pick, types.BaseTuple, types.Integer)
def _lower_pick(context: Any, builder: Any, signature: Any, args: Any) -> Any:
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
def with_player(typing_context: Any, params: Any, seat: Any) -> Any:
    """For kernels: `rules._replace(player=seat)`."""
    place = params.fields.index("player")
    return params(params, types.int64), lambda _, builder, __, args: builder.insert_value(
        *args, place
    )


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    """The number of set bits in a uint64."""
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


def float_copier(count: int) -> Any:
    """For kernels: `(source, at, target, to)` copies `count` float32s in vector instructions.

    Numba would copy so short a row one number at a time.
    """
    floats = ir.VectorType(ir.FloatType(), count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def row(place: int) -> Any:
            data = context.make_array(signature.args[place])(context, builder, args[place]).data
            return builder.bitcast(builder.gep(data, [args[place + 1]]), floats.as_pointer())

        builder.store(builder.load(row(0), align=4, typ=floats), row(2), align=4)
        return context.get_dummy_value()

    @intrinsic
    def copy_floats(typing_context: Any, source: Any, at: Any, target: Any, to: Any) -> Any:
        return types.none(source, types.intp, target, types.intp), emit

    return copy_floats


@register_jitable(fastmath={"reassoc", "contract"}, **_OPTIONS)
def dot(one: np.ndarray, other: np.ndarray) -> Any:
    """Over the length of `one`. It may add in any order, and so runs in vector instructions."""
    total = np.float32(0)
    for place in range(len(one)):
        total += one[place] * other[place]
    return total
