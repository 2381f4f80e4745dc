import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from snake_agents import evaluate, train
from snake_agents.evaluation import workers
from snake_agents.evaluation.shipping import Payload
from snake_agents.evaluation.workers import LostWorker, run_tasks
from snake_agents.sources.parse import guard_opponents, parse_agent
from snake_agents.support.files import write_files
from snake_agents.support.options import parse_grid
from snake_agents.support.trust import is_trusting, trusting
from snake_env.support.checks import BadValue
from tests.helpers import keep_ray_at_home

SWEEP = "sweep grid --algo neural --steps 3000 --vary size=4,(4,6) --seeds 2 --episodes 20 --json"
CLUSTER = """
import ray, sys
place = {"_node_ip_address": "127.0.0.1", "_temp_dir": sys.argv[1]}
head = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=2**27, **place)
print(head.address_info["address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""
DIES_ONCE = "import os; os.path.exists(mark) or (open(mark, 'w'), os._exit(1))"


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        for name, value in keep_ray_at_home(folder).items():
            patch.setenv(name, value)
        with subprocess.Popen(
            [sys.executable, "-c", CLUSTER, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as head:
            yield head.stdout.readline().strip()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("on_ray", [False, True])
def test_a_lost_worker_costs_only_its_task(request, tmp_path, on_ray):
    tasks = {
        "once": (DIES_ONCE, {"mark": str(tmp_path / "mark")}),
        "always": ("import os; os._exit(1)", {}),
        "bad": ("from snake_env.support import checks; checks.seed(-1)", {}),
        "good": ("pass", {}),
    }
    results = dict(
        run_tasks(exec, tasks, 2, request.getfixturevalue("cluster") if on_ray else None)
    )
    kinds = {key: type(result) for key, result in results.items()}
    assert kinds == {
        "once": type(None),
        "always": LostWorker,
        "bad": BadValue,
        "good": type(None),
    }


def command(line, cwd):
    output = subprocess.check_output(
        [sys.executable, "-m", "snake_agents", *line.split()], cwd=cwd, timeout=200
    )
    return json.loads(output)


def test_a_sweep_is_the_same_anywhere_and_a_rerun_skips_what_is_finished(snake, cluster, tmp_path):
    here = json.loads(snake(f"{SWEEP} --out here"))["rows"]
    on_ray = command(f"{SWEEP} --out ray --ray {cluster}", tmp_path)["rows"]
    assert [it["scores"] for it in here] == [it["scores"] for it in on_ray]
    assert (
        len(here) == 2
        and here[0]["interval"][0] < here[0]["mean_score"]
        and len(here[0]["runs"]) == 2
    )
    kept, lost = here[0]["runs"]
    stamp = Path(kept, "net.npz").stat().st_mtime_ns
    shutil.rmtree(lost)
    assert json.loads(snake(f"{SWEEP} --out here"))["rows"] == here
    assert Path(kept, "net.npz").stat().st_mtime_ns == stamp
    assert "95% over seeds" in snake(f"{SWEEP[:-7]} --out here")


def test_a_bench_is_the_same_anywhere(snake, cluster, tmp_path):
    Path("mine.py").write_text("def fit(task): return 'greedy'\ndef act(board): return 0")
    line = "bench --algo neural --algo mine.py:fit --agent mine.py --task walls --quick --seeds 1"
    line += " --episodes 5 --move-timeout 20 --json"
    here = json.loads(snake(f"{line} --out here"))["agents"]
    assert len(here) == 3 and here == command(f"{line} --ray {cluster}", tmp_path)["agents"]


def test_eval_is_the_same_anywhere(snake, cluster, tmp_path):
    Path("pupils").mkdir()
    Path("pupils/helper.py").write_text("from random import randrange")
    Path("pupils/a.py").write_text("import helper\ndef act(board): return helper.randrange(3)")
    Path("level.txt").write_text("....\n.#..\n....")
    run = train("grid", "neural", steps=50, progress=False, obs="lookahead")  # it needs no torch
    agents = f"{run} pupils/a.py pupils/helper.py --agent random --move-timeout 20"
    Path("pay.py").write_text("def steady(board, events): return 2.0")
    options = "--set level=level.txt --set rewards=pay.py:steady --set obs=lookahead"
    line = f"eval grid {agents} {options} --episodes 515 --json"
    results = [
        json.loads(snake(line)),
        *(command(f"{line} {it}", tmp_path) for it in ("--workers 2", f"--ray {cluster}")),
    ]
    for result in results:
        for row in result["agents"]:
            del row["seconds_per_move"], row["failure"]
            assert row["mean_return"] == 2 * row["mean_steps"]
    assert results == [results[0]] * 3
    line = (
        "tournament arena pupils/a.py random --seeds 1 --set max_steps=20 --move-timeout 20 --json"
    )
    far = command(f"{line} --ray {cluster}", tmp_path)
    assert far["agents"] == json.loads(snake(line))["agents"]


@pytest.mark.filterwarnings("ignore")
def test_a_connection_to_ray_is_used_and_left_open(cluster):
    import ray

    with ray.init(cluster, logging_level="error"):
        assert dict(run_tasks(abs, {"a": (-1,)}, None, cluster)) == {"a": 1}
        assert ray.is_initialized()


def test_a_worker_has_the_callers_trust_and_raises_its_bugs():
    with trusting():
        assert dict(run_tasks(is_trusting, {"a": ()}, 2, None)) == {"a": True}
    with pytest.raises(ValueError, match="invalid literal"):
        dict(
            run_tasks(
                exec, {"bug": ("int('x')",), "long": ("__import__('time').sleep(999)",)}, 2, None
            )
        )


def test_a_payload_plays_after_its_files_are_gone(tmp_path):
    (file := tmp_path / "a.py").write_text("def act(board): return 'left'")
    agents, options = [parse_agent(file, "arena", 20)], {"opponents": [file, "fuzzy"], "snakes": 3}
    expected = evaluate(file, "arena", 2, **options).steps.tolist()
    payload = Payload.of(agents, guard_opponents(options, "arena", 20), is_remote=True)
    file.unlink()
    with payload.opened() as ((agent,), options):
        assert evaluate(agent, "arena", 2, **options).steps.tolist() == expected


READS_DATA = """
from pathlib import Path
HERE = Path(__file__).parent
FIRST = (HERE / "first.txt").read_text()
class Mine:
    def __init__(self):
        self.second = (HERE / "data" / "second.txt").read_text()
    def act(self, board):
        return FIRST + self.second + (HERE / "third.txt").read_text()
"""


@pytest.mark.parametrize("move_timeout", [None, 20])
def test_a_payload_takes_the_data_that_a_file_reads(tmp_path, move_timeout):
    files = {"a.py": READS_DATA, "first.txt": "r", "data/second.txt": "ig", "third.txt": "ht"}
    contents = {name: text.encode() for name, text in files.items()}
    write_files(folder := tmp_path / "mine", contents | {"private.txt": b""})
    source = parse_agent(folder / "a.py", "grid", move_timeout)
    expected = evaluate(source, "grid", 1).steps.tolist()
    payload = Payload.of([source], {}, is_remote=True, plays=True)
    shutil.rmtree(folder)
    with payload.opened() as ((agent,), _):
        assert evaluate(agent, "grid", 1).steps.tolist() == expected
        assert not (agent.path.parent / "private.txt").exists()


def test_values_to_vary():
    assert parse_grid(["algo=ppo, dqn", "recipe.layers=(8,8),[4]", "wrap=true"]) == {
        "algo": ["ppo", "dqn"],
        "recipe.layers": [(8, 8), [4]],
        "wrap": [True],
    }


def test_cuda_asks_ray_for_a_gpu(snake, monkeypatch):
    class Asked(Exception):
        pass

    def remote(**options):
        raise Asked(options["num_gpus"])

    resources = {"CPU": 2}
    ray = SimpleNamespace(
        is_initialized=lambda: True, cluster_resources=resources.copy, remote=remote
    )
    monkeypatch.setitem(sys.modules, "ray", ray)
    for line in ("sweep grid --steps 9 --ray mock", "bench --task walls --ray mock"):
        resources["GPU"] = 0
        assert "has no GPU" in snake(f"{line} --device cuda")
        assert "Ray chooses each run's GPU" in snake(f"{line} --device cuda:1")
        resources["GPU"] = 1
        for device, gpus in (("cpu", "0"), ("cuda", "1")):
            with pytest.raises(Asked, match=gpus):
                snake(f"{line} --device {device}")


def test_a_script_is_not_run_again_and_its_tasks_can_start_processes(tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "socket.py").write_text("raise SystemExit('a student wrote this')")
    (tmp_path / "scripts/mine.py").write_text(
        "import multiprocessing, os\n"
        "from snake_agents.evaluation.workers import run_tasks\n"
        "open('log', 'a').write('ran')\n"
        "def task():\n"
        "    os.chdir('scripts')\n"
        "    with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
        "        return pool.apply(abs, (-3,))\n"
        "print(dict(run_tasks(task, {'a': ()}, 2, None)))"
    )
    output = subprocess.check_output([sys.executable, "scripts/mine.py"], cwd=tmp_path, timeout=200)
    assert (output.strip(), (tmp_path / "log").read_text()) == (b"{'a': 3}", "ran")


def test_a_worker_with_a_head_start_takes_the_tasks_and_one_that_is_not_needed_is_ended():
    with workers.head_start(2, exec, "import os; os.environ['WARMED'] = 'yes'; 1 / 0"):
        tasks = {"seen": ("__import__('os').environ.get('WARMED')",)}
        assert dict(run_tasks(eval, tasks, 2, None)) == {"seen": "yes"}
        (spare,) = workers._early_workers
        (process,) = spare._pool._processes.values()
    assert not process.is_alive() and not workers._early_workers


def test_a_payload_takes_the_data_that_an_options_code_reads(tmp_path):
    code = b"""from pathlib import Path
PAY = float((Path(__file__).parent / "pay.txt").read_text())
def steady(board, events): return PAY"""
    write_files(folder := tmp_path / "mine", {"pay.py": code, "pay.txt": b"2"})
    options = {"rewards": f"{folder / 'pay.py'}:steady"}
    payload = Payload.of([parse_agent("random", "grid")], options, is_remote=True)
    assert payload.options["rewards"].files.keys() == {"pay.py", "pay.txt"}
