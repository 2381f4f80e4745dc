"""Any game for several players as a native batch in which every player is a row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.checks import BadType, BadValue
from snake_env.engine.game import MultiplayerGame
from snake_env.engine.registry import make_game


def open_game(env_id: str, options: Mapping[str, Any]) -> MultiplayerGame:
    """The game `env_id`, with every seat steered from outside."""
    if "opponents" in options:
        raise BadType("this env takes no opponents: every seat is an agent")
    game = make_game(env_id, **options)
    if not isinstance(game, MultiplayerGame):
        raise BadValue(f"{env_id} has one player; use gym.make")
    return game.with_open_seats()


def crowd_env(
    env_id: str, num_envs: int = 1, threads: int | None = None, **options: Any
) -> "CrowdEnv":
    """`num_envs` boards of the game `env_id`, with all their players in one flat batch."""
    return CrowdEnv(open_game(env_id, options), num_envs, threads)


class CrowdEnv:
    """As a vector env with next-step autoreset, but the rows are players, and may come and go.

    `info["board"]` and `info["id"]` tell who is in each row. A player that leaves the game is
    listed one last time, and the action in that row is ignored.
    """

    def __init__(self, game: MultiplayerGame, num_envs: int, threads: int | None = None) -> None:
        self.batch = Batch(game, num_envs, threads=threads, players=game.most_players)
        self.num_envs = self.batch.count
        self.single_observation_space = game.observation_space
        self.single_action_space = game.action_space
        self.everyone = game.team(self.batch, range(game.seats), with_dead=True)

    def reset(self, *, seed: int | None = None) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Board i under seed s is the parallel env under seed s + i."""
        self.batch.reset(None if seed is None else range(checks.seed(seed), seed + self.num_envs))
        observations, *_, info = self._results()
        return observations, info

    def step(self, actions: Any) -> tuple[np.ndarray, Any, Any, Any, dict[str, np.ndarray]]:
        self.batch.require_started()
        self.everyone.steer(np.asarray(actions))
        self.batch.step_steered(reset_ended=True)
        return self._results()

    def _results(self) -> tuple[np.ndarray, Any, Any, Any, dict[str, np.ndarray]]:
        observations, outcome = self.everyone.survey()
        roster, info = self.everyone.roster, outcome.info._asdict()
        info["board"], info["seat"], info["id"] = roster.boards, roster.seats, roster.ids
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, info

    @property
    def board(self) -> tuple[Any, ...]:
        """A live, read-only view of each board."""
        return tuple(map(self.batch.view, range(self.num_envs)))

    def action_masks(self) -> np.ndarray:
        self.batch.require_started()
        return self.everyone.action_masks()
