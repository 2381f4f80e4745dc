"""The pursuit, put together."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from snake_env.engine.game import Logic, MultiplayerGame, Outcome
from snake_env.engine.scene import Scene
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
from snake_env.pursuit.deal import reset
from snake_env.pursuit.draw import draw
from snake_env.pursuit.plug_in import PlugIn
from snake_env.pursuit.reward import Info
from snake_env.pursuit.rules import is_fatal
from snake_env.pursuit.view import PursuitView

if TYPE_CHECKING:
    from snake_env.engine.batch import Batch
    from snake_env.engine.opponents import Opponent

_AT_TOP_SPEED = np.column_stack([TURNS, np.ones(len(TURNS))]).astype(np.float32)


class Pursuit(MultiplayerGame):
    name, player, fps = "pursuit", "tank", TICKS_A_SECOND
    config_type = PursuitConfig
    causes = CAUSES
    observations, action_modes = ("nearest",), ACTION_MODES
    action_names = ("forward", "left", "right")
    built_in_opponent = BUILT_IN_OPPONENT
    duel_options = {"tanks": 2}  # noqa: RUF012
    config: PursuitConfig
    params: Params

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        config = self.config
        self.seats, self.step_limit = config.tanks, config.max_steps
        self.step_work = 1000 * (config.tanks + config.mice)
        behaviours = config.behaviours.values()
        self.params = Params(
            player=0,
            solo=True,
            built_in=self.built_in_seats(),
            behaviours=np.array(
                [PLUG_IN if callable(it) else BEHAVIOURS.index(it) for it in behaviours]
            ),
            width=float(config.size[1]),
            height=float(config.size[0]),
            mice=config.mice,
            crowd=config.crowd,
            max_steps=config.max_steps,
            rewards=Rewards(**config.rewards),
        )
        self.observation_space = spaces.Box(-1, 1, (observe.SIZE,), np.float32)
        step: Callable
        if config.actions == "discrete":
            self.action_space = spaces.Discrete(len(TURNS))
            self.steer, step = reward.steer_discrete, reward.step_discrete
        else:
            self.action_space = spaces.Box(-1, 1, (2,), np.float32)
            self.steer, step = reward.steer_continuous, reward.step_continuous
        self.logic = Logic(reset, step, reward.report, observe.observe, is_fatal, time_cause=TIME)

    def plug_ins(self, batch: Batch) -> list[Opponent]:
        by_mood = enumerate(self.config.behaviours.values())
        return [
            PlugIn(batch, mood, behaviour) for mood, behaviour in by_mood if callable(behaviour)
        ]

    def as_actions(self, moves: np.ndarray) -> np.ndarray:
        return moves if self.config.actions == "discrete" else _AT_TOP_SPEED[moves]

    def seat_outcomes(self, boards: Board) -> Outcome:
        tanks = boards.entities[:, : self.seats]
        scores, causes = tanks["score"], boards.state["cause"][:, None].repeat(self.seats, axis=1)
        is_over = causes == TIME
        has_won = never = np.zeros(causes.shape, np.bool_)
        if self.seats > 1 and is_over.any():
            is_best = scores == scores.max(axis=1, keepdims=True)
            has_won = is_over & is_best & (is_best.sum(axis=1, keepdims=True) == 1)
        info = Info(scores, has_won, tanks["caught"])
        return Outcome(tanks["reward"], never, is_over, causes, info)

    def new_boards(self, params: Params, count: int) -> Board:
        return new_boards(params, count)

    def new_info(self, count: int) -> Info:
        return Info(np.empty(count, np.int64), np.empty(count, np.bool_), np.empty(count, np.int64))

    def view(self, board: Callable[[], Board]) -> PursuitView:
        return PursuitView(board, self.params)

    def draw(self, view: PursuitView) -> Scene:
        return draw(view)
