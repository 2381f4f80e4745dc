"""All that is known about playing the grid game."""

from snake_agents.games.grid.filler import Filler
from snake_agents.games.grid.fuzzy import Fuzzy
from snake_agents.games.grid.greedy import Greedy
from snake_agents.games.grid.patrol import Patrol
from snake_agents.games.grid.policy import GridNeural, GridPolicy
from snake_agents.games.grid.recipes import recipes
from snake_agents.games.grid.safe import Safe
from snake_agents.games.grid.searchers import AStar, BreadthFirst, DepthFirst
from snake_agents.games.grid.viewing import GridKeys, GridOverlay
from snake_agents.games.grid.zigzag import Zigzag
from snake_agents.profiles.profile import GameProfile

PROFILE = GameProfile(
    agents={
        "greedy": Greedy,
        "dfs": DepthFirst,
        "bfs": BreadthFirst,
        "astar": AStar,
        "safe": Safe,
        "zigzag": Zigzag,
        "filler": Filler,
        "patrol": Patrol,
        "fuzzy": Fuzzy,
        "ppo": GridPolicy,
        "neural": GridNeural,
    },
    baselines=("astar", "greedy", "random"),
    recipes=recipes,
    keys=GridKeys,
    overlay=GridOverlay(),
)
