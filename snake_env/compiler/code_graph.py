"""A function with all that it reaches, as it is loaded right now.

Numba's own caches, on disk and in memory, miss an edit to a helper or a constant. So a kernel is
named by a hash of its whole graph, and is compiled from a frozen copy of that same graph. One
that reaches something which cannot be hashed is compiled anew each time that it is asked for.
"""

import dis
import enum
import functools
import hashlib
import secrets
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeGuard, TypeVar

import numpy as np
from numba import types
from numba.extending import is_jitted, register_jitable

from snake_env.compiler.numba_internals import AS_PART, Intrinsic, extensions

Function = TypeVar("Function", bound=Callable[..., Any])
Options = Mapping[str, object]

_LIBRARIES = {*sys.stdlib_module_names, "llvmlite", "numba", "numpy", "scipy"} - {"__main__"}
_PLAIN = (int, float, complex, str, bytes, bool, type(None))
_frozen: dict[str, FunctionType] = {}


def digest_of_source(*modules: str) -> str:
    """A hash of the text of these modules of the package, named as in "views/lazy"."""
    texts = ((Path(__file__).parents[1] / f"{module}.py").read_bytes() for module in modules)
    return hashlib.sha256(b"".join(texts)).hexdigest()


#: The code that extends Numba is not reached through names, so it counts by its text.
_NATIVE_SOURCE = digest_of_source(
    "compiler/intrinsics",
    "views/compiled_view",
    "views/concrete",
    "views/label",
    "views/lazy",
    "views/lazy_type",
)


class Derived(NamedTuple):
    """In compiled code it stands for `build(*parts)`, with the parts frozen."""

    build: Callable[..., object]
    parts: tuple


def native(function: Function) -> Function:
    """Marks a function that has a Numba extension of ours: its Python body is not compiled."""
    vars(function)["native_source"] = _NATIVE_SOURCE
    return function


class CodeGraph:
    """Describes and freezes functions with all that they reach.

    `options` are Numba's, for each function. `overrides` replace those that a function has.
    """

    def __init__(self, options: Options, overrides: Options) -> None:
        self._options, self._overrides = options, overrides
        self._digests: dict[FunctionType, str] = {}
        self._freezing: set[FunctionType] = set()
        self._within: dict[str, CodeGraph] = {}
        self._unhashable: list[object] = []

    @property
    def is_hashable(self) -> bool:
        """Whether all that has been described will have the same description next time."""
        return not any(graph._unhashable for graph in (self, *self._within.values()))

    def describe(self, value: Any, names: tuple[str, ...] = ()) -> object:
        """Plain data that changes with `value`. Of a module, only `names` count.

        What it cannot see into, such as a `jitclass`, gets a description that is never repeated.
        """
        if type(value) in _PLAIN:
            return value
        if function := self._to_compile(value):
            return self._graph_for(function)._digest(function)
        if isinstance(value, ModuleType):
            return value.__name__ if _is_library(value) else self._describe_module(value, names)
        if isinstance(value, tuple | list):
            return getattr(value, "_fields", None), [self.describe(part, names) for part in value]
        if isinstance(value, enum.Enum):
            return self.describe(type(value)), value.name
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, types.BaseNamedTuple):
            return self.describe(value.instance_class), [self.describe(part) for part in value]
        if isinstance(value, types.Type | np.dtype | slice) and _is_library(type(value)):
            return repr(value)
        if callable(value) and hasattr(value, "__name__"):
            return self._describe_callable(value)
        return self._never_again(value)

    def _describe_module(self, module: ModuleType, names: tuple[str, ...]) -> object:
        return [
            (name, member.__name__ if _is_source_module(member) else self.describe(member))
            for reached in _modules_reached(module, names)
            for name, member in _named(vars(reached), names).items()
        ]

    def _describe_callable(self, value: Any) -> object:
        """A class, or a function whose Python body is not what gets compiled."""
        name = getattr(value, "__module__", None), value.__name__
        if isinstance(value, enum.EnumType):
            members: list = [(key, value[key].value) for key in value.__members__]
            return name, issubclass(value, int), self.describe(members)
        if hasattr(value, "_field_defaults"):  # a named tuple
            return name, value._fields, self.describe([*value._field_defaults.items()])
        if _is_in_library(value) or (isinstance(value, type) and _is_ours(value)):
            return name
        if isinstance(value, Intrinsic):
            return name, self.describe(value.__wrapped__)
        if hasattr(value, "native_source"):
            return name, value.native_source
        return self._never_again(value)

    def _never_again(self, value: object) -> str:
        self._unhashable.append(value)
        return secrets.token_hex()

    @functools.cached_property
    def _extended(self) -> list[object]:
        """The functions, and the names of attributes, that users' code has taught to Numba."""
        return [
            subject
            for subject, teacher in extensions()
            if not (_is_library(teacher) or _is_ours(teacher) or _serves_jitclasses(teacher))
        ]

    def _is_extended(self, function: object) -> bool:
        return not _is_ours(function) and any(function is known for known in self._extended)

    def _extended_among(self, values: tuple, names: tuple[str, ...]) -> list[object]:
        """The users' extensions that a function holds or names, as `np.cbrt` or `array.total()`."""
        return [
            known
            for known in self._extended
            if getattr(known, "__name__", known) in names or any(known is value for value in values)
        ]

    def _to_compile(self, value: object) -> FunctionType | None:
        """The function whose body stands for `value` in compiled code, if there is one."""
        function = _body_of(value)
        return None if function is None or self._is_extended(value) else function

    def freeze(self, value: Any, names: tuple[str, ...] = ()) -> object:
        """A copy of `value` that compiled code can use."""
        if function := self._to_compile(value):
            return self._graph_for(function)._jitable(function)
        if _is_source_module(value):
            return self._freeze_module(value, names)
        if isinstance(value, Derived):
            return value.build(*map(self.freeze, value.parts))
        if isinstance(value, tuple | list):  # Numba takes no list for a constant
            return getattr(value, "_make", tuple)([self.freeze(part, names) for part in value])
        return value

    def _freeze_module(self, module: ModuleType, names: tuple[str, ...]) -> ModuleType:
        copies = {each: ModuleType(each.__name__) for each in _modules_reached(module, names)}
        for original, copy in copies.items():
            for name, member in _named(vars(original), names).items():
                frozen = copies[member] if _is_source_module(member) else self.freeze(member)
                setattr(copy, name, frozen)
        return copies[module]

    def root(self, value: Callable) -> tuple[FunctionType, Options]:
        """A frozen copy of a function for Python to call, and its options."""
        function: Any = _body_of(value)
        graph = self._graph_for(function)
        return graph._copy(function), graph._numba_options()

    def _numba_options(self) -> Options:
        # A set would give another hash in each process, so flags are kept as a tuple.
        given = {**self._options, **self._overrides}.items()
        return {name: set(value) if isinstance(value, tuple) else value for name, value in given}

    def _copy(self, function: FunctionType) -> FunctionType:
        code, cells = function.__code__, function.__closure__ or ()
        names = _read(code)[1]
        self._freezing.add(function)
        scope = {key: self.freeze(value, names) for key, value in _globals_of(function).items()}
        closure = tuple(CellType(self.freeze(cell.cell_contents, names)) for cell in cells)
        self._freezing.remove(function)
        # A stored kernel imports the modules of its functions, and links them by name.
        twin = FunctionType(code, scope | {"__name__": __name__}, None, None, closure)
        twin.__defaults__, twin.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
        twin.__qualname__ = f"{function.__name__}_{self._digest(function)}"
        return twin

    def _graph_for(self, function: FunctionType) -> "CodeGraph":
        """The graph with this function's options. One that has none takes its caller's."""
        options, overrides = vars(function).get("jit_options", (self._options, self._overrides))
        overrides = {**overrides, **self._overrides}
        if (options, overrides) == (self._options, self._overrides):
            return self
        key = repr((options, overrides))
        if key not in self._within:
            self._within[key] = CodeGraph(options, overrides)
            self._within[key]._within = self._within
        return self._within[key]

    def _digest(self, function: FunctionType) -> str:
        if function not in self._digests:
            self._digests[function] = function.__name__  # for one that calls itself
            code, names, _ = _read(function.__code__)
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            defaults = function.__defaults__, [*(function.__kwdefaults__ or {}).items()]
            used = (*_globals_of(function).values(), *cells, defaults)
            parts = [code, self._options, self._overrides, self.describe(used, names)]
            if not _is_ours(function):
                parts += map(self._never_again, self._extended_among(used, names))
            self._digests[function] = hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
        return self._digests[function]

    def _jitable(self, function: FunctionType) -> FunctionType:
        if function in self._freezing:
            return function  # Numba refuses it, and names the line
        digest = self._digest(function)
        if digest not in _frozen:
            as_part = register_jitable(**AS_PART, **self._numba_options())
            _frozen[digest] = as_part(self._copy(function))
        return _frozen[digest]


def functions_reached(function: FunctionType) -> list[FunctionType]:
    """`function`, and the plain functions that it calls in turn."""
    graph = CodeGraph({}, {})
    graph.describe(function)
    return list(graph._digests)


def code_size(function: FunctionType) -> int:
    """The bytes of code in `function` and all that it calls, a guide to the time to compile it."""
    graph = CodeGraph({}, {})
    graph.describe(function)
    reached = {callee for each in (graph, *graph._within.values()) for callee in each._digests}
    return sum(len(callee.__code__.co_code) for callee in reached)


def instructions_of(code: CodeType) -> Iterator[dis.Instruction]:
    """The bytecode of a function, and of its comprehensions and inner functions."""
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from instructions_of(inner)


def _package_of(value: object) -> str:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(module).partition(".")[0]


def _is_library(value: object) -> bool:
    return _package_of(value) in _LIBRARIES


def _is_ours(value: object) -> bool:
    return _package_of(value) in ("snake_env", "snake_agents")


def _serves_jitclasses(teacher: object) -> bool:
    """Numba's own overloads of `len`, `abs` and more for a `jitclass` name no module."""
    home = getattr(teacher, "__globals__", {}).get("__name__")
    return home == "numba.experimental.jitclass.overloads"


def _is_in_library(value: Any) -> bool:
    """Whether a library holds this very thing under its name, and has not just made it."""
    # A ufunc may name no module, and `random.random` is a method of a hidden generator.
    owner = type(getattr(value, "__self__", None))
    homes = map(sys.modules.get, (getattr(value, "__module__", ""), owner.__module__, "numpy"))
    return any(_is_library(home) and vars(home).get(value.__name__) is value for home in homes)


def _is_source_module(value: object) -> TypeGuard[ModuleType]:
    return isinstance(value, ModuleType) and not _is_library(value)


def _modules_reached(module: ModuleType, names: tuple[str, ...]) -> list[ModuleType]:
    """`module`, and those that `names` lead to from it, as in `package.util.helper`."""
    reached = [module]
    for each in reached:
        for member in _named(vars(each), names).values():
            if _is_source_module(member) and member not in reached:
                reached.append(member)
    return reached


def _body_of(value: Any) -> FunctionType | None:
    if type(value) is not FunctionType:
        return value.py_func if callable(value) and is_jitted(value) else None
    if _is_library(value) or hasattr(value, "native_source"):
        return None
    # After `importlib.reload`, other modules still hold the old function.
    is_marked = hasattr(value, "jit_options") and value.__qualname__ == value.__name__
    if is_marked and value.__module__ != "__main__":
        latest = value.__globals__.get(value.__name__)
        return latest if isinstance(latest, FunctionType) else value
    return value


def _named(scope: Mapping[str, object], names: tuple[str, ...]) -> dict[str, object]:
    return {name: scope[name] for name in names if name in scope}


def _globals_of(function: FunctionType) -> dict[str, object]:
    return _named(function.__globals__, _read(function.__code__)[2])


@functools.lru_cache(maxsize=4096)
def _read(code: CodeType) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """A hash that comments and line numbers leave alone; all the names used; the global ones."""
    inner = [_read(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    constants = [
        sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
        for constant in code.co_consts
        if not isinstance(constant, CodeType)
    ]
    parts = (code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, constants)
    digest = hashlib.sha256(repr((parts, code.co_argcount, inner)).encode()).hexdigest()
    loaded = {step.argval for step in instructions_of(code) if step.opname == "LOAD_GLOBAL"}
    names = sorted({*code.co_names}.union(*(read[1] for read in inner)))
    return digest, tuple(names), tuple(sorted(loaded))
