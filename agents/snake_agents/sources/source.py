"""An agent before it is loaded, and after."""

import contextlib
import copy
import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

import cloudpickle

from snake_agents.storage.bundle import Packed
from snake_agents.storage.runs import Record, StoredOptions
from snake_agents.storage.saved import OWN_OPTIONS
from snake_agents.support.files import digest_of
from snake_agents.support.options import Options
from snake_env.support import checks
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.references import helpers_beside


class HasAct(Protocol):
    @property
    def act(self) -> Callable: ...


class HasPredict(Protocol):
    @property
    def predict(self) -> Callable: ...


#: What an agent decides from: one board, one observation, or an array of observations.
Input = Literal["board", "observation", "batch"]


class SharedInstance:
    """A `LoadedAgent.make` that returns the same object for every env or board."""

    def __init__(self, agent: Callable | HasAct | HasPredict) -> None:
        self.agent = agent

    def __call__(self, env: object) -> Any:
        return self.agent


class FreshCopy(SharedInstance):
    """A `LoadedAgent.make` that returns a new copy of one object, which so never changes."""

    def __call__(self, env: object) -> Any:
        return copy.deepcopy(self.agent)


class LoadedAgent(NamedTuple):
    """An agent that is ready to be made for an env, as `AgentSource.load` returns it."""

    #: From an env to an object with `predict`. If it takes the board, from that to a function.
    make: Callable
    takes: Input
    #: The env's options, with the agent's own `obs` and `actions`.
    options: Options
    #: Whether a user wrote it, so that it needs seeded generators and its moves need checking.
    is_hand_written: bool = False
    #: The file of code that it came from.
    file: Path | None = None
    #: The `obs` that it makes for itself, whichever the env gives.
    own_observation: str | None = None
    #: As for `AgentSource`.
    deterministic: bool | None = None

    def imports(self) -> contextlib.AbstractContextManager[Collection[str]]:
        """A block in which it can import the files beside its own. Yields the names imported."""
        return helpers_beside(self.file) if self.file else contextlib.nullcontext(())

    def own_options(self, given: Options) -> dict[str, str]:
        """As text, the `obs` and `actions` that it has in place of the `given` ones."""
        options = self.options | ({"obs": self.own_observation} if self.own_observation else {})
        own = {key: options[key] for key in OWN_OPTIONS if options.get(key) != given.get(key)}
        return {key: str(getattr(value, "__name__", value)) for key, value in own.items()}

    def for_judging(self) -> Self:
        """The same agent, but if it is an object that learns, each episode gets a copy of it."""
        if type(self.make) is SharedInstance and hasattr(self.make.agent, "learn_from"):
            return self._replace(make=FreshCopy(self.make.agent))
        return self

    def state_digest(self) -> bytes:
        """A hash of its code and the globals that it uses, to tell whether those have changed.

        If one of them cannot be pickled, the result is random, so it counts as changed.
        """
        try:
            return hashlib.sha256(cloudpickle.dumps(self.make)).digest()
        except Exception:
            return os.urandom(32)


@dataclass(frozen=True, eq=False)
class AgentSource(ABC):
    """Where one agent of one game comes from. Nothing of it is run or opened until `load`.

    Each kind of agent is a subclass in a file of its own, and is listed in `parse.KINDS`.
    """

    env_id: str
    #: What tables call it. If it was given as text, that text stands for it again.
    name: str
    #: The file or folder that it names.
    path: Path | None = field(default=None, kw_only=True)
    #: The seconds that a move may take. With these, it plays in a guarded process.
    move_timeout: float | None = field(default=None, kw_only=True)
    #: Whether a policy makes its likeliest moves, or samples them. With None, as it was saved.
    deterministic: bool | None = field(default=None, kw_only=True)
    #: Under a guard, how many characters of what it prints are shown.
    most_printed: int = field(default=50_000, kw_only=True)

    #: Whether a user wrote it in Python. Only such an agent is guarded.
    is_hand_written: ClassVar[bool] = False
    #: Whether `name` is enough to find it again, in another process.
    is_text: ClassVar[bool] = True

    @property
    def is_code_file(self) -> bool:
        """Whether it is a user's code that a file or module holds, and not a live object."""
        return self.is_hand_written and self.is_text

    @property
    def location(self) -> str | None:
        """The text that finds it from any working folder; None for a Python object."""
        if self.path:
            return str(Path(self.name).expanduser().absolute())
        return self.name if self.is_text else None

    @property
    def working_folder(self) -> Path | None:
        """Where it plays under a guard, if not in the caller's folder."""
        return None

    def located(self, text: str) -> str:
        """A message or a traceback of its own, with the places in it as its author knows them."""
        return text

    def named(self, name: str) -> Self:
        """The same agent under this name, if it is of a kind that is not found by its name."""
        return self

    def moved_to(self, text: str) -> Self | None:
        """Itself, with its `files` at another place; None if `text` alone stands for that."""
        return None

    @classmethod
    @abstractmethod
    def parse(cls, agent: "AgentLike", env_id: str) -> Self | None:
        """The source for what a user gave, or None if that is not of this kind."""

    @abstractmethod
    def load(self, options: Options) -> LoadedAgent:
        """Open the agent for a game with these options. Raises `BadInput` if it cannot play it."""

    def load_to_play(self, options: Options) -> LoadedAgent:
        """As `load`, with the way of playing that the user chose."""
        return self.load(options)._replace(deterministic=self.deterministic)

    def played(self, deterministic: bool | None) -> Self:
        """The same agent, to be played in this way. None changes nothing."""
        if deterministic is None:
            return self
        return replace(self, deterministic=checks.flag("deterministic", deterministic))

    def stored_options(self) -> StoredOptions | None:
        """The options of the game that it was trained on, if it has kept them."""
        return None

    def history(self) -> Record:
        """What it has kept of its training, such as `steps`, in the form of a run's record."""
        return {}

    def default_options(self) -> Options:
        """An `obs` and `actions` that it uses only where the caller has given none."""
        return {}

    def files(self, options: Options, opened: OpenedFiles | None = None) -> Packed:
        """The files that it is known to need, with the data that `opened` has seen it read."""
        return Packed(self.name, {})

    def digest(self, options: Options) -> str:
        """A hash of its files, wherever they lie. None of its code is run."""
        return digest_of(self.files(options).files)[:16]

    def runs_user_code(self) -> bool:
        """Whether its play may depend on more than `digest` covers."""
        return True

    def __str__(self) -> str:
        return self.name


#: All that a user may give as an agent: a name, a path, a URL, or something in Python.
AgentLike = str | os.PathLike | Callable | HasAct | HasPredict | ModuleType | AgentSource
