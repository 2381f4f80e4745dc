"""Any game for several players as a native batch in which every player is a row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import ArrayLike

from snake_env.adapters.batched import (
    InfoWriter,
    Seeds,
    ShowsBoards,
    Step,
    batched_space,
    seeds_for,
)
from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.checks import BadType, BadValue
from snake_env.engine.game import Outcome
from snake_env.engine.lineup import Lineup, Survey
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import make_game
from snake_env.engine.team import everyone_in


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
    """`num_envs` boards of the game `env_id`, with all their players in one flat batch.

    It is a Gymnasium `VectorEnv` where seats are fixed, and with `fixed_agents`.
    """
    game = open_game(env_id, options)
    batch = Batch(game, num_envs, threads=threads, players=game.most_players)
    if checks.flag("fixed_agents", fixed_agents) or game.player:
        return CrowdVectorEnv(game, batch, numeric_info)
    return ChangingCrowd(game, batch)


class CrowdVectorEnv(ShowsBoards, VectorEnv):
    """All the rows of a board end their episode together, and start anew on the next step.

    Until then, the row of a player that is out sees zeros and earns nothing, and its
    `info["alive"]` is False.
    """

    def __init__(self, game: MultiplayerGame, batch: Batch, numeric_info: bool) -> None:
        self.batch, self._lineup = batch, Lineup(batch)
        self.num_envs = len(self._lineup)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.single_observation_space = game.observation_space
        self.single_action_space = game.action_space
        self.observation_space = batched_space(game.observation_space, self.num_envs)
        self.action_space = batched_space(game.action_space, self.num_envs)
        self._info = InfoWriter(game, numeric_info)
        self._everyone = np.ones(self.num_envs, np.bool_)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if isinstance(options, dict) and "reset_mask" in options:
            raise BadValue("a crowd takes no reset_mask: it deals each board anew when it ends")
        self.batch.reset(seeds_for(seed, self.batch.count), options)
        observations, *_, info = self._results(self._lineup.survey())
        return observations, info

    def step(self, actions: ArrayLike) -> Step:
        return self._results(self._lineup.step(np.asarray(actions), reset_ended=True))

    def _results(self, survey: Survey) -> Step:
        lineup, (observations, outcome, _, alive, ended) = self._lineup, survey
        roster = lineup.team.roster
        info = self._info(outcome, self._everyone)
        more = {
            "alive": alive,
            "board": lineup.boards.copy(),
            "seat": lineup.spread(roster.seats, -1).copy(),
            "id": lineup.spread(roster.ids, -1).copy(),
        }
        for key, values in more.items():
            info[key], info["_" + key] = values, self._everyone.copy()
        return observations, outcome.rewards, ended & ~outcome.truncated, outcome.truncated, info

    def action_masks(self) -> np.ndarray:
        return self._lineup.action_masks()

    def close_extras(self, **kwargs: object) -> None:
        self.batch.close()


class ChangingCrowd(ShowsBoards):
    """As a vector env with next-step autoreset, but the rows are players, who come and go.

    `info["board"]` and `info["id"]` tell who is in each row. A player that leaves the game is
    listed one last time, and the action in that row is ignored.
    """

    def __init__(self, game: MultiplayerGame, batch: Batch) -> None:
        self.batch, self.num_envs = batch, batch.count
        self.single_observation_space = game.observation_space
        self.single_action_space = game.action_space
        self.everyone = everyone_in(batch)

    @property
    def unwrapped(self) -> "ChangingCrowd":
        return self

    def reset(self, *, seed: Seeds = None) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        self.batch.reset(seeds_for(seed, self.batch.count))
        observations, *_, info = self._results(*self.everyone.survey())
        return observations, info

    def step(self, actions: ArrayLike) -> Step:
        return self._results(*self.everyone.step(np.asarray(actions), reset_ended=True))

    def _results(self, observations: np.ndarray, outcome: Outcome) -> Step:
        roster, info = self.everyone.roster, outcome.info._asdict()
        info["board"], info["seat"], info["id"] = roster.boards, roster.seats, roster.ids
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, info

    def action_masks(self) -> np.ndarray:
        return self.everyone.action_masks()

    def close(self) -> None:
        self.batch.close()
