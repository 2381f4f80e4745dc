"""Where the pursuit's tanks are in its picture."""

from numpy.typing import ArrayLike

from snake_agents.base.overlay import Overlay
from snake_env.pursuit.view import PursuitView


class PursuitOverlay(Overlay[PursuitView]):
    ring = 30

    def heads(self, view: PursuitView, seat: int) -> list[ArrayLike]:
        return [view.tanks.positions[seat]]
