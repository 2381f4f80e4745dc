"""A game that is being played or watched: its agents, and who has the keyboard."""

from typing import Any

import numpy as np

from snake_agents.base.opponents import Controller, Place
from snake_agents.base.specs import resolve_agent
from snake_agents.evaluation.report import episode_seeds
from snake_agents.viewer.keyboard import Keyboard
from snake_agents.viewer.thoughts import Bars, draw_thoughts, mark_players
from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.game import MultiplayerGame
from snake_env.engine.registry import find_id, make_game
from snake_env.engine.scene import Scene


class LiveGame:
    """Games for several players go on after seat 0 has died, as in a match."""

    def __init__(self, agent: Any, env_id: str, seed: int, options: dict[str, Any]) -> None:
        env_id, self._seed = find_id(env_id), checks.seed(seed)
        game = make_game(env_id, **resolve_agent(agent, env_id, options).options)
        self.agents = {0: agent}
        if isinstance(game, MultiplayerGame):
            self.agents = game.opponents_by_seat() | self.agents
            game = game.with_open_seats()
        self.game, self.batch = game, Batch(game, 1)
        self._controller = [
            Controller(self.agents[seat], self.batch, [seat]) for seat in range(game.seats)
        ]
        self.batch.opponents += self._controller
        self.keyboard, self.selected, self.by_hand = Keyboard(), 0, False
        self.episode = 0
        self.restart(0)

    def restart(self, episode: int) -> None:
        """Deal the game that `evaluate` plays as this episode."""
        self.batch.reset(episode_seeds(self._seed, [episode])[:, 0].tolist())
        self.episode = episode
        self.keyboard.clear()
        self.batch.steer_opponents()

    @property
    def steps(self) -> int:
        return int(self.batch.world.episodes["steps"][0])

    @property
    def is_over(self) -> bool:
        return bool(self.batch.ended()[0]) or (
            not self.by_hand and self.steps >= self.game.step_limit
        )

    @property
    def place(self) -> Place:
        return self._controller[self.selected].places[0]

    def step(self) -> None:
        """The agents choose after a step, so that a picture can show what they will do."""
        if self.is_over:
            return
        if self.by_hand:
            self._steer_by_hand()
        self.batch.step_steered(ask_opponents=False)
        if not self.is_over:
            self.batch.steer_opponents()

    def _steer_by_hand(self) -> None:
        """In the colony game the keyboard steers the colony's oldest snake."""
        place = self.place
        game, actions = place.team.batch.game, np.array(place.actions)
        place.has_played = False  # an agent must not learn from a move that it did not make
        if len(actions):
            move = self.keyboard.move(place.team.batch)
            actions[0] = game.as_actions(np.array([move]))[0]
            place.team.steer(actions)

    def select(self, seat: int) -> None:
        self.selected, self.by_hand = seat % self.game.seats, False

    def scene(self, with_thoughts: bool) -> tuple[Scene, Bars | None]:
        scene, bars = self.game.draw(self.batch.view(0)), None
        if not self.is_over:
            mark_players(scene, self.place, self.by_hand)
            bars = draw_thoughts(scene, self.place) if with_thoughts and not self.by_hand else None
        return scene, bars
