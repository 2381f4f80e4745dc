"""The grid game, put together."""

import zlib
from collections.abc import Callable, Mapping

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
from snake_env.grid.rules import action_count, is_fatal
from snake_env.grid.view import GridView
from snake_env.support.checks import BadValue

_RELATIVE_NAMES, _ABSOLUTE_NAMES = ("forward", "left", "right"), ("up", "right", "down", "left")


class Grid(Game):
    name = "grid"
    config_type = GridConfig
    view_type, info_type = GridView, reward.Info
    new_boards, new_scratch = staticmethod(boards_for), staticmethod(new_sets)
    causes = CAUSES
    observations = OBSERVATIONS
    action_modes = ACTION_MODES
    overrides = {  # noqa: RUF012
        "level": ("size", "walls", "layout", "num_levels", "start_level", "size_range"),
        "layout": ("walls",),
        "size_range": ("size",),
    }
    file_options = ("level",)
    config: GridConfig
    params: Params

    def setup(self) -> None:
        config = self.config
        if config.level is None:
            levels = [Level(("." * width,) * height) for height, width in config.sizes()]
            walls, layout = 0 if config.layout else config.walls, config.layout
        else:
            levels, walls, layout = load_levels(config.level, config.wrap), 0, None
            config.level = [level.text for level in levels]
        rows, columns = frame_for(levels, (0, 0))
        self._largest = (rows - 2, columns - 2)
        # SB3 takes an image's shortest axis for its channels.
        self.frame = frame_for(levels, least=(image.PLANES, image.PLANES))
        self.params = make_params(config, levels, self.frame, walls, layout)
        self.action_space = spaces.Discrete(action_count(self.params))
        self.action_names = _ABSOLUTE_NAMES if self.params.absolute else _RELATIVE_NAMES
        observer, self.observation_space = self._observation()
        cells = max(level.size[0] * level.size[1] for level in levels)
        self.step_work = 1000
        if config.obs == "lookahead":
            self.step_work += 20 * cells
        if layout:
            self.step_work += 4 * cells
        start = generate.reset if layout else reset.reset
        self.logic = Logic(
            start, reward.step, reward.report, observer, is_fatal, prefetch=prefetch_near_head
        )
        #: Whether the snake is safe for as long as it never strays.
        self.has_plain_lanes = config.level is None and not (
            walls or layout or config.wrap or np.any(np.remainder(config.sizes(), 2))
        )
        self.step_limit = 2 * cells * (cells if config.grow else config.win_score)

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
        if name != "level" or self.config.level is None:
            return super().option_text(name)
        names = names_by_text()
        labels = [names.get(text) or _label(text) for text in self.config.level]
        return ",".join(labels) if len(labels) <= 10 else f"{len(labels)} levels"

    def params_for_reset(self, options: Mapping[str, object]) -> Params:
        self.check_reset_options(options, known=["level"])
        if options.get("level") is None:
            return self.params
        levels = load_levels(options["level"], self.config.wrap)
        frame = frame_for(levels, least=self.frame)
        self._check_frame(frame)
        return make_params(self.config, levels, frame)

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
