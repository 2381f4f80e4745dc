"""Any game for several players as a native batch in which every player is a row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import ArrayLike

from snake_env.adapters.batched import (
    BatchVectorEnv,
    SavesBoards,
    Seeds,
    ShowsBoards,
    Step,
    seeds_for,
)
from snake_env.engine.batch import Batch
from snake_env.engine.game import Outcome
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import make_game
from snake_env.support import checks
from snake_env.support.checks import BadType, BadValue
from snake_env.teams.padded import PaddedResults, PaddedTeam
from snake_env.teams.team import everyone_in


def open_game(env_id: str, options: Mapping[str, object]) -> MultiplayerGame:
    """The game `env_id`, with every seat steered from outside."""
    if "opponents" in options:
        raise BadType("this env takes no opponents: every seat is an agent")
    game = make_game(env_id, **options)
    if not isinstance(game, MultiplayerGame):
        raise BadValue(f"{env_id} has one player; use gym.make")
    return game.with_open_seats()


def crowd_env(
    env_id: str,
    num_envs: int = 1,
    threads: int | None = None,
    *,
    fixed_agents: bool = False,
    numeric_info: bool = False,
    **options: object,
) -> "CrowdVectorEnv | ChangingCrowd":
    """Many boards of a game for several players, with all their players in one flat batch.

    Each row of the observations, actions and rewards is one player. A board whose game has ended
    is reset on the next step. The result is a Gymnasium `VectorEnv`, unless players come and
    go, as in the colony game, where the number of rows changes from step to step.

    Args:
        env_id: The game's ID, such as "SerpentArena-v0", or its short name.
        num_envs: The number of boards.
        threads: How many threads share the boards. By default, it depends on the batch's size.
        fixed_agents: Where players come and go, keep a row for each that there could ever be.
        numeric_info: Give `info["cause"]` on every step, as an index in the env's `causes`.
        **options: The game's options, as for `gym.make`, but for `opponents`.
    """
    game = open_game(env_id, options)
    batch = Batch(game, num_envs, threads=threads, players=game.most_players)
    if checks.flag("fixed_agents", fixed_agents) or game.player:
        return CrowdVectorEnv(batch, numeric_info)
    return ChangingCrowd(batch, numeric_info)


class CrowdVectorEnv(BatchVectorEnv, VectorEnv):
    """A vector env with a row for each player.

    All the rows of a board end their episode together, and are reset on the next step. Until then,
    the row of a player that is out sees zeros and earns nothing, and its `info["alive"]` is False.
    """

    def __init__(self, batch: Batch, numeric_info: bool) -> None:
        self._padded = PaddedTeam(batch)
        super().__init__(batch, len(self._padded), numeric_info)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        _reset_all(self.batch, seed, options)
        observations, *_, info = self._results(self._padded.results())
        return observations, info

    def step(self, actions: ArrayLike) -> Step:
        return self._results(self._padded.step(np.asarray(actions), reset_ended=True))

    def _results(self, results: PaddedResults) -> Step:
        padded, (observations, outcome, _, alive, ended) = self._padded, results
        roster = padded.team.roster
        info = self._info(outcome, self._everyone)
        more = {
            "alive": alive,
            "board": padded.boards.copy(),
            "seat": padded.pad(roster.seats, -1).copy(),
            "id": padded.pad(roster.ids, -1).copy(),
        }
        for key, values in more.items():
            info[key], info["_" + key] = values, self._everyone.copy()
        return observations, outcome.rewards, ended & ~outcome.truncated, outcome.truncated, info

    def action_masks(self) -> np.ndarray:
        return self._padded.action_masks()

    def _observe_restored(self, boards: np.ndarray | None = None) -> np.ndarray:
        observations = self._padded.results().observations
        if boards is None:
            return observations
        first_rows = np.arange(self._padded.slots) * self.batch.count
        return observations[np.add.outer(first_rows, boards).ravel()]


class ChangingCrowd(ShowsBoards, SavesBoards):
    """As a vector env with next-step autoreset, but the rows are players, who come and go.

    `info["board"]` and `info["id"]` tell who is in each row. A player that leaves the game is
    listed one last time, and the action in that row is ignored.
    """

    def __init__(self, batch: Batch, numeric_info: bool) -> None:
        self.batch, self.num_envs = batch, batch.count
        self.single_observation_space = batch.game.observation_space
        self.single_action_space = batch.game.action_space
        self.everyone = everyone_in(batch)
        self._numeric_info = checks.flag("numeric_info", numeric_info)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(num_envs={self.batch.count})"

    @property
    def unwrapped(self) -> "ChangingCrowd":
        return self

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        _reset_all(self.batch, seed, options)
        return self.observe()

    def observe(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The observations and `info` of all the rows, which change when a board is restored."""
        observations, *_, info = self._results(*self.everyone.results())
        return observations, info

    def _observe_restored(self, boards: np.ndarray | None = None) -> np.ndarray:
        observations = self.everyone.observe()
        if boards is None:
            return observations
        starts, stops = self.everyone.roster.boards.searchsorted([boards, boards + 1]).tolist()
        by_board = [observations[rows] for rows in map(slice, starts, stops)]
        return np.concatenate([observations[:0], *by_board])

    def step(self, actions: ArrayLike) -> Step:
        return self._results(*self.everyone.step(np.asarray(actions), reset_ended=True))

    def _results(self, observations: np.ndarray, outcome: Outcome) -> Step:
        roster, info = self.everyone.roster, outcome.info._asdict()
        info["board"], info["seat"], info["id"] = roster.boards, roster.seats, roster.ids
        if self._numeric_info:
            info["cause"] = outcome.causes.astype(np.int64)
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, info

    def action_masks(self) -> np.ndarray:
        return self.everyone.action_masks()

    def close(self) -> None:
        self.batch.close()


def _reset_all(batch: Batch, seed: Seeds, options: dict[str, Any] | None) -> None:
    if isinstance(options, dict) and "reset_mask" in options:
        raise BadValue("a crowd takes no reset_mask: it resets each board when its game ends")
    batch.reset(seeds_for(seed, batch.count), options)
