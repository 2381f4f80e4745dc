"""`snake serve` and `snake join` for the colony game."""

import itertools
import secrets
from collections.abc import Callable, Iterator

from snake_agents.base.server import Server, ServerSettings
from snake_agents.games.colony.server.client import play
from snake_agents.games.colony.server.host import ColonyHost
from snake_agents.games.colony.server.protocol import name_for
from snake_agents.sources.source import AgentLike
from snake_env.support import checks

_TICK, _PER_ADDRESS, _TICKS_A_LINE = 0.15, 20, 50


class ColonyServer(Server):
    is_default = True

    def serve(self, settings: ServerSettings, say: Callable[[str], None]) -> None:
        from snake_agents.base.listening import listen  # these need the serve extra
        from snake_agents.games.colony.server.app import Protocol, new_app

        host = ColonyHost(settings.agents, settings.seed, **settings.options)
        period = checks.number("tick", _TICK if settings.tick is None else settings.tick, 0.01, 60)
        per_address = _PER_ADDRESS if settings.per_address is None else settings.per_address
        app = new_app(host, period, checks.whole("per-address", per_address, 1))
        listen(app, Protocol, settings.host, settings.port, say)

    def join(
        self, url: str, agent: AgentLike, name: str | None, ticks: int | None
    ) -> Iterator[str]:
        name = name or name_for(agent, secrets.randbelow(10_000))
        for tick, data in enumerate(itertools.islice(play(url, agent, name), ticks)):
            if tick % _TICKS_A_LINE == 0 or tick + 1 == ticks:
                cells = sum(len(snake["body"]) for snake in data["snakes"])
                yield f"{name}, tick {tick + 1}: {cells} cells in {len(data['snakes'])} snakes"
