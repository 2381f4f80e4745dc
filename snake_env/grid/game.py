"""The grid game, put together."""

import copy
import zlib
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from snake_env.engine.game import Game, Logic
from snake_env.engine.scene import Scene
from snake_env.grid import generate, image, lookahead, observe, reset, reward
from snake_env.grid.board import CAUSES, Board, Params, prefetch_near_head
from snake_env.grid.config import ACTION_MODES, OBSERVATIONS, GridConfig
from snake_env.grid.draw import draw
from snake_env.grid.flood import new_sets
from snake_env.grid.layout import boards_for, frame_for, make_params
from snake_env.grid.level import Level, load_levels, names_by_text
from snake_env.grid.level_choice import (
    NO_CHOICE,
    checked_numbers,
    checked_weights,
    choice_of,
    is_numbered,
)
from snake_env.grid.rules import action_count, is_fatal
from snake_env.grid.view import GridView
from snake_env.support.checks import BadValue

_RELATIVE_NAMES, _ABSOLUTE_NAMES = ("forward", "left", "right"), ("up", "right", "down", "left")


class Grid(Game):
    name = "grid"
    config_type = GridConfig
    view_type = GridView
    info_type: type = reward.Info
    new_boards, new_scratch = staticmethod(boards_for), staticmethod(new_sets)
    causes = CAUSES
    observations = OBSERVATIONS
    action_modes = ACTION_MODES
    overrides = {  # noqa: RUF012
        "level": ("size", "walls", "layout", "num_levels", "start_level", "size_range"),
        "layout": ("walls",),
        "size_range": ("size",),
    }
    companions = dict.fromkeys(("level", "num_levels", "start_level"), "level_weights")
    file_options = ("level",)
    start_options = (
        *("size", "walls", "level", "level_weights", "layout", "num_levels", "start_level"),
        *("size_range", "start_length", "patience"),
    )
    rule_options = ("food", "win_score", "sticky", "rewards")
    config: GridConfig
    params: Params
    # SB3 takes an image's shortest axis for its channels. `changed` shrinks neither of these.
    frame, _largest = (image.PLANES, image.PLANES), (0, 0)

    def setup(self) -> None:
        config = self.config
        if not config.has_drawn_levels:
            levels = [Level(("." * width,) * height) for height, width in config.sizes()]
            walls, layout = 0 if config.layout else config.walls, config.layout
        else:
            levels, walls, layout = load_levels(config.level, config.wrap), 0, None
            config.level = [level.text for level in levels]
        rows, columns = frame_for(levels, (self._largest[0] + 2, self._largest[1] + 2))
        self._largest, self.frame = (rows - 2, columns - 2), frame_for(levels, least=self.frame)
        self.params = make_params(config, levels, self.frame, walls, layout)
        self._choose_levels()
        self.action_space = spaces.Discrete(action_count(self.params))
        self.action_names = _ABSOLUTE_NAMES if self.params.absolute else _RELATIVE_NAMES
        observer, self.observation_space = self._observation()
        cells = max(level.size[0] * level.size[1] for level in levels)
        self.step_work = 1000
        if config.obs == "lookahead":
            self.step_work += 20 * cells
        if layout:
            self.step_work += 4 * cells
        start = generate.reset if config.layout else reset.reset
        report: Callable = reward.report_with_level if config.layout else reward.report
        self.info_type = reward.LevelInfo if config.layout else reward.Info
        self.logic = Logic(
            start, reward.step, report, observer, is_fatal, prefetch=prefetch_near_head
        )
        #: Whether the snake is safe for as long as it never strays.
        self.has_plain_lanes = config.level is None and not (
            walls or layout or config.wrap or np.any(np.remainder(config.sizes(), 2))
        )
        self.step_limit = 2 * cells * (cells if config.grow else config.win_score)

    @property
    def has_walls(self) -> bool:
        """Whether its boards come from `walls`, a level or a layout."""
        return bool(self.config.walls or self.config.level is not None or self.config.layout)

    def _choose_levels(self) -> None:
        """Check `level_weights` and any numbers in `level`, and put them into the params."""
        config, weights = self.config, None
        if config.level_weights is not None:
            weights = checked_weights(config.level_weights)
            config.level_weights = weights.tolist()
        if is_numbered(config.level):
            numbers = checked_numbers("level", config.level)
            config.level, choice = numbers.tolist(), choice_of(numbers, weights)
        elif weights is None:
            choice = NO_CHOICE
        elif config.has_drawn_levels:
            choice = choice_of(range(len(config.level)), weights)
        elif config.num_levels:
            first = config.start_level
            choice = choice_of(range(first, first + config.num_levels), weights)
        else:
            raise BadValue("level_weights needs levels to weigh: give level or num_levels")
        self.params = self.params._replace(choice=choice)

    @classmethod
    def overrides_under(cls, options: Mapping[str, object]) -> Mapping[str, tuple[str, ...]]:
        numbered = {"level": ("num_levels", "start_level")}
        return cls.overrides | numbered if is_numbered(options.get("level")) else cls.overrides

    def changed(self, changes: Mapping[str, Any]) -> Self:
        changes = {self.companions[name]: None for name in changes.keys() & self.companions} | dict(
            changes
        )
        keeps_walls = "level" not in changes or (
            self.params.layout and is_numbered(changes["level"])
        )
        if not (keeps_walls and changes.keys() <= {"level", "level_weights"}):
            return super().changed(changes)
        # A curriculum does this after every rollout, and has no time to set the game up anew.
        twin = copy.copy(self)
        twin.config = copy.copy(self.config)
        vars(twin.config).update(changes)
        twin._choose_levels()
        return twin

    def room_needed(self, boards: Board) -> Board:
        # A bank can bring back a board that is larger than these levels, and so takes more food.
        needed, foods = boards_for(self.params, 1), min(self.params.food, boards.cells.shape[1])
        return needed._replace(foods=np.zeros((1, max(foods, needed.foods.shape[1])), np.int32))

    def _observation(self) -> tuple[Callable, spaces.Space]:
        params, ego = self.params, observe.ego_size(self.params)
        match self.config.obs:
            case "ego":
                return observe.observe_ego, spaces.Box(-1, 1, (ego,), np.float32)
            case "lookahead":
                size = ego + lookahead.FEATURES * action_count(params)
                return lookahead.observe_lookahead, spaces.Box(-1, 1, (size,), np.float32)
            case "local":
                size = observe.local_size(params)
                return observe.observe_local, spaces.Box(0, 1, (size,), np.float32)
            case "tabular":
                states = observe.TABULAR_STATES * (4 if params.absolute else 1)
                return observe.observe_tabular, spaces.Discrete(states)
            case "grid":
                return image.observe_grid, spaces.Box(0, 255, (image.PLANES, *self.frame), np.uint8)
            case _:
                rows, columns = (side * image.pixel_scale(self.frame) for side in self.frame)
                return image.observe_pixels, spaces.Box(0, 255, (rows, columns, 3), np.uint8)

    def option_text(self, name: str) -> str:
        values = getattr(self.config, name)
        if name not in ("level", "level_weights") or values is None:
            return super().option_text(name)
        if len(values) > 10:
            return f"{len(values)} {'levels' if name == 'level' else 'numbers'}"
        if not isinstance(values[0], str):
            return ",".join(f"{number:.10g}" for number in values)
        return ",".join(names_by_text().get(text) or _label(text) for text in values)

    def params_for_reset(self, options: Mapping[str, object]) -> Params:
        self.check_reset_options(options, known=["level", "levels"])
        level, has_one_each = options.get("level"), options.get("levels") is not None
        if has_one_each and level is not None:
            raise BadValue("a reset takes level or levels, not both")
        if (has_one_each or is_numbered(level)) and not self.params.layout:
            raise BadValue("numbers of levels need a layout, in an env with no drawn level")
        if has_one_each:
            return self.params._replace(num_levels=0)
        if level is None:
            return self.params
        if is_numbered(level):
            return self.params._replace(choice=choice_of(checked_numbers("level", level), None))
        levels = load_levels(level, self.config.wrap)
        frame = frame_for(levels, least=self.frame)
        self._check_frame(frame)
        return make_params(self.config, levels, frame)

    def state_for_reset(self, options: Mapping[str, object], count: int) -> dict[str, np.ndarray]:
        if options.get("levels") is None:
            return {}
        if len(numbers := checked_numbers("levels", options["levels"])) != count:
            raise BadValue(f"levels needs a number for each of {count} boards, not {len(numbers)}")
        return {"level": numbers}

    def check_restored(self, board: Board) -> None:
        stride = int(board.state["stride"])
        self._check_frame((int(board.state["frame"]) // stride, stride))

    def _check_frame(self, frame: tuple[int, int]) -> None:
        if self.config.obs in ("grid", "pixels") and frame != self.frame:
            raise BadValue(
                f"this level is larger than the {self.frame[0] - 2}x{self.frame[1] - 2} cells that "
                f"obs={self.config.obs!r} shows here; make the env with a larger size"
            )

    def draw(self, view: GridView) -> Scene:
        return draw(view, self._largest)


def _label(text: str) -> str:
    rows = text.splitlines()
    return f"drawn {len(rows)}x{len(rows[0])} ({zlib.crc32(text.encode()):08x})"
