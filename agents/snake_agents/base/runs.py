"""A run's folder: the model, the learning curve and the record."""

import itertools
import json
import pkgutil
import zipfile
from pathlib import Path
from typing import Any

from snake_agents.base.files import replacing
from snake_env.engine.extras import needs_extra

FORMAT = 1
MODEL, NET, CURVE, RECORD = "model.zip", "net.npz", "curve.png", "run.json"
LOCK, TENSORBOARD = ".lock", "tensorboard"

# By the module of a model's policy, which is all that an SB3 zip says of its algorithm.
_ALGORITHMS = {
    "stable_baselines3.common.policies": "stable_baselines3:PPO",
    "stable_baselines3.dqn.policies": "stable_baselines3:DQN",
    "stable_baselines3.sac.policies": "stable_baselines3:SAC",
    "sb3_contrib.common.maskable.policies": "sb3_contrib:MaskablePPO",
    "sb3_contrib.common.recurrent.policies": "sb3_contrib:RecurrentPPO",
    "sb3_contrib.qrdqn.policies": "sb3_contrib:QRDQN",
}


def claim_folder(out: Path | None, name: str) -> Path:
    """Make the folder for a new run: `out`, or the first free runs/NAME-N."""
    if out is not None:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise ValueError(f"{out} already exists and is not an empty folder; choose another")
        out.mkdir(parents=True, exist_ok=True)
        return out
    Path("runs").mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = Path("runs", f"{name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def write_record(folder: Path, record: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **record}, indent=1)
    with replacing(folder / RECORD) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    try:
        record = json.loads(path.read_bytes())
    except OSError as error:
        raise ValueError(f"{folder} is not a run: {RECORD}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    match record:
        case {"format": int(version)} if version > FORMAT:
            raise ValueError(f"{path} has format {version}; it needs a newer snake-gymnasium")
        case {"format": 1, "env_id": str(), "options": {"obs": str(), "actions": str()}}:
            return record
    raise ValueError(f"{path} is not a run's record: it needs format, env_id and options")


def is_finished(record: dict[str, Any]) -> bool:
    """A run with no goal in its record was saved only when it had stopped for good."""
    return all(record[measure] >= goal for measure, goal in record.get("goal", {}).items())


def load_model(path: Path) -> Any:
    """Open an SB3 zip with the algorithm that saved it. This unpickles it."""
    try:
        with zipfile.ZipFile(path) as archive:
            policy_module = json.loads(archive.read("data"))["policy_class"]["__module__"]
    except (OSError, zipfile.BadZipFile, KeyError, ValueError) as error:
        raise ValueError(f"{path} is not a Stable-Baselines3 model: {error}") from None
    if policy_module not in _ALGORITHMS:
        raise ValueError(f"{path} has a policy from {policy_module}; load it and pass the model")
    with needs_extra("train"):
        return pkgutil.resolve_name(_ALGORITHMS[policy_module]).load(path, device="cpu")
