from snake_agents.viewer.live_game import LiveGame
from snake_agents.viewer.panel import WIDTH
from snake_agents.viewer.seating import seat_agents
from snake_env.rendering.window import pygame


def live(agents, game, episode=None, seed=0, keyboard=None, move_timeout=None, **options):
    agents = agents if isinstance(agents, list) else [agents]
    seating = seat_agents(agents, game, seed, options, move_timeout, episode is not None)
    return LiveGame(*seating, episode or 0, keyboard=keyboard)


def played_out(show):
    while not show.is_over:
        show.step()
    return show


def tap(stage, *keys, seconds=0):
    for key in keys:
        for kind in (pygame.KEYDOWN, pygame.KEYUP):
            pygame.event.post(pygame.Event(kind, key=pygame.key.key_code(key)))
    stage.frame(seconds)


def drag(stage, handle, *shares):
    """The first handle is the timeline, and the others are sliders."""
    track, left = stage.handles[handle][0], stage.window.size[0] - WIDTH
    first, *more = [(left + track.x + int(it * track.width), track.y) for it in shares]
    pygame.event.post(pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=first))
    for point in more:
        pygame.event.post(pygame.Event(pygame.MOUSEMOTION, pos=point))
    pygame.event.post(pygame.Event(pygame.MOUSEBUTTONUP, button=1, pos=(0, 0)))
    stage.frame(0)
