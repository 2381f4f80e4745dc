import pytest

from tests.agents.games.battle.web.helpers import MockBot


@pytest.fixture
def new_bot():
    bots = []

    def make(*answer):
        bots.append(MockBot(*answer))
        return bots[-1]

    yield make
    for bot in bots:
        bot.shutdown(), bot.server_close()
