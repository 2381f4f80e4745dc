"""`snake serve battle`."""

from collections.abc import Callable
from contextlib import closing

from snake_agents.base.server import Server, ServerSettings
from snake_agents.profiles.registry import profile_of
from snake_env.battle.game import Battle
from snake_env.support import checks

_WORKERS, _MOST_WORKERS = 8, 256


class BotServer(Server):
    follows_runs = True
    takes = ("margin", "workers", "about")

    def serve(self, settings: ServerSettings, say: Callable[[str], None]) -> None:
        from snake_agents.base.listening import listen  # these need the serve extra
        from snake_agents.games.battle.web import app
        from snake_agents.games.battle.web.workers import Workers
        from snake_agents.sources.parse import parse_agent

        agent, *others = settings.agents or profile_of(Battle).baselines[:1]
        if others:
            raise checks.BadValue("a bot is one agent; serve each on a --port of its own")
        source = parse_agent(agent, Battle.name)
        details = app.details_of(settings.about or {})
        margin = settings.margin
        if margin is not None:
            margin = checks.number("margin", margin, 0, 60)
        count = _WORKERS if settings.workers is None else settings.workers
        count = checks.whole("workers", count, 1, _MOST_WORKERS)
        seed = None if settings.seed is None else checks.seed(settings.seed)
        with closing(Workers(source, dict(settings.options), count, seed)) as workers:
            bot = app.new_app(workers, details, margin)
            listen(bot, app.Protocol, settings.host, settings.port, say)
