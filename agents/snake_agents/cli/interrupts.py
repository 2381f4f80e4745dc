"""Ends a command within a second of Ctrl-C, with no traceback.

Python takes a signal only between two of its own instructions, which LLVM or a kernel can put off
for seconds. So a thread hears of the signal at once, and ends the process if it is slow to leave.
"""

import atexit
import contextlib
import math
import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator

from snake_agents.support.ctrl_c import pending_advice

_INTERRUPTED = 130
_SECONDS_TO_LEAVE, _POLL_SECONDS = 0.7, 0.1
_STOPPING = "snake: finishing its work in order to stop; press Ctrl-C again to stop at once"


@contextlib.contextmanager
def answering_ctrl_c() -> Iterator[None]:
    """Exit promptly on Ctrl-C in this block, unless other code has installed a handler to save."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    is_pressed, is_over = threading.Event(), threading.Event()
    watcher = threading.Thread(target=_watch, args=(reader, is_pressed, is_over), daemon=True)
    usual_fd, usual_hook = signal.set_wakeup_fd(writer.fileno()), sys.unraisablehook

    def report_unraisable(failure: "sys.UnraisableHookArgs") -> None:
        if failure.exc_type is not KeyboardInterrupt:
            usual_hook(failure)

    sys.unraisablehook = report_unraisable
    watcher.start()
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        # Imports and Numba wrap KeyboardInterrupt in errors of their own.
        if isinstance(error, KeyboardInterrupt) or is_pressed.is_set():
            sys.exit(_INTERRUPTED)
        raise
    finally:
        atexit.register(signal.signal, signal.SIGINT, signal.SIG_DFL)
        sys.unraisablehook = usual_hook
        signal.set_wakeup_fd(usual_fd)
        is_over.set()
        writer.close()


def _watch(reader: socket.socket, is_pressed: threading.Event, is_over: threading.Event) -> None:
    answer_at = math.inf
    with reader:
        while not is_over.is_set():
            # Looked up before the press, since a handler may put the usual one back as it runs.
            is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
            is_readable = select.select([reader], [], [], _POLL_SECONDS)[0]
            heard = reader.recv(64) if is_readable else b""
            if signal.SIGINT in heard and is_usual:
                is_pressed.set()
                if not is_over.wait(_SECONDS_TO_LEAVE):
                    _leave_now()
            elif signal.SIGINT in heard:
                answer_at = time.monotonic() + _SECONDS_TO_LEAVE
            elif time.monotonic() > answer_at:
                print(_STOPPING, file=sys.stderr, flush=True)
                answer_at = math.inf


def _leave_now() -> None:
    """Exit without unwinding. Workers exit too, since each watches a pipe to this process."""
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")  # a spinner has hidden the cursor
    for advice in pending_advice():
        os.write(2, f"{advice}\n".encode(errors="replace"))
    os._exit(_INTERRUPTED)
