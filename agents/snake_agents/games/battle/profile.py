"""All that is known about playing the battle."""

from snake_agents.games.battle.greedy import Greedy
from snake_agents.games.battle.policy import BattleNeural, BattlePolicy
from snake_agents.games.battle.recipes import recipes
from snake_agents.games.battle.search import Flood, Minimax
from snake_agents.games.battle.viewing import BattleKeys, BattleOverlay
from snake_agents.games.battle.web.agent import WebAgent
from snake_agents.games.battle.web.commands import BotServer
from snake_agents.games.battle.web.logs import read_log
from snake_agents.profiles.profile import GameProfile

PROFILE = GameProfile(
    agents={
        "greedy": Greedy,
        "flood": Flood,
        "minimax": Minimax,
        "ppo": BattlePolicy,
        "neural": BattleNeural,
    },
    baselines=("flood", "greedy", "random"),
    recipes=recipes,
    keys=BattleKeys,
    overlay=BattleOverlay(),
    server=BotServer(),
    web_agent=WebAgent,
    read_log=read_log,
)
