"""Runs hold what they need, and run none of it for a stranger."""

import base64
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import platformdirs
import pytest
from stable_baselines3 import A2C
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from snake_agents import evaluate, export, resume, train
from snake_agents.policies.net import Net, load_net, save_net
from snake_agents.storage import runs
from snake_agents.support import trust
from snake_agents.support.trust import NeedsTrust, trusting
from snake_agents.training.bundling import gather
from snake_env.sb3 import make_vec_env
from snake_env.support.checks import BadValue
from tests.helpers import ARENA, DATA, GRID

BRIEFLY = {"steps": 200, "progress": False}
#: A little more than the stored run has trained.
ONWARD = 4_200_500
SHORT = {"max_steps": 20}
#: Importing it leaves a file in the working folder.
MARKING = "import pathlib\npathlib.Path('ran').touch()\n"
BOB = "import marking\n\ndef act(board):\n    return 1\n"
NETWORK = """
import marking
from stable_baselines3.common.torch_layers import FlattenExtractor

class Net(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations
"""
SIGHT = """
import gymnasium as gym
import marking
import numpy as np
import snake_env

@snake_env.observation(gym.spaces.Box(-1, 1, (2,), np.float32))
def compass(board, out):
    if len(board.food):
        out[0] = np.sign(board.food[0][0] - board.head[0])
        out[1] = np.sign(board.food[0][1] - board.head[1])
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("code").mkdir()
    for name, text in {"marking": MARKING, "bob": BOB, "net": NETWORK, "sight": SIGHT}.items():
        Path("code", f"{name}.py").write_text(text)


def has_run():
    """Whether the code was imported since this was last asked."""
    found = Path("ran").exists()
    Path("ran").unlink(missing_ok=True)
    return found


def edited(run, options=(), recipe=(), **fields):
    record = json.loads(Path(run, "run.json").read_text())
    record["options"].update(options), record["recipe"].update(recipe)
    Path(run, "run.json").write_text(json.dumps(record | fields))
    return Path(run)


def stored(**changes):
    return edited(shutil.copytree(DATA / "run-format-1", "stored"), **changes)


def played(agent, env_id=GRID, **options):
    report = evaluate(agent, env_id, 3, **options)
    return report.steps.tolist(), report.scores.tolist()


def test_a_run_outlives_its_network_and_runs_it_only_for_its_owner(stranger):
    run = train(GRID, out="a", size=6, recipe={"network": "code/net.py:Net"}, **BRIEFLY)
    before = played(run)
    shutil.rmtree("code")
    run = run.rename("moved")
    assert played(run) == played(run / "model.zip") == before
    resume(run, steps=runs.read_record(run)["steps"] + 200, progress=False)
    after = played(run)

    stranger(), has_run()
    for use in (played, lambda it: resume(it, steps=20_000), lambda it: export(it, "a.onnx")):
        with pytest.raises(NeedsTrust, match=r"net\.py:Net.*trust=True"):
            use(run)
    assert not has_run()
    assert played(run, trust=True) == after
    assert has_run()
    resume(run, steps=runs.read_record(run)["steps"] + 200, progress=False, trust=True)
    with pytest.raises(NeedsTrust):  # leave given once is not kept
        played(run)


def test_a_run_and_its_weights_outlive_its_observation(stranger):
    recipe = {"frames": 2, "normalize": True}
    run = train(GRID, out="a", obs="code/sight.py:compass", recipe=recipe, **BRIEFLY)
    before = played(run)
    Path("code/sight.py").write_text("raise SystemExit")
    assert played(run) == before
    weights = export(run, "policy.npz")
    shutil.rmtree("code"), shutil.rmtree(run)
    assert played(weights) == before

    stranger(), has_run()
    with pytest.raises(NeedsTrust):
        played(weights)
    assert not has_run()
    assert played(weights, trust=True) == before


def test_any_change_to_what_a_run_holds_makes_it_a_strangers():
    run = train(GRID, out="a", size=6, recipe={"network": "code/net.py:Net"}, **BRIEFLY)
    (helper,) = (it.relative_to(run) for it in run.glob("held/*/marking.py"))
    changes = [
        lambda it: (it / helper).write_text(MARKING + "# more"),
        lambda it: (it / helper).with_name("extra.py").touch(),
        lambda it: (it / helper).with_name("linked").symlink_to(Path("code").resolve()),
        lambda it: edited(it, recipe={"network": "code/net.py:Net"}),
    ]
    has_run()
    for number, change in enumerate(changes):
        copy = Path(shutil.copytree(run, f"copy-{number}"))
        assert runs.is_trusted(copy)
        change(copy)
        with pytest.raises(NeedsTrust):
            played(copy)
    assert not has_run()


def test_a_run_outlives_every_kind_of_opponent(stranger):
    rival = train(ARENA, out="rival", opponents="code/bob.py", **SHORT, **BRIEFLY)
    live = A2C("MlpPolicy", VecNormalize(VecFrameStack(make_vec_env(ARENA, 2), 2))).learn(10)
    live.save("code/model.zip"), live.get_env().save("code/vecnormalize.pkl")
    weights = export(live, "code/policy.npz")
    opponents = [rival, "code/bob.py", "code/model.zip", weights, live, "random"]
    run = train(ARENA, out="a", snakes=7, opponents=opponents, **SHORT, **BRIEFLY)
    before = played(run, ARENA, opponents=opponents)
    shutil.rmtree("code"), shutil.rmtree(rival)
    run = run.rename("moved")
    assert played(run, ARENA) == before
    assert len(list(run.glob("held/**/bob.py"))) == 1  # the rival's own opponent stays behind

    stranger(), has_run()
    with pytest.raises(NeedsTrust, match=r"bob\.py"):
        played(run, ARENA)
    played(run, ARENA, opponents="random")
    gym.make(ARENA, opponents=run).reset()
    assert not has_run()


def test_an_opponent_that_trained_on_is_another_opponent():
    def planned():
        record = {"env_id": ARENA, "options": {}, "recipe": {}}
        gather(record, {"opponents": rival})
        return record["options"]

    rival = train(ARENA, "neural", out="rival", **SHORT, **BRIEFLY)
    before = planned()
    rival = rival.rename("moved")
    assert planned() == before
    resume(rival, steps=runs.read_record(rival)["steps"] + 200, progress=False)
    assert planned() != before


def test_a_strangers_code_does_not_become_trusted_by_being_trained_against(stranger):
    rival = train(ARENA, out="rival", recipe={"network": "code/net.py:Net"}, **SHORT, **BRIEFLY)
    stranger(), has_run()
    with pytest.raises(NeedsTrust):
        train(ARENA, "neural", out="a", opponents=rival, **SHORT, **BRIEFLY)
    with pytest.raises(NeedsTrust):
        gym.make(ARENA, opponents=rival).reset()
    assert not has_run()
    run = train(ARENA, "neural", out="a", opponents=rival, trust=True, **SHORT, **BRIEFLY)
    played(run, ARENA)
    with pytest.raises(NeedsTrust):
        played(rival, ARENA)


@pytest.mark.parametrize(
    "options",
    [
        {"obs": "code/marking.py:sight"},
        {"obs": "code.marking:sight"},
        {"obs": "sight.py311.pkl"},
        {"obs": "held/../../code/marking.py:sight"},
        {"level": "../levels/secret.txt"},
        {"level": ["cross", "/etc/hostname"]},
        {"opponents": ["random", "code/bob.py"]},
        {"opponents": "../another-run"},
        {"opponents": "held/00/../../../another-run"},
        {"opponents": "http://127.0.0.1:9/"},
        {"game": "code.marking:Game"},
    ],
)
def test_whatever_a_record_names_outside_needs_trust(options, snake):
    run = stored(options=options)
    for command in ("eval grid --agent", "watch grid --record a.gif --agent"):
        assert "--trust" in snake(f"{command} {run}")
    assert "--trust" in snake(f"train --resume {run} --steps {ONWARD}")
    assert not has_run()


def test_a_stored_runs_reward_function_needs_trust_only_to_train_on():
    run = Path(shutil.copytree(DATA / "run-format-2", "stored"))
    assert evaluate(run, GRID, 20).mean_score > 4  # it stacks and normalises its frames
    with pytest.raises(NeedsTrust, match="rewards"):
        resume(run, steps=70_000)
    with trusting():
        reference = runs.options_of(run)["rewards"]
    assert Path(reference.removesuffix(":careful")).is_file()


@pytest.mark.parametrize("name", ["net-format-1.npz", "net-format-2.npz"])
def test_a_net_that_names_code_needs_trust(name):
    net, about = load_net(DATA / name)
    save_net("net.npz", net, about | {"game": "grid", "options": {"obs": "code/marking.py:look"}})
    with pytest.raises(NeedsTrust):
        played("net.npz")
    assert not has_run()


def test_code_in_a_net_is_not_unpacked_outside_its_folder(tmp_path):
    net, about = load_net(DATA / "net-format-2.npz")
    name = str(tmp_path / "escaped.py")
    save_net("net.npz", net, about | {"options": {"obs": "a.py:sight"}, "code": {name: ""}})
    with trusting(), pytest.raises(BadValue, match="leaves its folder"):
        played("net.npz")
    assert not Path(name).exists()


def test_resuming_writes_through_no_link():
    run, other = stored(), Path("other.txt")
    other.write_text("mine")
    (run / ".draft-run.json").symlink_to(other.resolve())
    with pytest.raises(BadValue, match="is a link"):
        resume(run, steps=ONWARD)
    runs.write_record(run, runs.read_record(run))
    assert other.read_text() == "mine"


@pytest.mark.parametrize(
    "fields",
    [
        {"format": "1"},
        {"format": 99},
        {"env_id": "code.marking:SnakeGrid-v0"},
        {"env_id": None},
        {"options": {"obs": 3}},
        {"recipe": {"network": ["a"]}},
        {"steps": "many"},
        {"goal": {"score": 1}},
        {"curve": [3]},
    ],
)
def test_a_malformed_record_is_named(fields):
    with pytest.raises(BadValue, match=r"run\.json"):
        played(stored(**fields))


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', "[" * 10**5, "\udcff"])
def test_so_is_one_that_is_no_record(text):
    (stored() / "run.json").write_text(text, errors="surrogateescape")
    with pytest.raises(BadValue, match=r"run\.json"):
        played("stored")


def test_a_record_that_an_editor_saved_opens():
    path = stored() / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()), indent=1), "utf-8-sig", newline="\r\n")
    assert runs.options_of(path.parent)["win_score"] == 50


def test_weights_carry_their_opponents_and_run_them_only_for_their_owner(stranger):
    rival = train(ARENA, out="rival", recipe={"network": "code/net.py:Net"}, **SHORT, **BRIEFLY)
    run = train(ARENA, out="a", snakes=3, opponents=[rival, "code/bob.py"], **SHORT, **BRIEFLY)
    before, weights = played(run, ARENA), export(run, "policy.npz")
    shutil.rmtree("code"), shutil.rmtree(rival), has_run()
    assert played(weights, ARENA) == before
    assert has_run()

    stranger()
    for file in (weights, export(run, "again.npz")):  # exporting gives no trust, and needs none
        with pytest.raises(NeedsTrust, match=r"bob\.py"):
            played(file, ARENA)
        played(file, ARENA, opponents="random")
    assert not has_run()
    assert played(weights, ARENA, trust=True) == before


def test_a_net_of_format_2_brings_its_observation():
    layers = [np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]])]
    files = Path("code").iterdir()
    code = {file.name: base64.b64encode(file.read_bytes()).decode() for file in files}
    about = load_net(DATA / "net-format-2.npz")[1] | {"code": code, "wrappers": []}
    about["options"]["obs"], about["form"]["shape"] = "sight.py:compass", [2]
    save_net("net.npz", Net.of(layers), about)
    shutil.rmtree("code")
    played("net.npz", trust=True)
    assert has_run()


@pytest.mark.parametrize("home", ["unknown", "a file"])
def test_a_user_with_no_home_folder_can_train_export_and_play(home, monkeypatch):
    def no_home(*arguments, **settings):
        raise RuntimeError("Could not determine home directory.")

    monkeypatch.setenv("XDG_STATE_HOME", str(Path("code/bob.py").resolve()))
    monkeypatch.setattr(trust, "_unwritten_notes", set())
    if home == "unknown":
        monkeypatch.setattr(platformdirs, "user_state_path", no_home)
    run = train(ARENA, out="a", opponents="code/bob.py", **SHORT, **BRIEFLY)
    assert played(run, ARENA) == played(export(run, "policy.npz"), ARENA)
    trust._unwritten_notes.clear()  # as in another process
    with pytest.raises(NeedsTrust):
        played(run, ARENA)
