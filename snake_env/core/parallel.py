"""Any game for several players as a PettingZoo parallel env."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from snake_env.core.batch import Batch
from snake_env.core.game import SeatedGame
from snake_env.core.registry import make_game
from snake_env.core.render import Renderer, metadata_for
from snake_env.core.state import State


def parallel_env(env_id: str, render_mode: str | None = None, **options: Any) -> "GameParallelEnv":
    """The game `env_id`, with every seat an agent."""
    if "opponents" in options:
        raise TypeError("a parallel env takes no opponents: every seat is an agent")
    game = make_game(env_id, **options)
    if not isinstance(game, SeatedGame):
        raise ValueError(f"{env_id} has one player; use gym.make")
    return GameParallelEnv(game.with_open_seats(), render_mode)


class GameParallelEnv(ParallelEnv):
    def __init__(self, game: SeatedGame, render_mode: str | None) -> None:
        self.game, self.batch = game, Batch(game, 1)
        self.possible_agents = [f"{game.player}_{seat}" for seat in range(game.seats)]
        self.agents: list[str] = []
        self.seats = {
            name: self.batch.from_seat(at) for at, name in enumerate(self.possible_agents)
        }
        self.metadata: dict[str, Any] = metadata_for(game) | {"name": game.name}
        self.render_mode = render_mode
        self._renderer = Renderer(self.batch, render_mode)

    def observation_space(self, agent: str) -> Any:
        return self.game.observation_space

    def action_space(self, agent: str) -> Any:
        return self.game.action_space

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        self.batch.reset([seed], options)
        observations, *_, infos = self._results(self.possible_agents)
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        self.batch.require_started()
        if unknown := actions.keys() - self.seats.keys():
            raise ValueError(f"there is no agent {min(map(str, unknown))!r}")
        for name in self.agents:  # all are checked before any takes effect
            if name not in actions:
                raise ValueError(f"no action was given for {name}")
            self.seats[name].take_actions(np.asarray(actions[name])[None])
        for name in self.agents:
            self.seats[name].steer()
        self.batch.step_steered()
        return self._results(self.agents)

    def _results(self, names: list[str]) -> tuple[dict, dict, dict, dict, dict]:
        outcome = self.game.seat_outcomes(self.batch.world.boards)
        columns = [array[0].tolist() for array in (*outcome[:4], *outcome.info)]
        rows = dict(zip(self.possible_agents, zip(*columns, strict=True), strict=True))
        observations, rewards, terminated, truncated, infos = {}, {}, {}, {}, {}
        for name in names:
            rewards[name], terminated[name], truncated[name], cause, *values = rows[name]
            infos[name] = dict(zip(outcome.info._fields, values, strict=True))
            if cause:
                infos[name]["cause"] = self.game.causes[cause]
            observations[name] = self.seats[name].latest = self.seats[name].observe()[0][0]
        self.agents = [name for name in names if not (terminated[name] or truncated[name])]
        self._renderer.show(self.metadata["render_fps"])
        return observations, rewards, terminated, truncated, infos

    @property
    def board(self) -> Any:
        """A live, read-only view of what a player can see."""
        return self.batch.view(0)

    def action_masks(self) -> dict[str, np.ndarray]:
        return {name: self.seats[name].action_masks()[0] for name in self.agents}

    def get_state(self) -> State:
        return self.batch.get_state(0)

    def set_state(self, state: State, seed: int | None = None) -> dict[str, Any]:
        """Go back to `state`, and return the observations of the agents that then play on."""
        self.batch.set_states([0], [state], None if seed is None else [seed])
        observations = self._results(self.possible_agents)[0]
        return {name: observations[name] for name in self.agents}

    def render(self) -> Any:
        self._renderer.show(self.metadata["render_fps"])
        return self._renderer.frame(0)

    def close(self) -> None:
        self._renderer.close()
