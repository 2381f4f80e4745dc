"""The colony game, put together."""

from typing import Self

import numpy as np
from gymnasium import spaces

from snake_env.colony import reward
from snake_env.colony.board import (
    CAUSES,
    LEARNER,
    SIGHT,
    SPLIT,
    TIME,
    Board,
    Params,
    Rewards,
    new_boards,
)
from snake_env.colony.config import BUILT_IN_OPPONENT, ColonyConfig
from snake_env.colony.draw import draw
from snake_env.colony.observe import VIEW_SIZE, observe
from snake_env.colony.reset import reset
from snake_env.colony.rules import is_fatal, tick
from snake_env.colony.steer import count_players, player_at, steer
from snake_env.colony.view import ColonyView
from snake_env.engine.multiplayer import MultiplayerGame, MultiplayerLogic


class Colony(MultiplayerGame):
    name, player, fps = "colony", None, 10
    config_type = ColonyConfig
    view_type, info_type = ColonyView, reward.Info
    new_boards, draw = staticmethod(new_boards), staticmethod(draw)
    causes = CAUSES
    observations, action_modes = ("view",), ("absolute",)
    action_names = ("left", "right", "up", "down", "split")
    built_in_opponent, first_opponent = BUILT_IN_OPPONENT, 0
    start_options = ("walls",)
    rule_options = ("max_steps", "rewards")
    duel_options = {"colonies": 2, "snakes": 20}  # noqa: RUF012
    standing = "cells"
    config: ColonyConfig
    params: Params

    def setup(self) -> None:
        config = self.config
        self.seats, self.step_limit = config.colonies, config.max_steps
        self.step_work = 1000 * config.colonies * config.snakes
        self.params = Params(
            player=LEARNER,
            solo=True,
            built_in=self.built_in_seats(),
            height=config.size[0],
            width=config.size[1],
            stride=config.size[1] + 2 * SIGHT,
            walls=config.walls,
            snakes=config.snakes,
            mass=config.mass,
            max_snakes=config.max_snakes,
            slots=min(config.colonies * config.max_snakes, config.most_cells),
            max_steps=config.max_steps,
            rewards=Rewards(**config.rewards),
        )
        self.observation_space = spaces.Box(-1, 1, (VIEW_SIZE,), np.float32)
        self.action_space = spaces.Discrete(SPLIT + 1)
        self.logic = MultiplayerLogic(
            reset,
            steer,
            tick,
            reward.result,
            reward.report,
            observe,
            is_fatal,
            TIME,
            count_players,
            player_at,
        )

    def with_open_seats(self) -> Self:
        twin = super().with_open_seats()
        twin.step_work //= 3  # the built-in opponent is most of a step
        return twin

    @property
    def most_players(self) -> int:
        return self.params.slots

    @property
    def keys(self) -> dict[str, str]:
        return {name: name for name in self.action_names[:SPLIT]} | {"s": "split"}

    def name_of(self, seat: int, player_id: int) -> str:
        return f"colony_{seat}_snake_{player_id}"

    def standings(self, boards: Board) -> np.ndarray:
        return boards.colonies["cells"].copy()
