"""What a game's server offers to `snake serve` and `snake join`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from snake_env.support.checks import BadValue

if TYPE_CHECKING:
    from snake_agents.sources.source import AgentLike


class ServerSettings(NamedTuple):
    host: str
    #: 0 takes a free one.
    port: int
    #: The agents that play on the server itself.
    agents: Sequence["AgentLike"]
    seed: int | None
    #: The game's options.
    options: Mapping[str, object]
    #: For a server with a clock, the seconds between ticks; None for its usual pace.
    tick: float | None = None
    #: The most bots that one other machine may have; None for the server's usual limit.
    per_address: int | None = None
    #: For a bot that is asked for moves: the seconds of each timeout that are left to the network,
    #: the moves that it thinks about at once, and what it says of itself. None is the usual.
    margin: float | None = None
    workers: int | None = None
    about: Mapping[str, str] | None = None


class Server(ABC):
    """A game's server. Import packages of the extra `serve` inside its methods."""

    #: Whether `serve` and `join` use this game when none is named.
    is_default = False
    #: Whether a served run sets the game's options to those that it trained with, as in `eval`.
    follows_runs = False
    #: The optional `ServerSettings` that it uses. The command refuses the others.
    takes: tuple[str, ...] = ("tick", "per_address")

    @abstractmethod
    def serve(self, settings: ServerSettings, say: Callable[[str], None]) -> None:
        """Serve until interrupted. Once the port is open, say a line that ends with its URL."""

    def join(
        self, url: str, agent: "AgentLike", name: str | None, ticks: int | None
    ) -> Iterator[str]:
        """Play on the server at `url`, for this many ticks or for good. Yield lines to print."""
        raise BadValue("this game's bots join no server; they are served, with `snake serve`")
