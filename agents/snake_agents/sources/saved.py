"""A run's folder, a Stable-Baselines3 zip, or plain weights in an .npz."""

import os
import zipfile
from dataclasses import dataclass
from os.path import exists  # unlike Path.exists, it takes text that is too long for a name
from pathlib import Path
from typing import ClassVar, Self

from snake_agents.profiles import registry
from snake_agents.sources.source import AgentLike, AgentSource, LoadedAgent
from snake_agents.storage import runs, saved
from snake_agents.storage.bundle import Packed, record_file
from snake_agents.support.files import digest_of, read_file
from snake_agents.support.options import Options
from snake_env.support.checks import BadValue
from snake_env.support.extras import needs_extra
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.references import is_reference


@dataclass(frozen=True, eq=False)
class SavedSource(AgentSource):
    """Any text or path that no other kind has taken."""

    #: The options of a run that its copy keeps.
    kept_options: ClassVar[tuple[str, ...]] = saved.OWN_OPTIONS

    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> Self | None:
        if not isinstance(agent, str | os.PathLike):
            return None
        if not exists(text := os.fspath(agent)):  # noqa: PTH110
            names = ", ".join(registry.agent_names(env_id))
            raise BadValue(f"{text} is no saved run or file, and none of the agents: {names}")
        is_taken = registry.is_built_in(text, env_id) or is_reference(text)
        if is_taken and not (Path(text).is_absolute() or text.startswith(".")):
            text = f"./{text}"  # so that its name, too, is a path
        return cls(env_id, text, path=Path(text))

    def load(self, options: Options) -> LoadedAgent:
        make, options = saved.open_saved(self._checked_path(), self.env_id, options)
        return LoadedAgent(make, "batch", options)

    def stored_options(self) -> runs.StoredOptions | None:
        return saved.stored_options(self._checked_path())

    def history(self) -> runs.Record:
        run = saved.run_of(saved.weights_of(self._checked_path()))
        return runs.read_record(run) if run else {}

    def files(self, options: Options, opened: OpenedFiles | None = None) -> Packed:
        self.load(options)  # a copy is trusted, so what could not be opened here gets none
        return self._copy()

    def digest(self, options: Options) -> str:
        return digest_of(self._copy().files)[:16]

    def runs_user_code(self) -> bool:
        if record := self.history():
            return runs.names_code(record)
        stored = self.stored_options()  # a zip has none, and can name any class
        return stored is None or is_reference(stored.recorded.get("obs"))

    def _copy(self) -> Packed:
        """Only the files that it needs to play."""
        file = saved.weights_of(self._checked_path())
        name = runs.NET if file.suffix.lower() == ".npz" else runs.MODEL
        files = {name: read_file(file)}
        if name == runs.MODEL:
            with needs_extra("train"):
                from snake_agents.storage.sb3.vec_wrappers import STATISTICS, statistics_beside
            if statistics := statistics_beside(file):
                files[STATISTICS] = read_file(statistics)
        if (run := saved.run_of(file)) is None:
            return Packed(name, files)
        record = runs.read_record(run)
        # Its own opponents stay behind, or a chain of runs would hold ever more of them.
        options = {
            key: record["options"][key] for key in self.kept_options if key in record["options"]
        }
        files |= runs.held_for(run, [options, record["recipe"].get("network")])
        return Packed("", files | record_file(record | {"options": options, "curve": []}))

    def _checked_path(self) -> Path:
        """Refuses a file such as agent.py.txt, which would pass for a damaged model."""
        path = Path(self.name)
        is_other_file = path.is_file() and path.suffix.lower() not in (".npz", ".zip")
        if is_other_file and not zipfile.is_zipfile(path):
            raise BadValue(f"{path} is no saved model, and a file of code must end in .py")
        return path
