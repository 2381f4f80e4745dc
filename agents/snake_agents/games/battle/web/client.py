"""Calls a bot over HTTP, and gives up on each call when its time is out."""

import contextlib
import functools
import io
import json
import os
import socket
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from time import perf_counter
from typing import Any, NamedTuple, cast
from urllib.parse import urlsplit

from snake_env.support.checks import BadValue

LATE, BAD = "late", "bad"
_MOST_BYTES = 2**16
_HEADERS = {"Content-Type": "application/json", "User-Agent": "snake-gymnasium"}


class Reply(NamedTuple):
    #: Empty unless it was a JSON object, in time and with status 200.
    data: dict[str, Any]
    seconds: float
    #: What was wrong with it, if anything: `LATE` or `BAD`, and in words.
    fault: tuple[str, str] | None = None


class _DeadlineReader(io.RawIOBase):
    """Reads a socket until a deadline. Its own timeout starts anew on each read."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._sock, self._file, self._deadline = sock, sock.makefile("rb", 0), deadline

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if (left := self._deadline - perf_counter()) <= 0:
            raise TimeoutError
        self._sock.settimeout(left)
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


class _Dialler:
    """Keeps to the address of a host that answered, for as long as it does.

    `localhost` has two, and on Windows the wrong one takes two seconds to refuse.
    """

    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = host, port
        self._address: str | None = None

    def dial(self, timeout: float | None) -> socket.socket:
        known = self._address
        try:
            sock = socket.create_connection((known or self.host, self.port), timeout)
        except OSError as error:
            self._address = None
            if known is None or isinstance(error, TimeoutError):
                raise
            return self.dial(timeout)  # the bot may have been started anew on another
        self._address = sock.getpeername()[0]
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock


class _Connection(HTTPConnection):
    dialler: _Dialler

    def connect(self) -> None:
        self.sock = self.dialler.dial(self.timeout)


class _SecureConnection(HTTPSConnection, _Connection):
    """`HTTPSConnection.connect` wraps the socket that `_Connection.connect` opens."""


class Client:
    """Calls one bot from a pool of threads. It follows no redirect, and uses no proxy."""

    def __init__(self, url: str, at_once: int) -> None:
        try:
            parts = urlsplit(url)
            if not parts.hostname or parts.username is not None:
                raise ValueError
            self._kind = _SecureConnection if parts.scheme == "https" else _Connection
            self._dialler = _Dialler(parts.hostname, parts.port or self._kind.default_port)
            self._connect()
        except (ValueError, HTTPException):
            raise BadValue(f"a bot's URL is like http://127.0.0.1:8001, not {url!r}") from None
        self._root, self._query = parts.path.rstrip("/"), parts.query and f"?{parts.query}"
        self._threads, self._idle = ThreadPoolExecutor(at_once), list[HTTPConnection]()

    def _connect(self) -> HTTPConnection:
        connection = self._kind(self._dialler.host, self._dialler.port)
        connection.dialler = self._dialler
        return connection

    def send(self, path: str, request: object, timeout: float) -> Future[Reply]:
        """POST the request, or GET if it is None. The timeout runs once a thread is free for it."""
        body = None if request is None else json.dumps(request, separators=(",", ":")).encode()
        return self._threads.submit(self._call, f"{self._root}/{path}{self._query}", body, timeout)

    def _call(self, target: str, body: bytes | None, timeout: float) -> Reply:
        began = perf_counter()
        try:
            status, content = self._exchange(target, body, began + timeout)
            if status != HTTPStatus.OK:
                raise ValueError(f"its status was {status}")
            if not isinstance(data := json.loads(content), dict):
                raise ValueError("it was no JSON object")
            return Reply(data, perf_counter() - began)
        except TimeoutError:
            return Reply({}, timeout, (LATE, f"it took more than {timeout * 1000:g} ms"))
        except json.JSONDecodeError:
            return Reply({}, perf_counter() - began, (BAD, "it was not JSON"))
        except (OSError, HTTPException, ValueError, RecursionError) as error:
            return Reply({}, perf_counter() - began, (BAD, ascii(str(error))[1:-1][:200]))

    def _exchange(self, target: str, body: bytes | None, deadline: float) -> tuple[int, bytes]:
        try:
            connection: Any = self._idle.pop()
        except IndexError:
            connection = self._connect()
        connection.timeout = max(deadline - perf_counter(), 1e-6)
        connection.response_class = functools.partial(_response_by, deadline)
        if is_reused := connection.sock is not None:
            connection.sock.settimeout(connection.timeout)
        try:
            connection.request("GET" if body is None else "POST", target, body, _HEADERS)
            with connection.getresponse() as response:
                content = response.read(_MOST_BYTES + 1)
            if len(content) > _MOST_BYTES:
                raise ValueError(f"it was longer than {_MOST_BYTES} bytes")
        except Exception as error:
            connection.close()
            if is_reused and isinstance(error, ConnectionError):  # the bot had hung up meanwhile
                return self._exchange(target, body, deadline)
            raise
        self._idle.append(connection)
        return response.status, content

    def hang_up(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().close()


def _response_by(deadline: float, sock: socket.socket, method: str) -> HTTPResponse:
    return HTTPResponse(cast(socket.socket, _DeadlineReader(sock, deadline)), method=method)


#: All the games of a process share a bot's client, and so its limit on requests at once.
client_for = functools.cache(Client)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=client_for.cache_clear)
