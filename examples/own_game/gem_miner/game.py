"""A miner collects gems on a grid. Each gem that it takes opens a pit somewhere else."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from snake_env import authoring as kit

CAUSES = ("", "pit", "dark", "won")
PLAYING, FELL, DARK, WON = range(len(CAUSES))
STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))
GEMS_TO_WIN = 20
_FIELDS = ("cause", "row", "column", "gem_row", "gem_column", "score", "steps_in_dark")
STATE = np.dtype([(name, np.int64) for name in _FIELDS])


@dataclass
class Config(kit.Config):
    size: int = kit.option(8, "the side of the mine, 5 to 100")
    rewards: Any = kit.option({"gem": 1.0, "loss": -1.0}, "the reward for each event")

    def __post_init__(self) -> None:
        kit.checks.whole("size", self.size, 5, 100)  # compiled code checks nothing


class Params(NamedTuple):
    size: int
    gem: float
    loss: float


class Board(NamedTuple):
    state: Any
    pits: np.ndarray


class Info(NamedTuple):
    score: int
    is_success: bool
    found: bool


def free_cell(params: Params, board: Board, rng: np.record) -> tuple[int, int]:
    while True:
        row, column = kit.below(rng, params.size), kit.below(rng, params.size)
        if not board.pits[row, column] and (row, column) != (board.state.row, board.state.column):
            return row, column


def reset(params: Params, board: Board, rng: np.record) -> None:
    state = board.state
    board.pits.fill(False)
    state.row, state.column = kit.below(rng, params.size), kit.below(rng, params.size)
    state.gem_row, state.gem_column = free_cell(params, board, rng)
    state.score = state.steps_in_dark = 0


def is_fatal(params: Params, board: Board, action: int) -> bool:
    row, column = board.state.row + STEPS[action][0], board.state.column + STEPS[action][1]
    return not (0 <= row < params.size and 0 <= column < params.size) or board.pits[row, column]


def step(params: Params, board: Board, rng: np.record, action: int) -> tuple[float, int]:
    state = board.state
    state.steps_in_dark += 1
    if is_fatal(params, board, action):
        return params.loss, FELL
    state.row, state.column = state.row + STEPS[action][0], state.column + STEPS[action][1]
    if (state.row, state.column) != (state.gem_row, state.gem_column):
        return (params.loss, DARK) if state.steps_in_dark > params.size**2 else (0.0, PLAYING)
    state.score, state.steps_in_dark = state.score + 1, 0
    board.pits[free_cell(params, board, rng)] = True
    state.gem_row, state.gem_column = free_cell(params, board, rng)
    return params.gem, WON if state.score == GEMS_TO_WIN else PLAYING


def report(params: Params, board: Board, stepped: bool) -> Info:
    return Info(
        board.state.score, board.state.cause == WON, stepped and not board.state.steps_in_dark
    )


def observe(params: Params, board: Board, scratch: np.ndarray, out: np.ndarray, i: int) -> None:
    for action in range(4):
        out[i, action] = is_fatal(params, board, action)
    out[i, 4] = np.sign(board.state.gem_row - board.state.row)
    out[i, 5] = np.sign(board.state.gem_column - board.state.column)


class View(kit.View):
    """The fields of `board`. The window marks a death at `head`."""

    @property
    def head(self) -> tuple[int, int]:
        return self._arrays.state.row, self._arrays.state.column

    @property
    def gem(self) -> tuple[int, int]:
        return self._arrays.state.gem_row, self._arrays.state.gem_column

    @property
    def pits(self) -> np.ndarray:
        return self._arrays.pits

    @property
    def score(self) -> int:
        return self._arrays.state.score


class Miner(kit.Game):
    name, causes = "miner", CAUSES
    config_type, view_type, info_type = Config, View, Info
    action_names = ("up", "right", "down", "left")

    def setup(self) -> None:
        self.params = Params(int(self.config.size), **self.config.rewards)
        self.logic = kit.Logic(reset, step, report, observe, is_fatal)
        self.observation_space = spaces.Box(-1, 1, (6,), np.float32)
        self.action_space = spaces.Discrete(4)

    def new_boards(self, params: Params, count: int) -> Board:
        return Board(np.zeros(count, STATE), np.zeros((count, params.size, params.size), np.bool_))

    def draw(self, view: View) -> kit.Scene:
        status = kit.scores_line("gems", [view.score], view.cause)
        scene = kit.Scene(view.pits.shape, (480, 480), status, chequered=True)
        scene.tiles(kit.centres_of(np.argwhere(view.pits)), kit.WALL)
        scene.discs(kit.centres_of(view.gem), 0.25, kit.FOOD)
        scene.discs(kit.centres_of(view.head), 0.4, kit.PLAYERS[0])
        return scene
