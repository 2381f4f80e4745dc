"""The battle at the keyboard, and where its snakes are in its picture."""

from collections.abc import Sequence

import numpy as np

from snake_agents.core.keys import HeadingKeys
from snake_agents.core.overlay import Overlay, Position
from snake_env.battle.board import STEPS
from snake_env.battle.draw import centres
from snake_env.battle.view import BattleView
from snake_env.engine.scene import Scene
from snake_env.views.view import View


class BattleKeys(HeadingKeys):
    def heading(self, view: View, seat: int) -> int:
        assert isinstance(view, BattleView)
        return view.snake(seat).heading


class BattleOverlay(Overlay[BattleView]):
    def points(self, scene: Scene, positions: Sequence[Position] | np.ndarray) -> np.ndarray:
        return centres(scene.size[1], np.array(positions, float))

    def heads(self, view: BattleView, seat: int) -> list[Position]:
        return [snake.head for snake in view.snakes if snake.seat == seat]

    def crash_site(
        self,
        before: BattleView,
        after: BattleView,
        seat: int,
        move: int | None,
        moves: Sequence[str],
    ) -> list[Position]:
        """The cell that it went out on, or the edge that it ran into."""
        snake = after.snake(seat)
        hit_wall = snake.head == before.snake(seat).head
        return [np.add(snake.head, 0.3 * hit_wall * np.array(STEPS[snake.heading]))]
