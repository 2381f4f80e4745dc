"""All that is known about playing the colony game."""

from snake_agents.base.profile import GameProfile
from snake_agents.games.colony.greedy import Greedy
from snake_agents.games.colony.neural import ColonyNeural
from snake_agents.games.colony.recipes import recipes

PROFILE = GameProfile(
    agents={"greedy": Greedy, "neural": ColonyNeural},
    baselines=("greedy", "random"),
    recipes=recipes,
)
