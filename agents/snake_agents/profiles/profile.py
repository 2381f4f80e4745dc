"""All that the command and the trainers know about one game, in one declaration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from snake_agents.base.game_log import GameLog
from snake_agents.base.server import Server
from snake_agents.core.agent import Agent
from snake_agents.core.keys import Keys
from snake_agents.core.overlay import Overlay
from snake_agents.general.neural import Neural
from snake_agents.general.random import Random
from snake_agents.profiles.tuning import RecipeBook


@dataclass(kw_only=True)
class GameProfile:
    """All that the command and the trainers know about one game: its agents, recipes and keys.

    A package offers it as an entry point in `snake_agents.games`, under the game's name. Every part
    has a default, so a game also works with no profile at all.
    """

    #: By name. `random` and `neural` are added, unless the game has its own.
    agents: Mapping[str, type[Agent]] = field(default_factory=dict)
    #: The agents that a new run is ranked beside. The first is the one to watch.
    baselines: tuple[str, ...] = ("random",)
    recipes: RecipeBook = field(default_factory=RecipeBook)
    #: How the keyboard plays it.
    keys: type[Keys] = Keys
    #: Where its players are in its picture.
    overlay: Overlay = field(default_factory=Overlay)
    #: What `snake serve` and `snake join` run.
    server: Server | None = None
    #: The agent that asks a bot at a URL. It is made from an env, the URL and the options after
    #: the URL's `#`. Its `OPTIONS`, if it has any, are the `obs` and `actions` that it needs.
    web_agent: type[Agent] | None = None
    #: Reads the file of `snake watch --replay`.
    read_log: Callable[[Path], GameLog] | None = None

    def __post_init__(self) -> None:
        self.agents = {"random": Random, **self.agents, "neural": self.agents.get("neural", Neural)}
