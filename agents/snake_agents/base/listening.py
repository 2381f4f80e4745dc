"""Serves an app over HTTP, with the limits that uvicorn lacks against a client that stalls.

This is the one place that uses uvicorn's private API: the class below, and its `PRIVATE_NAMES`.
"""

import asyncio
import gc
import json
import socket
from collections.abc import Callable
from http import HTTPStatus
from typing import ClassVar

from snake_agents.base.warn_once import WarnOnce
from snake_env.support import checks
from snake_env.support.extras import needs_extra

with needs_extra("serve"):
    import uvicorn
    from starlette.types import ASGIApp
    from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_CONNECTIONS = 900
#: The seconds in which a connection must send a request, and those in which it must take the reply.
PATIENCE = 5.0
PRIVATE_NAMES = (
    "connections",
    "loop",
    "transport",
    "on_message_complete",
    "on_response_complete",
    "send_400_response",
)
_warn_once = WarnOnce()


class GuardedProtocol(HttpToolsProtocol):
    """HTTP with limits on connections, size and time. Each server's subclass sets these."""

    most_bytes: ClassVar[int]
    #: The most seconds that the app may take over a reply.
    longest_reply: ClassVar[float] = 0.0
    #: A refusal's status, and the key of its reason in the JSON.
    refusal: ClassVar[tuple[HTTPStatus, str]]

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
        if self._received > self.most_bytes:
            self._refuse(f"A request is at most {self.most_bytes} bytes.")
        elif not self._refused:
            super().data_received(data)

    def on_message_complete(self) -> None:
        self._allow(self.longest_reply + PATIENCE)
        super().on_message_complete()

    def on_response_complete(self) -> None:
        if not self._refused:
            self._received = 0
            self._allow(PATIENCE)
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse("That is not an HTTP request.")

    def _allow(self, seconds: float) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self.transport.abort)

    def _refuse(self, why: str) -> None:
        """Send the refusal, and leave closing to the timer: closing at once could lose it."""
        if not self._refused:
            status, key = self.refusal
            if status != HTTPStatus.OK:  # the client may then never read the reason
                _warn_once(why, f"A request was refused. {why}")
            self._refused, body = True, json.dumps({key: why})
            head = f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: application/json"
            head += f"\r\nConnection: close\r\nContent-Length: {len(body)}"
            self.transport.write(f"{head}\r\n\r\n{body}".encode())


def listen(
    app: ASGIApp,
    protocol: type[GuardedProtocol],
    address: str,
    port: int,
    say: Callable[[str], None],
) -> None:
    """Serve until interrupted. Once the port is open, say so with its URL."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    place = (address, checks.whole("port", port, 0, 65535))
    with socket.create_server(place, family=family, backlog=2048) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(
            app,
            http=protocol,
            ws="none",
            access_log=False,  # a URL can hold a secret
            log_level="error",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        config.load()
        gc.freeze()  # a full collection over Numba's objects would take longer than a move may
        name = f"[{address}]" if ":" in address else address
        say(f"Serving on http://{name}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])
