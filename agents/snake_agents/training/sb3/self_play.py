"""Self-play: the policy in every seat of some boards, and against its past versions on the rest."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from stable_baselines3.common.policies import BasePolicy

from snake_agents.core.agent import Agent, Env
from snake_agents.policies.trained import Actor, ActorInput, OutputKind
from snake_agents.sources.made_agent import MadeSource
from snake_agents.sources.parse import POOL_KEY, pool_in
from snake_agents.storage.sb3.tensors import reading_optional, write_tensors
from snake_agents.training.learner import POOL, RunConfig
from snake_agents.training.sb3.frozen import Freezer, Weights
from snake_agents.training.sb3.joined import JoinedVecEnv
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import make_game
from snake_env.sb3 import make_vec_env

#: Versions that join in the course of a run, and the most that play at once.
_VERSIONS, _PLAYING = 40, 4


class Pool:
    """The opponents in self-play: the newest version of the policy and a few past ones."""

    can_sample = False

    def __init__(self, policy: BasePolicy, config: RunConfig) -> None:
        self._policy, self._freezer = policy, Freezer(policy)
        self._generator = np.random.default_rng(config.seed)
        self._versions: list[Weights] = []
        if config.resumed and (config.resumed / POOL).exists():
            self._versions = self._read(config.resumed / POOL)
        self._versions = self._versions or [copy.deepcopy(policy.state_dict())]
        self._actors = self._draw()
        self.uses_masks, self.has_memory = self._actors[0].uses_masks, self._actors[0].has_memory

    def _read(self, path: Path) -> list[Weights]:
        with reading_optional(path, "a pool of this policy's versions") as versions:
            for weights in versions:
                self._freezer.actor(weights)
            return list(versions)

    def _draw(self) -> list[Actor]:
        drawn = self._generator.integers(len(self._versions), size=_PLAYING - 1)
        return [self._freezer.actor(self._versions[number]) for number in (-1, *drawn)]

    def add_version_if_due(self, progress: float) -> None:
        """Add the policy as a new version if one is due, and draw the playing versions anew."""
        if len(self._versions) <= progress * _VERSIONS:
            self._versions.append(copy.deepcopy(self._policy.state_dict()))
            self._actors = self._draw()

    def act(self, actor_input: ActorInput) -> tuple[np.ndarray, Sequence[np.ndarray]]:
        seen, masks, memory, _ = actor_input
        answers, shares = [], np.array_split(np.arange(len(seen)), _PLAYING)
        for actor, rows in zip(self._actors, shares, strict=True):
            if len(rows):
                own_masks = None if masks is None else masks[rows]
                own_memory = [part[rows] for part in memory]
                answers.append(actor.act(ActorInput(seen[rows], own_masks, own_memory)))
        actions, memories = zip(*answers, strict=True)
        return np.concatenate(actions), [
            np.concatenate(parts) for parts in zip(*memories, strict=True)
        ]

    def outputs(self, actor_input: ActorInput) -> tuple[OutputKind, np.ndarray]:
        return self._actors[0].outputs(actor_input)

    def save(self, folder: Path) -> None:
        write_tensors(folder / POOL, self._versions)


class SelfPlayEnv(JoinedVecEnv):
    """The policy has all seats in about half of the rows, and meets its past in the rest.

    In a game whose players come and go, it only meets its past, since most rows would be empty.
    """

    def __init__(self, config: RunConfig) -> None:
        self._config, game = config, make_game(config.env_id, **config.options)
        assert isinstance(game, MultiplayerGame)
        self._open_boards = config.recipe.envs // 2 // game.seats if game.player else 0
        super().__init__(config.recipe.envs, game.observation_space, game.action_space)

    def seat(self, opponent: Callable[[Env], Agent]) -> None:
        """Make the boards. The opponent comes from the model, which needs its env first."""
        env_id, options = self._config.env_id, dict(self._config.options)
        others = pool_in(options.pop("opponents", None))
        if self._open_boards:
            self.add(make_vec_env(env_id, self._open_boards, threads=1, seats="all", **options))
        past = MadeSource(env_id, "its past versions", opponent)
        opponents = {POOL_KEY: [past, *others]} if others else past
        boards = self.num_envs - sum(part.num_envs for part in self.parts)
        self.add(make_vec_env(env_id, boards, threads=1, opponents=opponents, **options))
