"""Where the pursuit's tanks are in its picture."""

from snake_agents.core.overlay import Overlay, Position
from snake_env.pursuit.view import PursuitView


class PursuitOverlay(Overlay[PursuitView]):
    ring = 30

    def heads(self, view: PursuitView, seat: int) -> list[Position]:
        return [view.tanks.positions[seat]]
