"""The process that starts guarded processes. On Linux it forks them, which takes milliseconds.

Multiprocessing's own fork server would run the caller's script again in each, and cannot load a
game's kernels beforehand.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import multiprocessing
import os
import pickle
import secrets
import subprocess
import sys
import threading
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener

import psutil

from snake_agents.play.envs import learner_env
from snake_agents.play.guard.inside import ProcessSettings, serve
from snake_agents.profiles.registry import profile_of
from snake_agents.sources.parse import parse_agent
from snake_env.engine.batch import Batch
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import GAMES, make_game
from snake_env.teams.team import team_of

#: Windows has no fork, and macOS's own libraries can crash in one, for which the agent would be
#: blamed. There each process is spawned, and makes its imports anew.
FORKS = sys.platform == "linux"
_START = (
    "import pickle, sys; sys.path[:], *arguments = pickle.load(sys.stdin.buffer); "
    f"import {__name__} as launcher; launcher.main(*arguments)"
)
#: Sets of names then have the same order in each run.
_ENVIRONMENT = {"PYTHONHASHSEED": "0"}
_starting = threading.Lock()


class Launcher:
    """It ends, with all that it started, once its stdin closes: so it cannot outlive its parent."""

    def __init__(self) -> None:
        self._key, self._owner = secrets.token_bytes(32), os.getpid()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],  # -P: a student's socket.py could lie here
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            # Ctrl-C is for the parent. The first is POSIX's way to say so, the second Windows'.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._lifeline = self._process.stdin
        pickle.dump((sys.path, self._key, FORKS), self._lifeline)
        self._lifeline.flush()
        atexit.register(self._close)
        with self._process.stdout as answer:
            try:
                self._address = pickle.load(answer)
            except EOFError:
                raise OSError("the process that guards agents did not start") from None

    @property
    def is_usable(self) -> bool:
        return self._owner == os.getpid() and self._process.poll() is None

    def start(self, settings: ProcessSettings) -> Connection:
        connection = Client(self._address, authkey=self._key)
        connection.send(settings)
        return connection

    def _close(self) -> None:
        self._lifeline.close()
        if self.is_usable:
            with contextlib.suppress(subprocess.TimeoutExpired):  # a fork may hold the pipe too
                self._process.wait(1)


_first_launcher = functools.cache(Launcher)


def launcher() -> Launcher:
    with _starting:
        if not _first_launcher().is_usable:
            _first_launcher.cache_clear()
        return _first_launcher()


def kill_descendants(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        for child in process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()


def main(key: bytes, forks: bool) -> None:
    # Neither kind of address is a file, which a kill would leave behind.
    address = f"\0snake-{secrets.token_hex(8)}" if forks else ("127.0.0.1", 0)
    listener, lifeline = Listener(address, backlog=64, authkey=key), os.dup(0)
    os.write(1, pickle.dumps(listener.address))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # `input()` then fails at once
    os.dup2(2, 1)

    def follow_parent() -> None:
        os.read(lifeline, 1)
        kill_descendants(psutil.Process())
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
    context = multiprocessing.get_context("fork") if forks else multiprocessing.get_context("spawn")
    while True:
        with (
            contextlib.suppress(EOFError, ConnectionError, AuthenticationError),
            listener.accept() as connection,
        ):
            settings: ProcessSettings = connection.recv()
            if forks:
                _warm_up(settings.env_id)
            context.Process(target=_serve, args=(connection, settings)).start()


def _serve(connection: Connection, settings: ProcessSettings) -> None:
    _warm_up(settings.env_id)
    serve(connection, settings)


@functools.cache
def _warm_up(env_id: str) -> None:
    """Load what every process for this game would. No user's code runs here."""
    if env_id in GAMES:
        parse_agent(_warm_up, env_id)  # a function is the last kind, so all are imported
        profile_of(env_id)
        importlib.import_module("snake_agents.play.scorer")
        learner_env(env_id, {}, "board")
        game = make_game(env_id)
        batch = Batch(game.with_open_seats() if isinstance(game, MultiplayerGame) else game, 1)
        batch.reset([0])
        team = team_of(batch, [0])
        team.observe()
        team.steer(team.zero_actions())
    gc.freeze()  # or a collection of all that is loaded would fall into some move
