"""A pool of a policy's own past versions, which steers its opponents."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch

from snake_agents.base.files import replacing
from snake_agents.training.learner import RunConfig

FILE = "pool.pt"
#: Versions that join in the course of a run, and the most that play at once.
_VERSIONS, _PLAYING = 40, 4


class Pool:
    """The newest version plays, with a few drawn from all the earlier ones."""

    def __init__(self, config: RunConfig) -> None:
        self._generator = np.random.default_rng(config.seed)
        self.versions: list[dict[str, torch.Tensor]] = []
        if config.resumed:
            self.versions = torch.load(config.resumed / FILE, weights_only=True)
        self._players: list[Any] = []

    def consider(self, policy: Any, progress: float) -> None:
        if len(self.versions) <= progress * _VERSIONS:
            self.versions.append(copy.deepcopy(policy.state_dict()))
        elif self._players:
            return
        self._players = self._players or [copy.deepcopy(policy) for _ in range(_PLAYING)]
        drawn = self._generator.integers(len(self.versions), size=_PLAYING - 1)
        for player, version in zip(self._players, [-1, *drawn], strict=True):
            player.load_state_dict(self.versions[version])

    def predict(self, observations: np.ndarray, **_: Any) -> tuple[np.ndarray, None]:
        parts = zip(self._players, np.array_split(observations, _PLAYING), strict=True)
        return np.concatenate(
            [it.predict(part, deterministic=True)[0] for it, part in parts if len(part)]
        ), None

    def save(self, folder: Path) -> None:
        with replacing(folder / FILE) as draft, draft.open("wb") as file:
            torch.save(self.versions, file)
