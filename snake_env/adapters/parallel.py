"""Any game for several players as a PettingZoo parallel env."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from snake_env.adapters.crowd import open_game
from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.checks import BadValue
from snake_env.engine.game import MultiplayerGame
from snake_env.engine.snapshots import State
from snake_env.engine.team import Team
from snake_env.rendering.renderer import Renderer, metadata_for


def parallel_env(env_id: str, render_mode: str | None = None, **options: Any) -> "GameParallelEnv":
    """The game `env_id`, with every player an agent."""
    return GameParallelEnv(open_game(env_id, options), render_mode)


class GameParallelEnv(ParallelEnv):
    def __init__(self, game: MultiplayerGame, render_mode: str | None) -> None:
        self.game, self.batch = game, Batch(game, 1)
        self._everyone = game.team(self.batch, range(game.seats), with_dead=True)
        if game.player is not None:
            self.possible_agents = self._everyone.names()
        self.agents: list[str] = []
        self._rows: dict[str, int] = {}
        self.metadata: dict[str, Any] = metadata_for(game) | {"name": game.name}
        self.render_mode = render_mode
        self._renderer = Renderer(self.batch, render_mode)

    def observation_space(self, agent: str) -> Any:
        return self.game.observation_space

    def action_space(self, agent: str) -> Any:
        return self.game.action_space

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        self.batch.reset([seed], options)
        observations, *_, infos = self._results(())
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        self.batch.require_started()
        if unknown := actions.keys() - self._rows.keys():
            raise BadValue(f"there is no agent {min(map(str, unknown))!r}")
        shape, playing = self.game.action_space.shape, set(self.agents)
        if missing := playing - actions.keys():
            raise BadValue(f"no action was given for {min(missing)}")
        rows = [actions[it] if it in playing else np.zeros(shape, int) for it in self._rows]
        for name, action in zip(self._rows, rows, strict=True):
            if not isinstance(action, int | np.integer) or shape:
                rows[self._rows[name]] = _one_action(name, action, shape)
        self._everyone.steer(np.array(rows))
        self.batch.step_steered()
        return self._results(playing)

    def _results(self, playing: Container[str]) -> tuple[dict, dict, dict, dict, dict]:
        """For the agents that were `playing`, and any others that now are."""
        seen, outcome = self._everyone.survey()
        self._rows = {name: row for row, name in enumerate(self._everyone.names())}
        columns = [array.tolist() for array in (*outcome[:4], *outcome.info)]
        observations, rewards, terminated, truncated, infos = {}, {}, {}, {}, {}
        for name, observation, row in zip(
            self._rows, seen, zip(*columns, strict=True), strict=True
        ):
            if name in playing or not (row[1] or row[2]):
                rewards[name], terminated[name], truncated[name], cause, *values = row
                observations[name] = observation
                infos[name] = dict(zip(outcome.info._fields, values, strict=True))
                if cause:
                    infos[name]["cause"] = self.game.causes[cause]
        self.agents = [name for name in infos if not (terminated[name] or truncated[name])]
        self._renderer.show(self.metadata["render_fps"])
        return observations, rewards, terminated, truncated, infos

    def team_in(self, seat: int) -> Team:
        return self.game.team(self.batch, [checks.whole("seat", seat, 0, self.game.seats - 1)])

    @property
    def board(self) -> Any:
        """A live, read-only view of what a player can see."""
        return self.batch.view(0)

    def action_masks(self) -> dict[str, np.ndarray]:
        self.batch.require_started()
        masks = self._everyone.action_masks()
        return {name: masks[self._rows[name]] for name in self.agents}

    def get_state(self) -> State:
        return self.batch.get_state(0)

    def set_state(self, state: State, seed: int | None = None) -> dict[str, Any]:
        """Go back to `state`, and return the observations of the agents that then play on."""
        self.batch.set_states([0], [state], None if seed is None else [seed])
        return self._results(())[0]

    def render(self) -> Any:
        self._renderer.show(self.metadata["render_fps"])
        return self._renderer.frame(0)

    def close(self) -> None:
        self._renderer.close()


def _one_action(name: str, action: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(action)
    if array.shape != shape:
        raise BadValue(f"the action of {name} must have shape {shape}, not {array.shape}")
    return array
