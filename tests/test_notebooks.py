"""What a real kernel shows. All the cells run once, in one kernel."""

import base64
import io
import sys
from types import SimpleNamespace

import gymnasium as gym
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from PIL import Image

import snake_env
from snake_agents.storage import runs
from snake_env.support.notebook import in_notebook

MOVES = [0, 1, 1, 2, 0]
SHOWN = {
    "board": "env.unwrapped.board",
    "wrapped": "gym.wrappers.RecordEpisodeStatistics(env)",
    "vector": "gym.wrappers.vector.DictInfoToList(envs)",
    "parallel": "parallel",
    "turns": "parallel_to_aec(parallel)",
    "crowd": "crowd = snake_env.crowd_env('colony'); crowd.reset(); crowd",
    "SB3": "VecMonitor(venv)",
}
CELLS = {
    "imports": """
import signal, time, warnings
import gymnasium as gym, numpy as np, snake_agents, snake_env
from pettingzoo.utils import parallel_to_aec
from stable_baselines3.common.vec_env import VecMonitor
from snake_agents.training.monitor import TrainingMonitor
warnings.filterwarnings("ignore", "The environment is already wrapped")
""",
    "closed": f"""
hurried = gym.make("SnakeGrid-v0", render_mode="human")
hurried.unwrapped.metadata["render_fps"] = 0
hurried.reset(seed=3)
for move in {MOVES}:
    hurried.step(move)
hurried.close()
""",
    "first": "env = gym.make('SnakeGrid-v0', render_mode='human'); env.reset(seed=3);",
    "later": f"""
began = time.monotonic()
for move in {MOVES}:
    env.step(move)
assert time.monotonic() - began > 4 / env.metadata["render_fps"]
""",
    "others": """
envs = gym.make_vec("SnakeGrid-v0", 2, render_mode="human")
venv = snake_env.sb3.make_vec_env("grid", 2, render_mode="human")
parallel = snake_env.parallel_env("battle", "human")
envs.reset(), venv.reset(), parallel.reset()
envs.step([0, 0]), venv.step(np.zeros(2, int)), parallel.step(dict.fromkeys(parallel.agents, 0));
""",
    **SHOWN,
    "not reset": "gym.make('SnakeGrid-v0')",
    "not ours": "other = gym.make('CartPole-v1'); other.reset(); other",
    "own picture": """
class Drawn(gym.Wrapper):
    def _repr_png_(self):
        return b"mine"
Drawn(env)
""",
    "interrupted": """
usual = TrainingMonitor.note
def note(self, steps, scores):
    TrainingMonitor.note = usual
    signal.raise_signal(signal.SIGINT)
    return usual(self, steps, scores)
TrainingMonitor.note = note
snake_agents.train("grid", steps=40_000, out="run")
""",
    "resumed": "run = snake_agents.resume('run')",
    "run": "snake_agents.resume(run, steps=60_000)",
    "file": "run / 'run.json'",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notebook")


@pytest.fixture(scope="module")
def saved(folder):
    """Each cell's outputs, as the saved notebook holds them."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    cells = dict(zip(CELLS, notebook.cells, strict=True))
    cells["interrupted"].metadata.tags = ["raises-exception"]
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return {name: cell.outputs for name, cell in cells.items()}


def pictures(outputs):
    pngs = [output.data["image/png"] for output in outputs if "image/png" in output.get("data", {})]
    return [np.array(Image.open(io.BytesIO(base64.b64decode(png)))) for png in pngs]


def frame_after(moves):
    env = gym.make("SnakeGrid-v0", render_mode="rgb_array")
    env.reset(seed=3)
    for move in moves:
        env.step(move)
    return env.render()


@pytest.mark.parametrize(("cell", "moves"), [("closed", MOVES), ("first", []), ("later", MOVES)])
def test_human_mode_leaves_each_cell_one_picture_of_its_last_frame(saved, cell, moves):
    assert len(saved[cell]) == 1
    np.testing.assert_array_equal(pictures(saved[cell]), [frame_after(moves)])


def test_every_interface_has_human_mode_in_a_cell(saved):
    assert len(pictures(saved["others"])) == len(saved["others"]) == 3


@pytest.mark.parametrize("cell", SHOWN)
def test_a_board_or_an_env_ends_a_cell_as_a_picture(saved, cell):
    (picture,) = pictures(saved[cell])
    if cell in ("board", "wrapped"):
        np.testing.assert_array_equal(picture, frame_after(MOVES))


def test_other_envs_show_as_they_did(saved):
    for cell in ("not reset", "not ours"):
        assert [list(output.data) for output in saved[cell]] == [["text/plain"]]
    assert base64.b64decode(saved["own picture"][0].data["image/png"]) == b"mine"


def test_an_interrupted_training_names_the_call_that_goes_on(saved, folder):
    said = "".join(output.get("text", "") for output in saved["interrupted"])
    assert said == "Interrupted. To go on: snake_agents.resume('run')\n"
    assert saved["interrupted"][-1].ename == "KeyboardInterrupt"
    assert runs.read_record(folder / "run")["steps"] >= 60_000


def test_training_leaves_a_full_bar_and_a_curve(saved):
    bar, curve = saved["resumed"]
    assert 'value="1.000"' in bar.data["text/html"] and "100%" in bar.data["text/plain"]
    assert len(pictures([curve])) == 1


def test_a_run_that_ends_its_cell_shows_its_curve_once(saved, folder):
    page, record = saved["run"][-1].data["text/html"], runs.read_record(folder / "run")
    assert page.count("<img") == 1 and not pictures(saved["run"])
    assert f">{record['steps']:,}<" in page
    assert list(saved["file"][0].data) == ["text/plain"]


@pytest.mark.parametrize(
    ("shell", "others", "expected"),
    [
        (SimpleNamespace(kernel=object()), [], True),
        (SimpleNamespace(kernel=object()), ["spyder_kernels"], False),
        (SimpleNamespace(), [], False),
        (None, [], False),
    ],
)
def test_only_a_notebooks_kernel_counts(monkeypatch, shell, others, expected):
    for name in ("IPython", *others):
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(get_ipython=lambda: shell))
    assert in_notebook() is expected


def test_asking_does_not_import_ipython(monkeypatch):
    monkeypatch.delitem(sys.modules, "IPython", raising=False)
    assert not in_notebook() and "IPython" not in sys.modules


def test_boards_and_envs_print_readably():
    env = gym.make("SnakeGrid-v0", level="H..*\n....").unwrapped
    assert repr(env.board) == "<GridView, before the first reset>"
    env.reset()
    assert repr(env.board) == "<GridView\nH..*\n....\n>"
    assert repr(env) == "<GridEnv<SnakeGrid-v0>>"
    assert "object at" not in repr(snake_env.parallel_env("battle"))
