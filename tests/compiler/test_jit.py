import builtins
import ctypes
import enum
import functools
import importlib
import math
import os
import random
import sys
import textwrap
import threading
import types

import numba
import numpy as np
import pytest
from filelock import FileLock
from numba.core import codegen, event
from numba.experimental import jitclass
from numba.extending import overload, overload_method, register_jitable

from snake_env.compiler import jit, numba_internals
from snake_env.compiler.code_graph import CodeGraph
from snake_env.compiler.jit import kernel
from snake_env.support.threads import usable_cores
from tests.helpers import GRID, ROOT, digest_of_a_game, run_python

HELPER = """
    from snake_env.compiler.jit import inlined
    BONUS = {bonus}

    @inlined
    def twice(x):
        return {factor} * x + BONUS
"""
MAIN = """
    from helper_of_mine import twice

    def main(x):
        return twice(x) + 1
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(jit, "_builds", {})
    return tmp_path / "cache"


@pytest.fixture
def write_helper(tmp_path, monkeypatch):
    def write(factor=2, bonus=0):
        text = textwrap.dedent(HELPER).format(factor=factor, bonus=bonus)
        (tmp_path / "helper_of_mine.py").write_text(text)

    write(), (tmp_path / "main_of_mine.py").write_text(textwrap.dedent(MAIN))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield write
    for name in ("helper_of_mine", "main_of_mine"):
        sys.modules.pop(name, None)


def as_a_new_process(function, *arguments):
    """Its result, and whether that took a compilation."""
    jit._builds.clear()
    with event.install_recorder("numba:run_pass") as compiler:
        return kernel(function, *arguments)(*arguments), bool(compiler.buffer)


def corner(table):
    return table[0, 1]


def corner_of_first(tables):
    return tables[0][0, 1]


def test_imports_and_help_are_light():
    output = run_python("""
        import contextlib, io, sys, snake_env, snake_agents.cli
        sys.argv = ["snake", "--help"]
        with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()) as text:
            snake_agents.cli.main()
        print("eval" in text.getvalue(), {"torch", "pygame", "numba"} & set(sys.modules))
    """)
    assert output == "True set()"


def test_an_edit_after_the_import_is_never_cached_under_the_old_code(cache, write_helper, tmp_path):
    main = importlib.import_module("main_of_mine").main
    write_helper(factor=30)
    assert as_a_new_process(main, 1) == (3, True)
    assert as_a_new_process(main, 1) == (3, False)
    code = """
        from numba.core import event
        from main_of_mine import main
        from snake_env.compiler.jit import kernel
        with event.install_recorder("numba:run_pass") as compiler:
            print(kernel(main, 1)(1), bool(compiler.buffer))
    """
    outputs = [run_python(code, tmp_path, NUMBA_CACHE_DIR=str(cache)) for _ in range(2)]
    assert outputs == ["31 True", "31 False"]


def test_a_reloaded_helper_or_a_changed_constant_takes_effect(cache, write_helper):
    main = importlib.import_module("main_of_mine").main
    assert kernel(main, 1)(1) == 3
    write_helper(factor=5, bonus=100)
    helper = importlib.reload(sys.modules["helper_of_mine"])
    assert kernel(main, 1)(1) == 106
    helper.BONUS = 200
    assert kernel(main, 1)(1) == 206


def test_a_second_process_compiles_nothing_of_a_game():
    code = """
        import gymnasium as gym, snake_agents
        from numba.core import event
        with event.install_recorder("numba:run_pass") as compiler:
            env = gym.make("snake_env:SnakeGrid-v0")
            env.step(snake_agents.make("greedy", env).predict(env.reset()[0])[0])
        print(bool(compiler.buffer))
    """
    exec(textwrap.dedent(code), {})
    assert run_python(code) == "False"


@pytest.mark.parametrize("damage", [lambda it: b"", lambda it: it[:99], lambda it: it[::-1]])
def test_a_damaged_cache_file_is_compiled_anew(cache, damage):
    table = np.eye(2)
    as_a_new_process(corner, table)
    (path,) = cache.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert [as_a_new_process(corner, table) for _ in range(2)] == [(0, True), (0, False)]


def test_it_runs_where_no_cache_can_be_written(cache):
    cache.write_text("a file where the folder should be")
    assert [as_a_new_process(corner, np.eye(2)) for _ in range(2)] == [(0, True)] * 2


def test_a_kernel_refuses_an_array_in_another_order():
    """It fails, too, if the private parts of Numba that the pipelines build on have moved."""
    table = np.arange(6.0).reshape(2, 3)
    alone, nested = kernel(corner, table), kernel(corner_of_first, (table, 1))
    assert alone(table) == nested((table, 1)) == alone(table[:1]) == 1
    for other in (np.asfortranarray(table), table[:, ::2], table[::-1], table[:, :2]):
        for call in (lambda it=other: alone(it), lambda it=other: nested((it, 1))):
            with pytest.raises(TypeError, match="C order"):
                call()


def test_a_kernel_runs_without_reference_counting():
    """Numba's option for it is private."""
    with pytest.raises(numba.core.errors.NumbaError, match="NRT"):
        kernel(lambda count: np.zeros(count).sum(), 1)


def doubled(number):
    return 2 * number


def quadrupled(number):
    return doubled(doubled(number))


@pytest.mark.skipif(not numba_internals.AS_PART, reason="this Numba takes the stock pipeline")
def test_only_the_kernel_becomes_machine_code(cache, monkeypatch):
    kernel(corner, np.eye(2))  # Numba makes its own runtime first
    library, made = codegen.JITCodeLibrary, []
    finish = library._finalize_specific
    monkeypatch.setattr(library, "_finalize_specific", lambda it: [made.append(it), finish(it)])
    assert kernel(lambda number: quadrupled(number) + doubled(number), 1)(5) == 30
    assert len(made) == 1


def odd_numbers(stop):
    for number in range(1, stop, 2):  # noqa: UP028
        yield number


def shouted(pair):
    print(pair[0])
    return -doubled(pair[1])


def test_a_callee_can_print_yield_and_be_called_by_numbas_own_functions(cache, capsys):
    @jit.checked
    def largest(stop):
        pairs = [(0.5, it) for it in odd_numbers(stop)]
        return sorted(pairs, key=lambda it: shouted(it))[0][1]

    def outer(stop):
        return largest(stop)

    assert [as_a_new_process(outer, 6) for _ in range(2)] == [(5, True), (5, False)]
    assert capsys.readouterr().out.split() == ["0.5"] * 6


def test_a_process_waits_for_the_kernel_that_another_is_compiling(cache):
    as_a_new_process(corner, np.eye(2))
    (path,) = cache.rglob("*.nbc")
    draft = path.rename(cache / "draft")
    other = FileLock(path.with_suffix(".lock"), thread_local=False)
    other.acquire()
    threading.Timer(0.3, lambda: [draft.rename(path), other.release()]).start()
    assert as_a_new_process(corner, np.eye(2)) == (0, False)


def test_a_function_prints_after_print_has_been_replaced_and_put_back(cache, capsys, monkeypatch):
    """Ray replaces it."""
    with monkeypatch.context() as patch:
        patch.setattr(builtins, "print", functools.partial(print, flush=True))
        kernel(jit.checked(lambda number: print("replaced", number)), 1)(1)
    kernel(jit.checked(lambda number: print("restored", number)), 1)(2)
    assert capsys.readouterr().out == "replaced 1\nrestored 2\n"


def by_jitclass(factor):
    @jitclass([("number", numba.int64)])
    class Scaler:
        def __init__(self, number):
            self.number = number

        def scaled(self):
            return factor * self.number

    return lambda number: Scaler(number).scaled()


def by_overload(factor):
    def scaled(number):
        raise NotImplementedError

    overload(scaled)(lambda number: lambda number: factor * number)
    return lambda number: scaled(number)


def by_vectorize(factor):
    scaled = numba.vectorize(["int64(int64)"])(lambda number: factor * number)
    return lambda number: scaled(number)


def by_cfunc(factor):
    scaled = numba.cfunc("int64(int64)")(lambda number: factor * number)
    return lambda number: scaled(number)


@pytest.mark.parametrize("make", [by_jitclass, by_overload, by_vectorize, by_cfunc])
def test_what_cannot_be_hashed_is_never_reused(cache, make):
    assert [kernel(jit.checked(make(factor)), 1)(10) for factor in (2, 3)] == [20, 30]
    assert not list(cache.rglob("*.nbc"))


class Secretive(float):
    def __repr__(self):
        return "a number"


def is_hashable(value):
    graph = CodeGraph({}, {})
    graph.describe(value)
    return graph.is_hashable


def test_only_what_can_be_seen_into_is_hashed():
    colour = enum.IntEnum("colour", "red green")
    plain = (np.float32(1), np.dtype(int), 1j, colour, colour.red, ValueError, numba.int64)
    functions = (np.sin, np.zeros, np.random.rand, random.random, math.hypot, numba.typed.List)
    for value in (*plain, *functions, register_jitable(lambda: 1), numba.njit(lambda: 1)):
        assert is_hashable(value), value
    pointer = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 1)
    for value in (Secretive(1), Secretive, object(), np.array([None]), pointer, {"a": 1}):
        assert not is_hashable(value), value


def test_a_users_overload_of_a_librarys_function_or_method_is_not_hashed():
    overload(np.busday_count)(lambda start, stop: None)
    overload_method(numba.types.Array, "total_of_mine")(lambda array: None)
    assert not is_hashable(lambda: np.busday_count(1, 2))
    renamed = np.busday_count
    assert not is_hashable(lambda: renamed(1, 2))
    assert not is_hashable(lambda array: array.total_of_mine())
    assert is_hashable(lambda array: np.cumsum(array).sum())


def test_a_users_function_that_calls_a_builtin_is_hashed():
    """Numba overloads these for a `jitclass`, with functions that name no module."""
    kernel(corner, np.eye(2))  # by now Numba has loaded all its overloads
    assert is_hashable(lambda array: abs(len(array)) + hash(1) + pow(2, 2))


def test_a_module_inside_a_package_is_reached_and_hashed(cache):
    package, util = types.ModuleType("package"), types.ModuleType("package.util")
    package.util, util.package, util.doubled = util, package, doubled
    for util.BONUS in (1, 2):
        function = kernel(lambda x: package.util.doubled(x) + package.util.package.util.BONUS, 1)
        assert function(10) == 20 + util.BONUS


@pytest.mark.skipif(sys.platform == "win32", reason="it hides the home as POSIX keeps it")
def test_an_untested_numba_with_no_jit_no_home_and_another_print_plays_the_same(tmp_path):
    """All at once, since each process has to compile the game."""
    code = """
        import builtins, os, pwd, sys
        sys.path.append(os.environ["REPOSITORY"])
        def safe_print(*values, real=print, **options):
            real(*values, **options)
        builtins.print = safe_print
        for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
            os.environ.pop(name, None)
        pwd.getpwuid = {}.__getitem__
        import numba
        numba.version_info = numba.version_info._replace(short=(9, 0))
        from tests.compiler import test_jit as here
        from tests.helpers import GRID, digest_of_a_game

        print(digest_of_a_game(GRID), "snake_env.compiler.quick_pipeline" in sys.modules)
        here.test_a_kernel_refuses_an_array_in_another_order()
        here.test_a_kernel_runs_without_reference_counting()
        print(os.listdir())
        numba.config.CACHE_DIR = "cache"
        loud = here.jit.checked(lambda number: here.shouted((0.5, number)))
        print([here.as_a_new_process(loud, 2) for _ in range(2)])
    """
    environment = {"NUMBA_DISABLE_JIT": "1", "REPOSITORY": str(ROOT)}
    assert run_python(code, tmp_path, **environment).splitlines() == [
        f"{digest_of_a_game(GRID)} False",
        "[]",
        *["0.5"] * 2,
        "[(-4, True), (-4, False)]",
    ]


@pytest.mark.parametrize(
    ("limits", "cores"),
    [
        ({}, 6),
        ({"OMP_NUM_THREADS": "4,2"}, 4),
        ({"OMP_NUM_THREADS": "4", "NUMBA_NUM_THREADS": "3"}, 3),
        ({"OMP_NUM_THREADS": "", "NUMBA_NUM_THREADS": "64"}, 6),
        ({"OMP_NUM_THREADS": "0"}, 6),
    ],
)
def test_usable_cores_is_the_least_of_the_limits(monkeypatch, limits, cores):
    monkeypatch.setattr("loky.cpu_count", lambda: 6)  # it reads the container's quota
    monkeypatch.setattr(os, "environ", limits)
    assert usable_cores() == cores
