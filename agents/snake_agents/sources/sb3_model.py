"""A Stable-Baselines3 model in memory. Its library is imported only if there is one."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from snake_agents.sources.source import AgentLike, AgentSource, LoadedAgent
from snake_agents.storage import runs
from snake_agents.storage.bundle import Bundle, Packed, record_file
from snake_agents.support.options import Options
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.packing import file_of
from snake_env.user_files.references import is_reference, load_reference

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm


@dataclass(frozen=True, eq=False)
class ModelSource(AgentSource):
    model: "BaseAlgorithm"

    is_text: ClassVar[bool] = False

    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> Self | None:
        base = sys.modules.get("stable_baselines3.common.base_class")
        if base is None or not isinstance(agent, base.BaseAlgorithm):
            return None
        return cls(env_id, type(agent).__name__, agent)

    def load(self, options: Options) -> LoadedAgent:
        from snake_agents.storage.sb3.fitting import from_model

        trained = from_model(self.model, self.env_id, options)
        return LoadedAgent(trained.player, "batch", trained.options)

    def history(self) -> runs.Record:
        return {"steps": self.model.num_timesteps}

    def files(self, options: Options, opened: OpenedFiles | None = None) -> Packed:
        """The model as a run of its own."""
        from snake_agents.storage.sb3.zips import save_model

        files, fitted = Bundle(opened), self.load(options).options
        obs = fitted["obs"]
        if opened and (source := file_of(reference := getattr(obs, "reference", obs))):
            with opened:  # what its file reads was read before anyone watched
                load_reference(str(source))
            obs = reference
        if is_reference(obs) or not isinstance(obs, str):
            obs = files.add_code(obs)
        with tempfile.TemporaryDirectory() as folder:
            save_model(self.model, file := Path(folder, runs.MODEL))
            files[runs.MODEL] = file.read_bytes()
        record = runs.Record(format=runs.FORMAT, env_id=self.env_id, algo=self.name, recipe={})
        record |= {"seed": 0, "steps": self.model.num_timesteps, "seconds": 0, "curve": []}
        record["options"] = {"obs": obs, "actions": fitted["actions"]}
        return Packed("", files | record_file(record))
