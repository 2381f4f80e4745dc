from types import SimpleNamespace

import pytest

from snake_agents.viewer import playback
from snake_agents.viewer.window import Viewer
from snake_env.rendering.window import pygame
from tests.agents.viewer.helpers import live


@pytest.fixture
def stage_for(monkeypatch):
    # A frame gives up the steps that do not fit in its time, which a busy machine would decide.
    monkeypatch.setattr(playback, "time", SimpleNamespace(perf_counter=lambda: 0.0))
    stages = []

    def make(game, agents, by_hand=False, **options):
        pygame.display.init(), pygame.event.clear()
        stages.append(Viewer(live(agents, game, keyboard=0 if by_hand else None, **options)))
        return stages[-1]

    yield make
    for stage in stages:
        stage.window.destroy(), stage.show.close()
