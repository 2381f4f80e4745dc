"""The arena, put together."""

import math

import numpy as np
from gymnasium import spaces

from snake_env.arena import observe, pixels, reward
from snake_env.arena.board import (
    BONES_A_SECTION,
    CAUSES,
    TIME,
    TURNS,
    Board,
    Params,
    Rewards,
    new_boards,
    room_for,
)
from snake_env.arena.config import ACTION_MODES, BUILT_IN_OPPONENT, OBSERVATIONS, ArenaConfig
from snake_env.arena.draw import draw
from snake_env.arena.reset import reset, try_to_reset
from snake_env.arena.rules import is_fatal, tick
from snake_env.arena.steer import steer_continuous, steer_discrete
from snake_env.arena.view import ArenaView
from snake_env.engine.multiplayer import MultiplayerGame, MultiplayerLogic
from snake_env.engine.scene import Scene
from snake_env.kit.spatial_index import grid_for, new_ranks
from snake_env.kit.trial import can_reset
from snake_env.support.checks import BadValue

_OBSERVERS: dict[str, tuple] = {
    "rays": (observe.observe_rays, -1, 1, (observe.RAYS_SIZE,), np.float32),
    "sectors": (observe.observe_sectors, 0, 1, (observe.SECTORS_SIZE,), np.float32),
    "pixels": (pixels.observe_pixels, 0, 255, (pixels.PIXELS, pixels.PIXELS, 3), np.uint8),
}


class Arena(MultiplayerGame):
    """Snakes that move at any angle, eat pellets and cut each other off."""

    name, player, fps = "arena", "snake", 30
    config_type = ArenaConfig
    view_type, info_type = ArenaView, reward.Info
    new_boards = staticmethod(new_boards)
    causes = CAUSES
    observations = OBSERVATIONS
    action_modes = ACTION_MODES
    action_names = ("forward", "left", "right")
    built_in_opponent = BUILT_IN_OPPONENT
    rule_options = ("speed", "turn_rate", "respawn", "max_steps", "rewards")
    config: ArenaConfig
    params: Params

    def setup(self) -> None:
        config = self.config
        self.seats, self.step_limit = config.snakes, config.max_steps
        self.step_work = 5000 * config.snakes
        self.params = self._make_params()
        observer, *box = _OBSERVERS[config.obs]
        self.observation_space = spaces.Box(*box)
        is_discrete = config.actions == "discrete"
        self.action_space = (
            spaces.Discrete(3) if is_discrete else spaces.Box(-1, 1, (1,), np.float32)
        )
        steer = steer_discrete if is_discrete else steer_continuous
        self.logic = MultiplayerLogic(
            reset, steer, tick, reward.result, reward.report, observer, is_fatal, TIME
        )
        if not can_reset(try_to_reset, self.params, new_boards(self.params, 1)):
            raise BadValue(
                f"a field of size {config.size} is too small for {config.snakes} snakes of "
                f"{config.start_length} bones, each with room to turn"
            )

    def _make_params(self) -> Params:
        config = self.config
        height, width = map(float, config.size)
        # Snakes grow, so this allows for a section more than they start with.
        sections = config.snakes * (config.start_length // BONES_A_SECTION + 2)
        return Params(
            player=0,
            solo=True,
            built_in=self.built_in_seats(),
            width=width,
            height=height,
            radius=config.bone_radius,
            speed=config.speed,
            turn_rate=math.radians(config.turn_rate),
            sensor_radius=config.sensor_radius,
            food=config.food,
            start_length=config.start_length,
            max_length=config.max_length,
            room=room_for(config.max_length),
            max_steps=config.max_steps,
            respawn=config.respawn,
            head_grid=grid_for(width, height, config.snakes),
            section_grid=grid_for(width, height, sections, BONES_A_SECTION * config.bone_radius),
            pellet_grid=grid_for(width, height, config.food),
            rewards=Rewards(**config.rewards),
        )

    def as_actions(self, moves: np.ndarray) -> np.ndarray:
        return moves if self.config.actions == "discrete" else TURNS[moves, None].astype(np.float32)

    def new_scratch(self, boards: Board) -> np.ndarray:
        return new_ranks()

    def draw(self, view: ArenaView) -> Scene:
        return draw(view, self.params, self.config.debug)
