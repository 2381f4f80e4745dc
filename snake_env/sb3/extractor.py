"""Features extractors for small boards. Saved models name this module, so it must not move."""

import math

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn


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
        return self.layers(observations)


class HeadCnn(BaseFeaturesExtractor):
    """For the grid game's `grid` and `pixels`, on a board whose `frame` has these rows and columns.

    It first turns the board so that the head is in the middle and faces up, which spares the net
    from learning the game anew in each place. It then looks closely nearby, and roughly all over.
    """

    _NEAR, _MOST_REACH, _BLOCK = 3, 24, 4

    def __init__(self, observation_space: spaces.Box, frame: tuple[int, int]) -> None:
        super().__init__(observation_space, 128)
        planes, height, _ = observation_space.shape
        self._is_rgb, self._scale = planes == 3, height // frame[0]
        self._reach = reach = min(max(*frame, 6) // 2 * 2 - 2, self._MOST_REACH)
        down, right = torch.meshgrid(*[torch.arange(-reach, reach)] * 2, indexing="ij")
        # For each heading, the way on the board to each cell of the turned window.
        self._downs = torch.stack([down, right, -down, -right])
        self._rights = torch.stack([right, -down, -right, down])
        self.near = nn.Conv2d(planes, 16, kernel_size=3)
        self.far = nn.Conv2d(planes, 8, kernel_size=self._BLOCK, stride=self._BLOCK)
        seen = 16 * (2 * self._NEAR - 1) ** 2 + 8 * (2 * reach // self._BLOCK) ** 2
        self.last = nn.Linear(seen, self.features_dim)

    def turned(self, observations: torch.Tensor) -> torch.Tensor:
        cells = observations[:, :, :: self._scale, :: self._scale]
        count, planes, height, width = cells.shape
        cells = cells.flatten(2)
        level, head = cells[:, 2].max(dim=1)  # both observations mark the head in their third plane
        red = cells[torch.arange(count), 0, head]
        heading = (red * 255 / 64 if self._is_rgb else (1 - level) * 255 / 32).round().long() % 4
        downs, rights = self._downs.to(head.device), self._rights.to(head.device)
        rows = (downs[heading] + (head // width)[:, None, None]).clamp_(0, height - 1)
        columns = (rights[heading] + (head % width)[:, None, None]).clamp_(0, width - 1)
        places = (rows * width + columns).view(count, 1, -1).expand(-1, planes, -1)
        return cells.gather(2, places).view(count, planes, *rows.shape[1:])

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        window = self.turned(observations)
        middle = slice(self._reach - self._NEAR, self._reach + self._NEAR + 1)
        parts = (self.near(window[:, :, middle, middle]), self.far(window))
        return self.last(torch.cat([part.flatten(1) for part in parts], dim=1).relu()).relu()
