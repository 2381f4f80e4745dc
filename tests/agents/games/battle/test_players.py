import gymnasium as gym
import numpy as np
import pytest

import snake_agents
from snake_agents.games.battle.viewing import BattleOverlay
from tests.agents.viewer.helpers import live, played_out
from tests.helpers import BATTLE


def test_the_shipped_policies_beat_greedy():
    assert snake_agents.duel("ppo", "greedy", "battle", 25).share > 0.9
    assert snake_agents.evaluate("ppo", "battle", 50).win_rate > 0.75


@pytest.mark.parametrize("name", ["greedy", "ppo"])
def test_an_agent_plays_the_same_game_in_any_seat_whatever_the_actions(name):
    boards = []
    for actions in ("relative", "absolute"):
        env = gym.make(BATTLE, snakes=2, size=(9, 13), actions=actions, opponents="ppo")
        agent, (observation, _) = snake_agents.make(name, env), env.reset(seed=0)
        for _ in range(25):
            observation = env.step(agent.predict(observation)[0])[0]
        boards.append(env.unwrapped.board.request())
    assert boards[0] == boards[1] and len(boards[0]["board"]["snakes"]) == 2


@pytest.mark.parametrize("actions", ["relative", "absolute"])
def test_arrows_steer_on_the_screen_and_a_crash_is_marked_at_the_wall(actions):
    show = live("greedy", "battle", keyboard=0, snakes=1, actions=actions)
    (_, y), overlay = show.view.head, BattleOverlay()
    for key in ("down", "left"):  # down would lead into the neck, and takes no turn
        show.keys.press(key)
    assert (played_out(show).view.head, show.view.cause) == ((0, y), "wall")
    site = show.history.latest.deaths[0].site
    np.testing.assert_allclose(overlay.points(show.shot().scene, site), [(0.2, 10.5 - y)])
