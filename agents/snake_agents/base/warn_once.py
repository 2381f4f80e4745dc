"""Warnings that do not repeat, so that a client cannot fill a server's log."""

import logging
from collections.abc import Hashable

_MOST_KINDS = 20


class WarnOnce:
    """Logs the first warning of each kind, for up to twenty kinds."""

    def __init__(self) -> None:
        self._kinds: set[Hashable] = set()

    def __call__(self, kind: Hashable, text: str) -> None:
        if kind not in self._kinds and len(self._kinds) < _MOST_KINDS:
            self._kinds.add(kind)
            logging.getLogger(__name__).warning("%s", text)
