"""A bot on the web, by its URL. Its options follow a #, as in "http://host:8001#timeout=900"."""

import functools
import secrets
from dataclasses import dataclass
from typing import Self

from snake_agents.profiles import registry
from snake_agents.sources.source import AgentLike, AgentSource, LoadedAgent
from snake_agents.support.options import Options, parse_agent_options
from snake_env.support import checks


@dataclass(frozen=True, eq=False)
class UrlSource(AgentSource):
    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> Self | None:
        is_url = isinstance(agent, str) and agent.lower().startswith(("http://", "https://"))
        return cls(env_id, str(agent)) if is_url else None

    def load(self, options: Options) -> LoadedAgent:
        if (kind := registry.profile_of(self.env_id).web_agent) is None:
            raise checks.BadValue(
                f"{self} is a URL, and {self.env_id} cannot ask a bot for its moves"
            )
        url, _, settings = self.name.partition("#")
        chosen = parse_agent_options(settings)
        checks.known_options(f"the bot at {url}", chosen, list(registry.agent_options(kind))[1:])
        make = functools.partial(kind, url=url, **chosen)  # type: ignore[call-arg]
        return LoadedAgent(make, "batch", options | getattr(kind, "OPTIONS", {}))

    def digest(self, options: Options) -> str:
        """New each time, since nothing tells whether the bot there is still the same."""
        return secrets.token_hex(8)
