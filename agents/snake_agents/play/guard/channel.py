"""Messages between a guard and its process, which take turns to send one."""

import io
import os
import select
import socket
import sys
from collections.abc import Callable
from multiprocessing import reduction
from multiprocessing.connection import Connection

HEADER = 8
#: The empty message, as it is sent. It asks for a seat's next moves, and stands before them.
SIGNAL = bytes(HEADER)


class Channel:
    """Takes the place of a `Connection`, in which a quick move would spend most of its time.

    Both sides make one at the same point. For the least work, they can `write` and `read`
    a `SIGNAL` themselves, and `finish` any other message.
    """

    def __init__(self, connection: Connection) -> None:
        with connection, socket.socket(fileno=socket.dup(connection.fileno())) as end:
            end.setblocking(True)  # whatever default the program has set
            ends = _tcp_ends(end) if end.family == socket.AF_INET else _pipes(connection)
        self._in, self._out = ends
        self.read, self.write = self._in.read, self._out.write
        #: Waits up to so many milliseconds for a message or the end. Empty if neither has come.
        self.wait: Callable[[int], list] = self._select
        if sys.platform != "win32":  # `select` would refuse a file with a high number
            poll = select.poll()
            poll.register(self._in, select.POLLIN)
            self.wait = poll.poll

    def _select(self, milliseconds: int) -> list:
        return select.select([self._in], [], [], milliseconds / 1000)[0]

    def send(self, message: bytes) -> None:
        self.write_all(memoryview(len(message).to_bytes(HEADER) + message))

    def write_all(self, data: memoryview) -> None:
        while data:
            data = data[self.write(data) :]

    def receive(self) -> bytes:
        """The next message. Raises `EOFError` if the other side has gone."""
        return self.finish(b"")

    def receive_moves(self, moves: memoryview) -> bytes:
        """Fill `moves` with a `SIGNAL` and what follows it, or return the message that comes."""
        start = self.read(size := len(moves))
        if len(start) < size or not start.startswith(SIGNAL):
            if not (start := self._filled(start, HEADER)).startswith(SIGNAL):
                return self.finish(start)
            start = self._filled(start, size)
        moves[:] = start
        return b""

    def finish(self, start: bytes) -> bytes:
        """The message of which `start` has been read."""
        start = self._filled(start, HEADER)
        return self._filled(start[HEADER:], int.from_bytes(start[:HEADER]))

    def _filled(self, start: bytes, size: int) -> bytes:
        """`start`, and what follows it up to this size."""
        pieces, missing = [start], size - len(start)
        while missing > 0:
            if not (piece := self.read(min(missing, 2**16))):
                raise EOFError
            pieces.append(piece)
            missing -= len(piece)
        return b"".join(pieces)

    def close(self) -> None:
        self._in.close()
        self._out.close()


def _pipes(connection: Connection) -> tuple[io.RawIOBase, io.RawIOBase]:
    """Each side hands the other the end of a pipe. A turn on those takes a third less time."""
    theirs, ours = os.pipe()
    out = io.FileIO(ours, "w")
    with io.FileIO(theirs):
        reduction.send_handle(connection, theirs, None)
    os.set_inheritable(received := reduction.recv_handle(connection), False)
    return io.FileIO(received), out


def _tcp_ends(end: socket.socket) -> tuple[io.RawIOBase, io.RawIOBase]:
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return end.makefile("rb", 0), end.makefile("wb", 0)
