import shutil
from pathlib import Path

import snake_env
from tests.helpers import run_python

HUNGER_AFTER_A_STEP = """
    import gymnasium as gym
    from numba.core import event

    with event.install_recorder("numba:run_pass") as compiler:
        env = gym.make("snake_env:SnakeGrid-v0", level="H..*", obs="tabular")
        env.reset(), env.step(0)
    print(env.unwrapped.board.hunger, "compiled" if compiler.buffer else "cached")
"""


def test_imports_and_help_are_light():
    output = run_python("""
        import contextlib, io, sys, snake_env, snake_agents.cli
        sys.argv = ["snake", "--help"]
        with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()) as text:
            snake_agents.cli.main()
        print("eval" in text.getvalue(), {"torch", "pygame", "numba"} & set(sys.modules))
    """)
    assert output == "True set()"


def test_a_second_process_compiles_nothing_until_a_helper_changes(tmp_path):
    package = tmp_path / "snake_env"
    shutil.copytree(
        Path(snake_env.__file__).parent, package, ignore=shutil.ignore_patterns("*.nb?")
    )
    assert run_python(HUNGER_AFTER_A_STEP, tmp_path) == "1 compiled"
    assert run_python(HUNGER_AFTER_A_STEP, tmp_path) == "1 cached"
    params = package / "grid" / "rules.py"
    params.write_text(params.read_text().replace("snake.hunger += 1", "snake.hunger += 10"))
    assert run_python(HUNGER_AFTER_A_STEP, tmp_path) == "10 compiled"


def test_no_kernel_leaves_its_arrays(tmp_path):
    output = run_python(
        "from tests.engine.soak import main; main()",
        Path(__file__).parents[2],
        NUMBA_BOUNDSCHECK="1",
        NUMBA_CACHE_DIR=str(tmp_path),
    )
    assert output == "planted overrun raised\nno overrun"


def test_it_runs_where_no_cache_can_be_written():
    code = """
        import numba.core.caching, gymnasium as gym
        numba.core.caching.CacheImpl._locator_classes = []
        print(gym.make("snake_env:TankPursuit-v0").reset()[0].shape)
    """
    assert run_python(code) == "(34,)"
