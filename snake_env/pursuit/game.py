"""The pursuit, put together."""

from collections.abc import Callable

import numpy as np
from gymnasium import spaces

from snake_env.engine.multiplayer import MultiplayerGame, MultiplayerLogic
from snake_env.engine.opponents import Opponent
from snake_env.kit.spatial_index import grid_for, new_ranks
from snake_env.pursuit import observe, reward
from snake_env.pursuit.board import (
    CAUSES,
    PLUG_IN,
    TICKS_A_SECOND,
    TIME,
    TURNS,
    Board,
    Params,
    Rewards,
    new_boards,
)
from snake_env.pursuit.config import ACTION_MODES, BEHAVIOURS, BUILT_IN_OPPONENT, PursuitConfig
from snake_env.pursuit.draw import draw
from snake_env.pursuit.plug_in import PlugIn
from snake_env.pursuit.reset import reset
from snake_env.pursuit.rules import tick
from snake_env.pursuit.steer import steer_continuous, steer_discrete
from snake_env.pursuit.view import PursuitView

_AT_TOP_SPEED = np.column_stack([TURNS, np.ones(len(TURNS))]).astype(np.float32)


class Pursuit(MultiplayerGame):
    """Tanks that chase mice."""

    name, player, fps = "pursuit", "tank", TICKS_A_SECOND
    config_type = PursuitConfig
    view_type, info_type = PursuitView, reward.Info
    new_boards, draw = staticmethod(new_boards), staticmethod(draw)
    causes = CAUSES
    observations, action_modes = ("nearest",), ACTION_MODES
    action_names = ("forward", "left", "right")
    built_in_opponent = BUILT_IN_OPPONENT
    rule_options = ("crowd", "max_steps", "rewards")
    duel_options = {"tanks": 2}  # noqa: RUF012
    config: PursuitConfig
    params: Params

    def setup(self) -> None:
        config = self.config
        self.seats, self.step_limit = config.tanks, config.max_steps
        self.step_work = 3000 * config.tanks + 800 * config.mice
        behaviours, (height, width) = config.behaviours.values(), map(float, config.size)
        self.params = Params(
            player=0,
            solo=True,
            built_in=self.built_in_seats(),
            behaviours=np.array(
                [
                    PLUG_IN if callable(behaviour) else BEHAVIOURS.index(behaviour)
                    for behaviour in behaviours
                ]
            ),
            width=width,
            height=height,
            mice=config.mice,
            crowd=config.crowd,
            max_steps=config.max_steps,
            tank_grid=grid_for(width, height, config.tanks),
            mouse_grid=grid_for(width, height, config.mice),
            rewards=Rewards(**config.rewards),
        )
        self.observation_space = spaces.Box(-1, 1, (observe.SIZE,), np.float32)
        is_discrete = config.actions == "discrete"
        self.action_space = (
            spaces.Discrete(3) if is_discrete else spaces.Box(-1, 1, (2,), np.float32)
        )
        steer = steer_discrete if is_discrete else steer_continuous
        self.logic = MultiplayerLogic(
            reset, steer, tick, reward.result, reward.report, observe.observe, time_cause=TIME
        )

    def plug_ins(self, boards: Callable[[], Board]) -> list[Opponent]:
        by_mood = enumerate(self.config.behaviours.values())
        return [
            PlugIn(self.params, boards, mood, behaviour)
            for mood, behaviour in by_mood
            if callable(behaviour)
        ]

    def as_actions(self, moves: np.ndarray) -> np.ndarray:
        return moves if self.config.actions == "discrete" else _AT_TOP_SPEED[moves]

    def new_scratch(self, boards: Board) -> np.ndarray:
        return new_ranks()
