"""Where a colony's snakes are in its picture."""

from collections.abc import Sequence

from snake_agents.core.overlay import Overlay, Position
from snake_env.colony.view import ColonyView


class ColonyOverlay(Overlay[ColonyView]):
    def heads(self, view: ColonyView, seat: int) -> list[Position]:
        return [snake.body[0] for snake in view.snakes if snake.colony == seat]

    def crash_site(
        self,
        before: ColonyView,
        after: ColonyView,
        seat: int,
        move: int | None,
        moves: Sequence[str],
    ) -> list[Position]:
        """Where the colony's oldest snake, which a learner steers, was last seen."""
        return self.heads(before, seat)[:1]
