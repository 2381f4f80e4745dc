import importlib
import sys
import textwrap
import threading

import numba
import numpy as np
import pytest
from filelock import FileLock
from numba.core import codegen, event

from snake_env.engine import jit
from snake_env.engine.jit import kernel
from tests.helpers import run_python

HELPER = """
    from snake_env.engine.jit import inlined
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
        from snake_env.engine.jit import kernel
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
    """It fails, too, if the private parts of Numba that `numba_internals` builds on have moved."""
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


def test_a_kernel_that_is_put_off_is_compiled_when_it_is_called(cache):
    with jit.put_off():
        later = kernel(corner, np.eye(2))
    assert not jit._builds and later(np.ones((2, 2))) == 1
