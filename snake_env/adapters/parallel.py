"""Any game for several players as a PettingZoo parallel env."""

import functools
from collections.abc import Container, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from snake_env.adapters.crowd import open_game
from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.checks import BadValue
from snake_env.engine.game import Outcome
from snake_env.engine.lineup import Lineup
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.snapshots import State
from snake_env.engine.team import Team, team_of
from snake_env.rendering.renderer import Renderer, metadata_for

Step = tuple[dict, dict, dict, dict, dict]


def parallel_env(
    env_id: str,
    render_mode: str | None = None,
    *,
    fixed_agents: bool = False,
    numeric_info: bool = False,
    **options: object,
) -> "GameParallelEnv":
    """The game `env_id`, with every player an agent.

    With `fixed_agents`, the same agents are there from the first step to the last.
    """
    kind = FixedAgentsEnv if checks.flag("fixed_agents", fixed_agents) else GameParallelEnv
    return kind(open_game(env_id, options), render_mode, checks.flag("numeric_info", numeric_info))


class GameParallelEnv(ParallelEnv):
    def __init__(self, game: MultiplayerGame, render_mode: str | None, numeric_info: bool) -> None:
        self.game, self.batch, self.causes = game, Batch(game, 1), game.causes
        self._lineup = Lineup(game, self.batch)
        self._players: Team | Lineup = self._lineup.team
        if game.player is not None:
            self.possible_agents = self._lineup.team.names()
        self.agents: list[str] = []
        self._rows: dict[str, int] = {}
        self._numeric_info = numeric_info
        self.metadata: dict[str, Any] = metadata_for(game) | {"name": game.name}
        self.render_mode = render_mode
        self._renderer = Renderer(self.batch, render_mode)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.game.observation_space

    def action_space(self, agent: str) -> spaces.Space:
        return self.game.action_space

    @functools.cached_property
    def state_space(self) -> spaces.Box:
        one: Any = spaces.flatten_space(self.game.observation_space)
        low, high = np.minimum(one.low, 0), np.maximum(one.high, 0)  # a vacant place holds zeros
        places = len(self._lineup)
        return spaces.Box(np.tile(low, places), np.tile(high, places), dtype=one.dtype)

    def state(self) -> np.ndarray:
        """All the players' observations in one flat array, place by place."""
        space, seen = self.game.observation_space, self._lineup.survey()[0]
        if isinstance(space, spaces.Box):
            return seen.ravel()
        return np.concatenate([spaces.flatten(space, it) for it in seen])

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        self.batch.reset([seed], options)
        observations, *_, infos = self._results(())
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> Step:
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
        self._players.steer(np.array(rows))
        self.batch.step_steered()
        return self._results(playing)

    def _survey(self) -> tuple[list[str], np.ndarray, Outcome, dict[str, np.ndarray]]:
        """By row: the agents, what they see, their outcome, and their info."""
        seen, outcome = self._lineup.team.survey()
        return self._lineup.team.names(), seen, outcome, outcome.info._asdict()

    def _results(self, playing: Container[str]) -> Step:
        """For the agents that were `playing`, and any others that now are."""
        names, seen, outcome, info = self._survey()
        self._rows = {name: row for row, name in enumerate(names)}
        columns = [array.tolist() for array in (*outcome[:4], *info.values())]
        observations, rewards, terminated, truncated, infos = {}, {}, {}, {}, {}
        for name, observation, row in zip(names, seen, zip(*columns, strict=True), strict=True):
            if name in playing or not (row[1] or row[2]):
                rewards[name], terminated[name], truncated[name], cause, *values = row
                observations[name] = observation
                infos[name] = dict(zip(info, values, strict=True))
                if cause or self._numeric_info:
                    infos[name]["cause"] = cause if self._numeric_info else self.causes[cause]
        self.agents = [name for name in infos if not (terminated[name] or truncated[name])]
        self._renderer.show(self.metadata["render_fps"])
        return observations, rewards, terminated, truncated, infos

    def team_in(self, seat: int) -> Team:
        return team_of(self.batch, [checks.whole("seat", seat, 0, self.game.seats - 1)])

    @property
    def board(self) -> Any:
        """A live, read-only view of what a player can see."""
        return self.batch.view(0)

    def action_masks(self) -> dict[str, np.ndarray]:
        masks = self._players.action_masks()
        return {name: masks[self._rows[name]] for name in self.agents}

    def get_state(self) -> State:
        return self.batch.get_state(0)

    def set_state(self, state: State, seed: int | None = None) -> dict[str, Any]:
        """Go back to `state`, and return the observations of the agents that then play on."""
        self.batch.set_states([0], [state], None if seed is None else [seed])
        return self._results(())[0]

    def render(self) -> np.ndarray | str | None:
        self._renderer.show(self.metadata["render_fps"])
        return self._renderer.frame(0)

    def close(self) -> None:
        self._renderer.close()


class FixedAgentsEnv(GameParallelEnv):
    """An agent is a place that players fill in turn. `info["alive"]` tells whether one does now."""

    def __init__(self, game: MultiplayerGame, render_mode: str | None, numeric_info: bool) -> None:
        super().__init__(game, render_mode, numeric_info)
        self._players = self._lineup
        if game.player is None:
            self.possible_agents = [f"slot_{place}" for place in range(len(self._lineup))]

    def _survey(self) -> tuple[list[str], np.ndarray, Outcome, dict[str, np.ndarray]]:
        seen, outcome, played = self._lineup.survey()
        seats = self._lineup.spread(self._lineup.team.roster.seats, -1)
        info = outcome.info._asdict() | {"alive": played & ~outcome.terminated, "seat": seats}
        outcome = outcome._replace(terminated=self.batch.ended() & ~outcome.truncated)
        return self.possible_agents, seen, outcome, info


def _one_action(name: str, action: object, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(action)
    if array.shape != shape:
        raise BadValue(f"the action of {name} must have shape {shape}, not {array.shape}")
    return array
