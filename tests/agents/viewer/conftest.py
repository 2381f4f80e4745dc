import pytest

from snake_agents.viewer.window import Viewer
from snake_env.rendering.window import pygame
from tests.agents.viewer.helpers import live


@pytest.fixture
def stage_for():
    stages = []

    def make(game, agents, by_hand=False, **options):
        pygame.display.init(), pygame.event.clear()
        stages.append(Viewer(live(agents, game, keyboard=0 if by_hand else None, **options)))
        return stages[-1]

    yield make
    for stage in stages:
        stage.window.destroy(), stage.show.close()
