"""The colours and the parts of a picture that all games share."""

from snake_env.core.window import pygame

BACKGROUND, FIELD, WALL, TEXT = (17, 21, 28), (28, 34, 45), (112, 122, 140), (226, 231, 238)
# After Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
FOOD = (240, 165, 20)
PLAYERS = [
    pygame.Color(it) for it in ((110, 200, 250), (0, 178, 130), (214, 131, 177), (235, 235, 235))
]
MARGIN, SCORE_LINE = 16, 32


def draw_eyes(surface: pygame.Surface, centre: pygame.Vector2, ahead: pygame.Vector2) -> None:
    """`ahead` points from the head's centre to its front edge."""
    radius = ahead.length()
    for side in (90, -90) if radius >= 3 else ():
        eye = centre + ahead * 0.26 + ahead.rotate(side) * 0.45
        pygame.draw.aacircle(surface, "white", eye, radius * 0.32)
        pygame.draw.aacircle(surface, BACKGROUND, eye + ahead * 0.1, max(radius * 0.17, 1.2))


def framed(field: pygame.Surface, room: tuple[int, int], status: str) -> pygame.Surface:
    """The field in the middle of `room`, under a score line."""
    picture = pygame.Surface((max(room[0], 240) + 2 * MARGIN, room[1] + 2 * MARGIN + SCORE_LINE))
    picture.fill(BACKGROUND)
    centre = (picture.width // 2, (picture.height + SCORE_LINE) // 2)
    picture.blit(field, field.get_rect(center=centre))
    # The font is not kept: it dies with any pygame.quit(), which other envs call when they close.
    pygame.font.init()
    picture.blit(pygame.Font(None, 28).render(status, True, TEXT), (MARGIN, MARGIN))
    return picture
