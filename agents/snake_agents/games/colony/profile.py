"""All that is known about playing the colony game."""

from snake_agents.games.colony.greedy import Greedy
from snake_agents.games.colony.neural import ColonyNeural
from snake_agents.games.colony.policy import ColonyPolicy
from snake_agents.games.colony.recipes import recipes
from snake_agents.games.colony.server.commands import ColonyServer
from snake_agents.games.colony.viewing import ColonyOverlay
from snake_agents.profiles.profile import GameProfile

PROFILE = GameProfile(
    agents={"greedy": Greedy, "ppo": ColonyPolicy, "neural": ColonyNeural},
    baselines=("greedy", "random"),
    recipes=recipes,
    overlay=ColonyOverlay(),
    server=ColonyServer(),
)
