"""Copies into a run all that it needs from outside, so that it outlives those files."""

import contextlib
import json
import os
import pickle
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from snake_agents.base import runs, saved, trust
from snake_agents.base.files import Files, digest_of, read_file, write_files
from snake_agents.base.specs import is_named
from snake_env.engine.extras import needs_extra
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.packing import files_of, pack
from snake_env.engine.sources import is_reference, split_reference

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm

_QUOTED_REFERENCE = re.compile(rb"""["']((?:[\w-]+/)*[\w-]+\.py):[\w.]+["']""")
_CANNOT_PICKLE = (pickle.PicklingError, TypeError)


def gather(record: runs.Record, options: Mapping[str, object]) -> Files:
    """The files that a new run must hold. The record is changed to name them.

    `options` are as the env takes them. Each copy's folder is named by its content, so two records
    are equal only if their opponents and their code are.
    """
    files: Files = {}
    stored, network = record["options"], record["recipe"].get("network")
    for key in ("obs", "rewards"):
        if _is_code(given := options.get(key)):
            stored[key] = _hold(files, *pack(given))
    for key in (options.keys() & stored.keys()) - {"opponents", *AGENT_OPTIONS}:
        stored[key] = _with_code_held(files, stored[key], options[key])
    if network is not None and network not in runs.STOCK_NETWORKS:
        record["recipe"]["network"] = _hold(files, *pack(network))
    if "opponents" in options:
        board = {key: it for key, it in options.items() if key not in AGENT_OPTIONS}
        given = options["opponents"]
        agents = given if isinstance(given, list | tuple) else [given]
        held = [_hold(files, *_packed_agent(it, record["env_id"], board)) for it in agents]
        stored["opponents"] = held if agents is given else held[0]
    return files


def store(folder: Path, record: runs.Record, files: Files) -> None:
    """Write what `gather` gave, and note outside the run that this user trained it."""
    write_files(folder, files)
    if runs.names_code(record) or files:
        trust.note_as_own(runs.fingerprint(record, files))


def _is_code(option: object) -> bool:
    return is_reference(option) or not isinstance(option, str | Mapping | None)


def _with_code_held(held: Files, stored: object, given: object) -> object:
    """An option as the game shows it, with each function and file in it named by its copy."""
    if isinstance(stored, dict) and isinstance(given, Mapping):
        return {key: _with_code_held(held, it, given.get(key)) for key, it in stored.items()}
    if isinstance(stored, list | tuple):
        if not isinstance(given, list | tuple) or len(given) != len(stored):
            return stored
        return type(stored)(_with_code_held(held, *it) for it in zip(stored, given, strict=True))
    if is_reference(stored):
        return _hold(held, *pack(stored))
    if runs.names_object(stored) and (callable(given) or is_reference(given)):
        with contextlib.suppress(*_CANNOT_PICKLE):  # it can still be trained with
            return f"<{_hold(held, *pack(given))}>"
    return stored


def _hold(held: Files, name: str, files: Files) -> str:
    if not files:
        return name
    folder = f"{runs.HELD}/{digest_of(files)[:16]}"
    held.update({f"{folder}/{path}": content for path, content in files.items()})
    return f"{folder}/{name}" if name else folder


def _packed_agent(agent: object, env_id: str, board: dict[str, object]) -> tuple[str, Files]:
    if is_named(agent, env_id):
        return str(agent), {}
    if saved.is_sb3_model(agent):
        return "", _files_of_model(agent, env_id, board)
    if not isinstance(agent, str | os.PathLike):
        try:
            return pack(agent)
        except _CANNOT_PICKLE:  # it can still be trained against
            return f"<{type(agent).__name__}>", {}
    if is_reference(text := os.fspath(agent)):
        return _packed_file(text)
    if not Path(text).exists():  # a mistake that the env will name
        return text, {}
    # What a run holds is trusted with it, so nothing may get in that could not be opened now.
    saved.open_saved(Path(text), env_id, board)
    return copy_of(Path(text))


def _packed_file(reference: str) -> tuple[str, Files]:
    """With the files beside it that it names, as in `OPTIONS = {"obs": "eyes.py:look"}`."""
    name, files = pack(reference)
    if path := split_reference(reference)[0]:
        for quoted in _QUOTED_REFERENCE.findall(b"\n".join(files.values())):
            named = path.parent / quoted.decode()
            if named.is_file():
                folder = PurePosixPath(quoted.decode()).parent
                files |= {str(folder / key): it for key, it in files_of(named).items()}
    return name, files


def copy_of(path: Path) -> tuple[str, Files]:
    """The files that a run, a zip or a net needs to play, and the one to open; "" for them all."""
    file = saved.weights_of(path)
    name = runs.NET if file.suffix.lower() == ".npz" else runs.MODEL
    files = {name: read_file(file)}
    if name == runs.MODEL:
        with needs_extra("train"):
            from snake_agents.base.sb3_wrappers import STATISTICS, statistics_beside
        if statistics := statistics_beside(file):
            files[STATISTICS] = read_file(statistics)
    if (run := saved.run_of(file)) is None:
        return name, files
    record = runs.read_record(run)
    # Its own opponents stay behind, or a chain of runs would hold ever more of them.
    options = {key: record["options"][key] for key in saved.BROUGHT}
    for reference in (options["obs"], record["recipe"].get("network") or ""):
        if found := re.match(rf"{runs.HELD}/[0-9a-f]+/", reference):
            files |= runs.held_files(run, found[0])
    return "", files | _record_file(record | {"options": options, "curve": []})


def _files_of_model(model: "BaseAlgorithm", env_id: str, board: dict[str, object]) -> Files:
    """A live model, as a run of its own."""
    from snake_agents.base.models import save_model

    files: Files = {}
    fitted = saved.open_model(model, env_id, board)[1]
    obs = _hold(files, *pack(fitted["obs"])) if _is_code(fitted["obs"]) else fitted["obs"]
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, file := Path(folder, runs.MODEL))
        files[runs.MODEL] = file.read_bytes()
    record = runs.Record(format=runs.FORMAT, env_id=env_id, algo=type(model).__name__, recipe={})
    record |= {"seed": 0, "steps": model.num_timesteps, "seconds": 0, "curve": []}
    return files | _record_file(record | {"options": {"obs": obs, "actions": fitted["actions"]}})


def _record_file(record: runs.Record) -> Files:
    return {runs.RECORD: json.dumps(record, indent=1).encode()}
