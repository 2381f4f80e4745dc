"""All that is known about playing the pursuit."""

from snake_agents.games.pursuit.fuzzy import Fuzzy, Rival
from snake_agents.games.pursuit.patrol import Patrol
from snake_agents.games.pursuit.policy import PursuitNeural, PursuitPolicy
from snake_agents.games.pursuit.recipes import recipes
from snake_agents.games.pursuit.viewing import PursuitOverlay
from snake_agents.profiles.profile import GameProfile

PROFILE = GameProfile(
    agents={
        "fuzzy": Fuzzy,
        "rival": Rival,
        "patrol": Patrol,
        "ppo": PursuitPolicy,
        "neural": PursuitNeural,
    },
    baselines=("fuzzy", "random"),
    recipes=recipes,
    overlay=PursuitOverlay(),
)
