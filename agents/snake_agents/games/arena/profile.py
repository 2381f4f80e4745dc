"""All that is known about playing the arena."""

from snake_agents.games.arena.astar import AStar
from snake_agents.games.arena.forager import Forager
from snake_agents.games.arena.hunter import Hunter
from snake_agents.games.arena.policy import ArenaNeural, ArenaPolicy
from snake_agents.games.arena.recipes import recipes
from snake_agents.games.arena.reflexes import Counting, Fuzzy
from snake_agents.games.arena.viewing import ArenaOverlay
from snake_agents.profiles.profile import GameProfile

PROFILE = GameProfile(
    agents={
        "counting": Counting,
        "fuzzy": Fuzzy,
        "forager": Forager,
        "hunter": Hunter,
        "astar": AStar,
        "ppo": ArenaPolicy,
        "neural": ArenaNeural,
    },
    baselines=("hunter", "fuzzy", "random"),
    recipes=recipes,
    overlay=ArenaOverlay(),
)
