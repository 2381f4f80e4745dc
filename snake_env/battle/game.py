"""The battle, put together."""

from collections.abc import Callable, Mapping

import numpy as np
from gymnasium import spaces

from snake_env.battle import reward
from snake_env.battle.board import (
    CAUSES,
    DIRECTIONS,
    TIME,
    Board,
    Params,
    Rewards,
    links_for,
    new_boards,
)
from snake_env.battle.config import ACTION_MODES, BUILT_IN_OPPONENT, OBSERVATIONS, BattleConfig
from snake_env.battle.draw import draw
from snake_env.battle.image import PLANES, observe_planes, planes_side
from snake_env.battle.observe import moves_size, observe_moves
from snake_env.battle.position import packed
from snake_env.battle.reset import reset
from snake_env.battle.rules import is_fatal, tick
from snake_env.battle.steer import TURNS, steer
from snake_env.battle.territory import new_openings
from snake_env.battle.view import BattleView
from snake_env.engine.multiplayer import MultiplayerGame, MultiplayerLogic
from snake_env.support.checks import BadValue


class Battle(MultiplayerGame):
    name, player, fps = "battle", "snake", 8
    config_type = BattleConfig
    view_type, info_type = BattleView, reward.Info
    new_boards, draw = staticmethod(new_boards), staticmethod(draw)
    causes = CAUSES
    observations, action_modes = OBSERVATIONS, ACTION_MODES
    built_in_opponent = BUILT_IN_OPPONENT
    rule_options = (
        "royale",
        "min_food",
        "food_chance",
        "hazard_damage",
        "shrink_every",
        "max_steps",
        "rewards",
    )
    duel_options = {"snakes": 2}  # noqa: RUF012
    config: BattleConfig
    params: Params

    def setup(self) -> None:
        config = self.config
        self.seats, self.step_limit = config.snakes, config.max_steps
        self.step_work = 6000 + 2000 * config.snakes
        self.params = params = Params(
            player=0,
            solo=True,
            built_in=self.built_in_seats(),
            absolute=config.actions == "absolute",
            height=config.size[0],
            width=config.size[1],
            links=links_for(config.size[0], config.size[1], config.wrap),
            wrap=config.wrap,
            royale=config.royale,
            constrictor=config.constrictor,
            min_food=config.min_food,
            food_chance=config.food_chance,
            hazard_damage=config.hazard_damage,
            shrink_every=config.shrink_every,
            max_steps=config.max_steps,
            position=np.zeros(0, np.int64),
            rewards=Rewards(**config.rewards),
        )
        self.action_names = DIRECTIONS if params.absolute else TURNS
        self.action_space = spaces.Discrete(len(self.action_names))
        observe: Callable = observe_moves
        self.observation_space = spaces.Box(-1, 1, (moves_size(params),), np.float32)
        if config.obs == "planes":
            observe, side = observe_planes, planes_side(params)
            self.observation_space = spaces.Box(0, 255, (PLANES, side, side), np.uint8)
        self.logic = MultiplayerLogic(
            reset, steer, tick, reward.result, reward.report, observe, is_fatal, TIME
        )

    def new_scratch(self, boards: Board) -> np.ndarray:
        return new_openings()

    def params_for_reset(self, options: Mapping[str, object]) -> Params:
        self.check_reset_options(options, known=["position", "seats"])
        if options.get("position") is None:
            if options.get("seats") is not None:
                raise BadValue("the reset option seats is for the snakes of a position; give both")
            return self.params
        position = packed(options["position"], self.params, options.get("seats"))
        return self.params._replace(position=position)
