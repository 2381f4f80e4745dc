"""Any game for several players as a PettingZoo parallel env."""

import functools
from collections.abc import Container, Mapping
from operator import index
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from snake_env.adapters.crowd import open_game
from snake_env.adapters.env import OneBoardEnv
from snake_env.engine.actions import unwrapped_number
from snake_env.engine.batch import Batch
from snake_env.engine.game import Outcome
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.snapshots import State
from snake_env.rendering.renderer import Renderer, metadata_for
from snake_env.support import checks
from snake_env.support.checks import BadValue
from snake_env.teams.one_board import Columns, PreparedStep
from snake_env.teams.padded import PaddedResults, PaddedTeam
from snake_env.teams.team import Team, team_of

Step = tuple[dict, dict, dict, dict, dict]


def parallel_env(
    env_id: str,
    render_mode: str | None = None,
    *,
    fixed_agents: bool = False,
    numeric_info: bool = False,
    **options: object,
) -> "GameParallelEnv":
    """A game for several players as a PettingZoo parallel env, in which every player is an agent.

    Args:
        env_id: The game's ID, such as "SerpentArena-v0", or its short name.
        render_mode: "rgb_array", "ansi", "human" or None.
        fixed_agents: Keep the same agents from the first step to the last, as SuperSuit and RLlib
            need. `info["alive"]` then tells whether an agent has a player on the board.
        numeric_info: Give `info["cause"]` on every step, as an index in the env's `causes`.
        **options: The game's options, as for `gym.make`, but for `opponents`.
    """
    return GameParallelEnv(open_game(env_id, options), render_mode, fixed_agents, numeric_info)


class GameParallelEnv(OneBoardEnv, ParallelEnv):
    """One board. A team steps its players by row, and this turns the rows into dicts by name."""

    def __init__(
        self, game: MultiplayerGame, render_mode: str | None, fixed_agents: bool, numeric_info: bool
    ) -> None:
        self._numeric_info = checks.flag("numeric_info", numeric_info)
        self._is_padded = checks.flag("fixed_agents", fixed_agents)
        self.game, self.batch, self.causes = game, Batch(game, 1), game.causes
        self._padded = PaddedTeam(self.batch)
        self._team = self._padded.team
        #: The row of each agent.
        self._rows: dict[str, int] = {}
        if self._is_padded or game.player:
            slots = [f"slot_{slot}" for slot in range(len(self._padded))]
            self.possible_agents = self._team.names() or slots
            self._rows = {name: row for row, name in enumerate(self.possible_agents)}
            # PettingZoo's older form, which skrl reads.
            self.observation_spaces = dict.fromkeys(self._rows, game.observation_space)
            self.action_spaces = dict.fromkeys(self._rows, game.action_space)
        self._prepared: PreparedStep | None = None
        self.agents: list[str] = []
        self._has_started = False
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
        low, high = np.minimum(one.low, 0), np.maximum(one.high, 0)  # a vacant slot holds zeros
        slots = len(self._padded)
        return spaces.Box(np.tile(low, slots), np.tile(high, slots), dtype=one.dtype)

    def state(self) -> np.ndarray:
        """All the players' observations in one flat array, slot by slot."""
        space, seen = self.game.observation_space, self._padded.results().observations
        if isinstance(space, spaces.Box):
            return seen.ravel()
        return np.concatenate([spaces.flatten(space, observation) for observation in seen])

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        if seed is None and options is None and self._prepared:
            results = self._results((), *self._prepared.reset())
        else:
            if isinstance(options, dict):  # PettingZoo's own test resets with this made-up option
                options = {name: value for name, value in options.items() if name != "options"}
            self.batch.reset([seed], options)
            results = self._start()
        return results[0], results[4]

    def _start(self) -> Step:
        """The results for a position that the batch has just set."""
        if self._is_padded:
            results = self._padded_results((), self._padded.results())
        else:
            results = self._team_results((), *self._team.results())
            if self.game.player and not self._prepared:
                self._prepared = PreparedStep(self.batch, self._team)
        self._has_started = True
        return results

    def step(self, actions: Mapping[str, Any]) -> Step:
        if not self._has_started:
            raise ResetNeeded("call reset() first")
        playing = set(self.agents)
        if actions.keys() != playing:
            if unknown := actions.keys() - self._rows.keys():
                raise BadValue(f"there is no agent {min(map(str, unknown))!r}")
            if missing := playing - actions.keys():
                raise BadValue(f"no action was given for {min(missing)}")
        by_row = self._choices(actions, playing) or self._any_actions(actions, playing)
        if self._prepared:
            return self._results(playing, *self._prepared.step(by_row))
        if self._is_padded:
            return self._padded_results(playing, self._padded.step(np.asarray(by_row)))
        return self._team_results(playing, *self._team.step(np.asarray(by_row)))

    def _choices(self, actions: Mapping[str, Any], playing: Container[str]) -> list[int] | None:
        """The action of each row, or None unless all are valid discrete ones."""
        choices, count = [], self.batch.choices
        for name in self._rows:
            try:
                choice = index(actions[name]) if name in playing else 0
            except TypeError:
                return None
            if not 0 <= choice < count:
                return None
            choices.append(choice)
        return choices

    def _any_actions(self, actions: Mapping[str, Any], playing: Container[str]) -> np.ndarray:
        shape, names = self.game.action_space.shape, self._rows
        idle = np.zeros(shape, int)
        rows = [
            _one_action(name, actions[name], shape) if name in playing else idle for name in names
        ]
        return np.array(rows)

    def _team_results(self, playing: Container[str], seen: np.ndarray, outcome: Outcome) -> Step:
        """An agent for each player that is in the game, or that left it on the last step."""
        self._rows = {name: row for row, name in enumerate(self._team.names())}
        return self._results(playing, seen, Columns.of(outcome))

    def _padded_results(self, playing: Container[str], results: PaddedResults) -> Step:
        """An agent for each slot. All stay until the game ends, with a player or without."""
        outcome = results.outcome._replace(terminated=results.ended & ~results.outcome.truncated)
        seats = self._padded.pad(self._team.roster.seats, -1)
        columns = Columns.of(outcome, alive=results.alive, seat=seats)
        return self._results(playing, results.observations, columns)

    def _results(self, playing: Container[str], seen: np.ndarray, columns: Columns) -> Step:
        """The step's five dicts, for the agents that were `playing` and any others that now are."""
        rewards_by_row, ended, cut, causes, entries = columns
        observations, rewards, terminated, truncated, infos = {}, {}, {}, {}, {}
        self.agents = []
        for name, row in self._rows.items():
            if not (ended[row] or cut[row]):
                self.agents.append(name)
            elif name not in playing:
                continue
            observations[name], rewards[name] = seen[row], rewards_by_row[row]
            terminated[name], truncated[name] = ended[row], cut[row]
            info: dict[str, Any] = {}
            for key, values in entries:
                info[key] = values[row]
            if self._numeric_info:
                info["cause"] = causes[row]
            elif causes[row]:
                info["cause"] = self.causes[causes[row]]
            infos[name] = info
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, infos

    def team_in(self, seat: int) -> Team:
        return team_of(self.batch, [checks.whole("seat", seat, 0, self.game.seats - 1)])

    def action_masks(self) -> dict[str, np.ndarray]:
        """For each agent, False for each action that dies at once; all True when every one does."""
        masks = self._padded.action_masks() if self._is_padded else self._team.action_masks()
        return {name: masks[self._rows[name]] for name in self.agents}

    def set_state(self, state: State, seed: int | None = None) -> dict[str, Any]:
        """Go back to `state`, and return the observations of the agents that then play on."""
        self.batch.set_states([0], [state], None if seed is None else [seed])
        return self._start()[0]


def _one_action(name: str, action: object, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(action if shape else unwrapped_number(action))
    if array.shape != shape:
        raise BadValue(f"the action of {name} must have shape {shape}, not {array.shape}")
    return array
