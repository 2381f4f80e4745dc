"""Copies into a run all that it needs from outside, so that it outlives those files."""

import contextlib
import json
import os
import pickle
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from snake_agents.base import runs, saved, trust
from snake_agents.base.files import Files, digest_of, read_file, write_files
from snake_agents.base.specs import is_named, resolve_agent
from snake_env.engine.extras import needs_extra
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.opened_files import OpenedFiles
from snake_env.engine.packing import file_of, files_of, pack
from snake_env.engine.sources import is_reference, load_reference

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm

_CANNOT_PICKLE = (pickle.PicklingError, TypeError)


class Bundle(Files):
    """The files that a run holds, by their paths from its folder.

    Each copy's folder is named by its content, so two records are equal only if their opponents
    and their code are. `opened` tells which data goes with the code.
    """

    def __init__(self, opened: OpenedFiles | None = None) -> None:
        self.opened = opened
        #: By the folder of its copy, each file of code, with the files that its options name.
        self._sources: dict[str, tuple[Path, Sequence[Path]]] = {}

    def add(self, name: str, files: Files) -> str:
        """Hold these files, and return what `name`, a path from their folder, has become."""
        if not files:
            return name
        folder = _folder_for(files)
        self.update({f"{folder}/{path}": content for path, content in files.items()})
        return f"{folder}/{name}" if name else folder

    def add_code(self, code: object, named: Sequence[Path] = ()) -> str:
        """Hold a reference's or an object's code, and return the reference to the copy."""
        name, files = pack(code, self.opened, named)
        if source := file_of(code):
            self._sources[_folder_for(files)] = source.resolve(), named
        return self.add(name, files)

    def watching(self) -> contextlib.AbstractContextManager[object]:
        """A block in which what the code opens is noted, for `catch_up`."""
        return self.opened if self.opened and self._sources else contextlib.nullcontext()

    def catch_up(self) -> None:
        """Add what the code has opened since it was copied. No copy is replaced or renamed."""
        for folder, (source, named) in self._sources.items():
            for path, content in files_of(source, self.opened, named).items():
                self.setdefault(f"{folder}/{path}", content)


def _folder_for(files: Files) -> str:
    return f"{runs.HELD}/{digest_of(files)[:16]}"


def gather(
    record: runs.Record, options: Mapping[str, object], opened: OpenedFiles | None = None
) -> Bundle:
    """The files that a new run must hold. The record is changed to name them.

    `options` are as the env takes them, and `opened` has watched their code at work.
    """
    bundle = Bundle(opened)
    stored, network = record["options"], record["recipe"].get("network")
    for key in ("obs", "rewards"):
        if _is_code(given := options.get(key)):
            stored[key] = bundle.add_code(given)
    for key in (options.keys() & stored.keys()) - {"opponents", *AGENT_OPTIONS}:
        stored[key] = _with_code_held(bundle, stored[key], options[key])
    if network is not None and network not in runs.STOCK_NETWORKS:
        record["recipe"]["network"] = bundle.add_code(network)
    if "opponents" in options:
        board = {key: value for key, value in options.items() if key not in AGENT_OPTIONS}
        given = options["opponents"]
        agents = given if isinstance(given, list | tuple) else [given]
        held = [_held_agent(bundle, agent, record["env_id"], board) for agent in agents]
        stored["opponents"] = held if agents is given else held[0]
    return bundle


def store(folder: Path, record: runs.Record, files: Files) -> None:
    """Write what `gather` gave, and note outside the run that this user trained it."""
    write_files(folder, files)
    note_as_own(record, files)


def note_as_own(record: runs.Record, files: Files) -> None:
    if runs.names_code(record) or files:
        trust.note_as_own(runs.fingerprint(record, files))


def _is_code(option: object) -> bool:
    return is_reference(option) or not isinstance(option, str | Mapping | None)


def _with_code_held(bundle: Bundle, stored: object, given: object) -> object:
    """An option as the game shows it, with each function and file in it named by its copy."""
    if isinstance(stored, dict) and isinstance(given, Mapping):
        return {key: _with_code_held(bundle, part, given.get(key)) for key, part in stored.items()}
    if isinstance(stored, list | tuple):
        if not isinstance(given, list | tuple) or len(given) != len(stored):
            return stored
        pairs = zip(stored, given, strict=True)
        return type(stored)(_with_code_held(bundle, *pair) for pair in pairs)
    if is_reference(stored):
        return bundle.add_code(stored)
    if runs.names_object(stored) and (callable(given) or is_reference(given)):
        with contextlib.suppress(*_CANNOT_PICKLE):  # it can still be trained with
            return f"<{bundle.add_code(given)}>"
    return stored


def _held_agent(bundle: Bundle, agent: object, env_id: str, board: dict[str, object]) -> str:
    if is_named(agent, env_id):
        return str(agent)
    if saved.is_sb3_model(agent):
        return bundle.add("", _files_of_model(agent, env_id, board, bundle.opened))
    if not isinstance(agent, str | os.PathLike):
        try:
            return bundle.add_code(agent)
        except _CANNOT_PICKLE:  # it can still be trained against
            return f"<{type(agent).__name__}>"
    if is_reference(text := os.fspath(agent)):
        # As in `OPTIONS = {"obs": "eyes.py:look"}`.
        obs = file_of(text) and file_of(resolve_agent(text, env_id, board).options.get("obs"))
        return bundle.add_code(text, [obs] if obs else [])
    if not Path(text).exists():  # a mistake that the env will name
        return text
    # What a run holds is trusted with it, so nothing may get in that could not be opened now.
    saved.open_saved(Path(text), env_id, board)
    return bundle.add(*copy_of(Path(text)))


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
    files |= runs.held_for(run, [options, record["recipe"].get("network")])
    return "", files | _record_file(record | {"options": options, "curve": []})


def _files_of_model(
    model: "BaseAlgorithm", env_id: str, board: dict[str, object], opened: OpenedFiles | None
) -> Files:
    """A live model, as a run of its own."""
    from snake_agents.base.models import save_model

    files, fitted = Bundle(opened), saved.open_model(model, env_id, board)[1]
    obs = fitted["obs"]
    if opened and (source := file_of(reference := getattr(obs, "reference", obs))):
        with opened:  # what its file reads was read before anyone watched
            load_reference(str(source))
        obs = reference
    if _is_code(obs):
        obs = files.add_code(obs)
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, file := Path(folder, runs.MODEL))
        files[runs.MODEL] = file.read_bytes()
    record = runs.Record(format=runs.FORMAT, env_id=env_id, algo=type(model).__name__, recipe={})
    record |= {"seed": 0, "steps": model.num_timesteps, "seconds": 0, "curve": []}
    return files | _record_file(record | {"options": {"obs": obs, "actions": fitted["actions"]}})


def _record_file(record: runs.Record) -> Files:
    return {runs.RECORD: json.dumps(record, indent=1).encode()}
