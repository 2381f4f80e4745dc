"""Features extractors for small boards. Saved models name this module, so it must not move.

An extractor with `for_game` plays boards of any size. That method gives the extractor for a game
and for what the policy then sees, with the same weights and the same number of features.
`arguments_for` gives the arguments with which its class makes such an extractor anew.
"""

import copy
import math
from typing import Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn
from torch.nn.functional import pad

from snake_env.battle import image as battle
from snake_env.engine.game import Game
from snake_env.grid.game import Grid
from snake_env.grid.image import FOODS, HEAD, HUNGER, ORDER, PLANES, WALLS, pixel_scale
from snake_env.support import checks

_MOST_REACH = 24
#: How many cells each way from the head are shown one by one.
_NEAR = 3
_COLOURS = 3
#: The battle's planes that mark single cells.
_MARKS = (battle.FOODS, battle.STRONG_HEADS, battle.WEAK_HEADS)


class SmallCnn(BaseFeaturesExtractor):
    """For `obs="grid"`, which is smaller than the 36x36 that SB3's own extractor needs."""

    def __init__(self, observation_space: spaces.Box, features_dim: int = 128) -> None:
        super().__init__(observation_space, features_dim)
        planes, *sides = observation_space.shape
        self.layers = nn.Sequential(
            nn.Conv2d(planes, 16, kernel_size=3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 32, kernel_size=3, stride=2, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * math.prod((side + 1) // 2 for side in sides), features_dim),
            nn.ReLU(),
        )

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        # On a CPU, convolutions are a third quicker with the channels last in memory.
        return self.layers(observations.contiguous(memory_format=torch.channels_last))


class HeadCnn(BaseFeaturesExtractor):
    """For the grid game's `grid` and `pixels`, on a board whose `frame` has these rows and columns.

    It first turns the board so that the head is in the middle and faces up, which spares the net
    from learning the game anew in each place. It then looks closely nearby, and roughly all over.
    """

    _BLOCK = 4

    def __init__(
        self, observation_space: spaces.Box, frame: tuple[int, int], reach: int | None = None
    ) -> None:
        """`reach`, an even number, is how many cells it sees each way: by default, all."""
        super().__init__(observation_space, 128)
        planes, height, _ = observation_space.shape
        self._scale = height // frame[0]
        # Frames may be stacked. Pixels are told by their size, or failing that by their planes.
        self._is_rgb = self._scale > 1 or planes % PLANES > 0
        self._reach = reach = min(reach or max(*frame, 6) // 2 * 2 - 2, _MOST_REACH)
        self._ways = _ways(reach, reach - 1)
        self.near = nn.Conv2d(planes, 16, kernel_size=3)
        self.far = nn.Conv2d(planes, 8, kernel_size=self._BLOCK, stride=self._BLOCK)
        seen = 16 * (2 * _NEAR - 1) ** 2 + 8 * (2 * reach // self._BLOCK) ** 2
        self.last = nn.Linear(seen, self.features_dim)

    def for_game(self, game: Game, seen: spaces.Box) -> Self:
        """This extractor at the game's pixels for a cell, which a picture's size does not tell."""
        if not isinstance(game, Grid) or game.config.obs != "pixels":
            return self
        twin = copy.copy(self)
        twin._scale = pixel_scale(game.frame)
        return self if twin._scale == self._scale else twin

    def arguments_for(self, game: Game) -> dict[str, object]:
        assert isinstance(game, Grid)
        return {"frame": list(game.frame), "reach": self._reach}

    def turned(self, observations: torch.Tensor) -> torch.Tensor:
        cells = observations[:, :, :: self._scale, :: self._scale]
        newest = cells[:, -_COLOURS if self._is_rgb else -PLANES :].flatten(2)
        level, head = newest[:, HEAD].max(dim=1)  # in `pixels` too, as the blue plane
        red = newest[:, 0].gather(1, head[:, None])[:, 0]
        heading = (red * 255 / 64).round().long() % 4 if self._is_rgb else _heading(level)
        return _window(cells, head, heading, self._ways)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        window = self.turned(observations)
        middle = slice(self._reach - _NEAR, self._reach + _NEAR + 1)
        parts = (self.near(window[:, :, middle, middle]), self.far(window))
        return self.last(torch.cat([part.flatten(1) for part in parts], dim=1).relu()).relu()


class HeadView(BaseFeaturesExtractor):
    """For the grid game's `grid` and `pixels`: the board as seen from the head, facing up.

    It gives the cells nearby, and sums of walls and food over the rows and columns further off.
    It has no weights, so `FastPPO` and `FastDQN` run the layers after it as compiled code.
    """

    def __init__(
        self,
        observation_space: spaces.Box,
        reach: int | None = None,
        frame: tuple[int, int] | None = None,
    ) -> None:
        """`reach` is how many rows and columns it sees each way: by default, the whole board.

        `frame` is only for `pixels`: the rows and columns of the board with its border.
        """
        planes, height, width = shape = observation_space.shape
        self._frame = (frame[0], frame[1]) if frame else None
        self._scale = pixel_scale(frame) if frame else 1
        if frame:
            if planes % _COLOURS or (height, width) != tuple(self._scale * side for side in frame):
                raise checks.BadValue(f"{shape} is not obs=pixels of the frame {frame}")
            planes, (height, width) = planes // _COLOURS * PLANES, frame
        elif planes % PLANES:
            raise checks.BadValue("HeadView is for obs=grid, or for obs=pixels with a frame")
        reach = min(checks.whole("reach", reach or max(height, width) - 2, 1), _MOST_REACH)
        near = planes // PLANES * 3 * (2 * _NEAR + 1) ** 2
        super().__init__(observation_space, near + 2 * 4 * reach + 6)
        self._shape = shape
        self._ways, self._steps = _ways(_NEAR, _NEAR), torch.arange(1, reach + 1)
        # These lay out the sums of the rows and columns four times: going up, right, down and left.
        self._span = max(height, width) + reach
        lines = torch.eye(height + width)
        rows, columns = lines[:, :height], lines[:, height:]
        ways = [rows.flip(1) / width, columns / height, rows / width, columns.flip(1) / height]
        self._at = torch.stack([pad(way, (0, self._span - way.shape[1])) for way in ways], dim=1)
        self._beyond = self._at.sign().flip(2).cumsum(2).flip(2)

    def for_game(self, game: Game, seen: spaces.Box) -> Self:
        frame = self._frame_in(game)
        if (seen.shape, frame) == (self._shape, self._frame):
            return self
        return type(self)(seen, len(self._steps), frame)

    def arguments_for(self, game: Game) -> dict[str, object]:
        return {"reach": len(self._steps), "frame": self._frame_in(game)}

    def _frame_in(self, game: Game) -> tuple[int, int] | None:
        return game.frame if self._frame and isinstance(game, Grid) else self._frame

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        if self._frame:
            observations = _planes_of(observations[:, :, :: self._scale, :: self._scale])
        newest, (height, width) = observations[:, -PLANES:], observations.shape[2:]
        level, head = newest[:, HEAD].flatten(1).max(dim=1)
        heading, sides = _heading(level), torch.arange(4, device=head.device)
        near = _window(observations, head, heading, self._ways)
        walls, foods, order = (near[:, plane::PLANES].flatten(1) for plane in (WALLS, FOODS, ORDER))

        row, column = head // width, head % width
        starts = torch.stack([height - 1 - row, column, row, width - 1 - column], dim=1)
        starts = (starts + sides * self._span).gather(1, (heading[:, None] + sides) % 4)
        places = (starts[:, :, None] + self._steps.to(head.device)).flatten(1)
        far = [
            (torch.cat([plane.sum(dim=2), plane.sum(dim=1)], dim=1) @ layout.flatten(1).to(level))
            .gather(1, places)
            .clamp(max=1)
            for plane, layout in ((newest[:, WALLS], self._at), (newest[:, FOODS], self._beyond))
        ]
        whole = [2 * newest[:, ORDER].mean(dim=(1, 2))[:, None], newest[:, HUNGER, 0, :1]]
        facing = (heading[:, None] == sides).to(level)
        return torch.cat([(walls + order).sign(), order, foods, *far, *whole, facing], dim=1)


class BattleView(BaseFeaturesExtractor):
    """For the battle's `planes`: the cells round the head, and sums over 5x5 blocks of the board.

    The blocks are the head's own row or column, the three on each side of it, and all beyond.
    """

    def __init__(self, observation_space: spaces.Box) -> None:
        planes, side, width = shape = observation_space.shape
        if planes % battle.PLANES or side != width or side % 2 == 0 or side <= 2 * _NEAR + 1:
            raise checks.BadValue(f"BattleView is for the battle's obs=planes, not {shape}")
        middle = side // 2
        cuts = np.array([0, middle - _NEAR, middle, middle + 1, middle + 1 + _NEAR, side], np.int64)
        lines = np.diff(cuts)
        # Blocks are averaged, but those of food and heads are summed.
        weights = np.tile(1 / np.outer(lines, lines), (battle.HEALTH, 1, 1)).astype(np.float32)
        weights[list(_MARKS)] = 1
        of_frame = 2 * (2 * _NEAR + 1) ** 2 + 4 * (2 * _NEAR - 1) ** 2 + weights.size + 1
        super().__init__(observation_space, planes // battle.PLANES * of_frame)
        self._shape, self._weights = shape, weights
        self._pooling = torch.tensor(np.eye(len(lines), dtype=np.float32).repeat(lines, axis=0))

    def for_game(self, game: Game, seen: spaces.Box) -> Self:
        return self if seen.shape == self._shape else type(self)(seen)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        side = self._shape[1]
        planes = observations.reshape(-1, battle.PLANES, side, side)
        middle = slice(side // 2 - _NEAR, side // 2 + _NEAR + 1)
        near = planes[:, :, middle, middle]
        bodies = near[:, battle.BODY] + near[:, battle.RIVALS]
        blocked = (near[:, battle.WALLS] + bodies).sign()
        # Most of all it matters whether a cell is a tail, or nearly one.
        lasting = ((bodies * 255 - 63) / 4).clamp(min=1).log2() / 4
        marks = near[:, [*_MARKS, battle.HAZARDS], 1:-1, 1:-1].sign()
        pooling = self._pooling.to(planes)
        blocks = (planes @ pooling)[:, : battle.HEALTH].transpose(2, 3).contiguous() @ pooling
        parts = blocked, lasting, marks, blocks * torch.from_numpy(self._weights).to(planes)
        features = [*(part.flatten(1) for part in parts), planes[:, battle.HEALTH, 0, :1]]
        return torch.cat(features, dim=1).reshape(-1, self.features_dim)


#: The extractors with no weights. A subclass of one may compute something else.
FIXED_VIEWS = (HeadView, BattleView)


def _planes_of(cells: torch.Tensor) -> torch.Tensor:
    """The planes of `grid`, from one pixel of each cell in `pixels`. Hunger is not drawn."""
    red, green, blue = (cells[:, colour::_COLOURS] for colour in range(_COLOURS))
    head = blue.floor()
    walls = (blue - head).sign()
    planes = {
        WALLS: walls,
        FOODS: (red - green).relu(),
        HEAD: head * (1 - red / 2),
        ORDER: (green - 63 / 255 - walls).relu(),
        HUNGER: torch.zeros_like(red),
    }
    return torch.stack([planes[plane] for plane in range(PLANES)], dim=2).flatten(1, 2)


def _heading(level: torch.Tensor) -> torch.Tensor:
    """The snake's heading, from the brightness of its head in `grid`."""
    return ((1 - level) * 255 / 32).round().long() % 4


def _ways(before: int, after: int) -> torch.Tensor:
    """For each heading, the rows and columns from the head to each cell of a turned window."""
    down, right = torch.meshgrid(*[torch.arange(-before, after + 1)] * 2, indexing="ij")
    turns = torch.stack([down, right, -down, -right])
    return torch.stack([turns, turns.roll(-1, 0)])


def _window(
    cells: torch.Tensor, head: torch.Tensor, heading: torch.Tensor, ways: torch.Tensor
) -> torch.Tensor:
    """The cells round each head, turned so that it faces up. Off the board, the border repeats."""
    _, planes, height, width = cells.shape
    downs, rights = (offsets.index_select(0, heading) for offsets in ways.to(head.device))
    rows = (downs + (head // width)[:, None, None]).clamp_(0, height - 1)
    columns = (rights + (head % width)[:, None, None]).clamp_(0, width - 1)
    places = (rows * width + columns).flatten(1)[:, None].expand(-1, planes, -1)
    return cells.flatten(2).gather(2, places).view(-1, planes, *ways.shape[2:])
