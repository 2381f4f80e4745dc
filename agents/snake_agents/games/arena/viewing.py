"""Where the arena's snakes are in its picture."""

from collections.abc import Sequence

from snake_agents.core.overlay import Overlay, Position
from snake_env.arena.view import ArenaView
from snake_env.engine.scene import directions


class ArenaOverlay(Overlay[ArenaView]):
    def heads(self, view: ArenaView, seat: int) -> list[Position]:
        return list(view.snakes[seat].bones[:1])

    def crash_site(
        self, before: ArenaView, after: ArenaView, seat: int, move: int | None, moves: Sequence[str]
    ) -> list[Position]:
        """Just ahead of where its head was: by now it may have come back somewhere else."""
        snake = before.snakes[seat]
        return list(snake.bones[:1] + before.bone_radius * directions(snake.angle))
