"""A served game has no next episode, so an agent that fails is tried again on the next tick."""

import logging

from snake_agents.play.controller import Controller
from snake_env.support.checks import BadValue


class SecondChances:
    def __init__(self, controller: Controller) -> None:
        self._controller, self._told = controller, set[str]()

    def give(self) -> None:
        """Clear the agent's failure, and log each kind once. Raise if it could not be loaded."""
        if (failure := self._controller.failures.pop(0, None)) is None:
            return
        text = f"{self._controller.name}: {failure}\n{failure.traceback}".rstrip()
        if failure.step is None and not self._told:
            raise BadValue(text)
        is_given_up = self._controller.is_given_up
        if (kind := "given up" if is_given_up else failure.cause) not in self._told:
            self._told.add(kind)
            if is_given_up:
                text += "\nIt is no longer asked for moves."
            logging.getLogger(__name__).warning("%s", text)
