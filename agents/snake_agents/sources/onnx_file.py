"""A policy that `snake export` wrote as ONNX. It plays without torch."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from snake_agents.policies.trained import ActorInput, OutputKind, Trained
from snake_agents.sources.saved import SavedSource
from snake_agents.sources.source import AgentLike, LoadedAgent
from snake_agents.storage import runs, saved
from snake_agents.storage.bundle import Packed
from snake_agents.support.files import read_file, reading
from snake_agents.support.options import Options
from snake_env.engine.registry import make_game
from snake_env.support.checks import BadValue
from snake_env.support.extras import needs_extra

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


@dataclass(frozen=True, eq=False)
class OnnxSource(SavedSource):
    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> Self | None:
        return super().parse(agent, env_id) if str(agent).lower().endswith(".onnx") else None

    def load(self, options: Options) -> LoadedAgent:
        actor, stored = self._opened()
        options = options | saved.own_options(stored, self.env_id)
        shape = make_game(self.env_id, **options).observation_space.shape
        if shape != actor.observation_shape:
            raise BadValue(
                f"{self} takes observations of shape {actor.observation_shape}, and "
                f"{self.env_id} with these options gives {shape}"
            )
        return LoadedAgent(Trained(actor, (), options, stored.sampled).player, "batch", options)

    def stored_options(self) -> runs.StoredOptions:
        return self._opened()[1]

    def history(self) -> runs.Record:
        return {}

    def _copy(self) -> Packed:
        return Packed("policy.onnx", {"policy.onnx": read_file(Path(self.name))})

    def _opened(self) -> tuple["OnnxActor", runs.StoredOptions]:
        with reading(path := Path(self.name), "a policy that this package exported"):
            actor = OnnxActor(read_file(path))
            texts = actor.session.get_modelmeta().custom_metadata_map
            metadata = {key: json.loads(texts[key]) for key in {"game", "options", *texts}}
        return actor, saved.options_in(path, metadata)


class OnnxActor:
    """Runs the graph. Its wrappers are part of it, so stacked frames are just more memory."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        shapes = {node.name: tuple(node.shape[1:]) for node in self.session.get_inputs()}
        self.observation_shape = shapes.pop("observation")
        self.uses_masks = shapes.pop("action_masks", None) is not None
        self._memory_shapes, self.has_memory = shapes, bool(shapes)
        self.can_sample = "logits" in {node.name for node in self.session.get_outputs()}

    @functools.cached_property
    def session(self) -> "InferenceSession":
        with needs_extra("onnx"):
            import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1  # its threads would spin beside those of the games
        return onnxruntime.InferenceSession(self._content, settings, ["CPUExecutionProvider"])

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "session"}

    def _run(self, outputs: list[str], actor_input: ActorInput) -> list[np.ndarray]:
        observations, masks, memory, _ = actor_input
        shapes = ((len(observations), *shape) for shape in self._memory_shapes.values())
        memory = memory or [np.zeros(shape, np.float32) for shape in shapes]
        inputs = {"observation": observations} | dict(zip(self._memory_shapes, memory, strict=True))
        if masks is not None:
            inputs["action_masks"] = masks
        return self.session.run(outputs, inputs)

    def act(self, actor_input: ActorInput) -> tuple[np.ndarray, Sequence[np.ndarray]]:
        remembered = [f"next_{name}" for name in self._memory_shapes]
        if actor_input.noise is None:
            actions, *memory = self._run(["action", *remembered], actor_input)
            return actions, memory
        logits, *memory = self._run(["logits", *remembered], actor_input)
        if actor_input.masks is not None:
            logits = np.where(actor_input.masks, logits, -np.inf)
        return actor_input.choose(logits), memory

    def outputs(self, actor_input: ActorInput) -> tuple[OutputKind, np.ndarray]:
        names = {node.name for node in self.session.get_outputs()}
        kinds: tuple[OutputKind, ...] = ("logits", "values")
        for kind in kinds:
            if kind in names:
                return kind, self._run([kind], actor_input)[0]
        return "actions", self._run(["action"], actor_input)[0]
