"""Limits on connections, which uvicorn leaves open to a client that stalls or never stops.

This is the one place that uses uvicorn's private API: the class below, and its `PRIVATE_NAMES`.
"""

import asyncio
import json

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_CONNECTIONS, MAX_REQUEST_BYTES = 900, 8192
#: The seconds in which a connection must send a request and take its reply.
PATIENCE = 5.0
PRIVATE_NAMES = ("connections", "loop", "transport", "on_response_complete", "send_400_response")


class GuardedProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._received, self._refused = 0, False
        self._timer = self.loop.call_later(PATIENCE, transport.abort)
        if len(self.connections) > MAX_CONNECTIONS:
            self._refuse(f"The server takes {MAX_CONNECTIONS} connections.")
            transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > MAX_REQUEST_BYTES:
            self._refuse(f"A request is at most {MAX_REQUEST_BYTES} bytes.")
        elif not self._refused:
            super().data_received(data)

    def on_response_complete(self) -> None:
        if not self._refused:
            self._received = 0
            self._timer.cancel()
            self._timer = self.loop.call_later(PATIENCE, self.transport.abort)
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse("That is not an HTTP request.")

    def _refuse(self, why: str) -> None:
        """It goes on reading until the timer ends it: closing at once could lose the answer."""
        if not self._refused:
            self._refused, body = True, json.dumps({"answer": why})
            head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close"
            self.transport.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
