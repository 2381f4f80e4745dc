"""A picture of a colony board."""

import numpy as np

from snake_env.colony import board
from snake_env.colony.view import ColonyView
from snake_env.engine.scene import FOOD, WALL, Scene, centres_of, colour_of, faded, scores_line

FIELD_PIXELS = 640


def draw(view: ColonyView) -> Scene:
    height, width = view.size
    cell = FIELD_PIXELS // max(view.size) or 1
    status = scores_line("cells", view.colony_cells, view.cause)
    scene = Scene((width, height), (cell * width, cell * height), status, chequered=True)
    cells = view.cells.ravel()
    taken = np.flatnonzero(cells != board.EMPTY)
    kinds, centres = cells[taken], centres_of(np.column_stack(np.divmod(taken, width)))
    scene.tiles(centres[kinds == board.WALL], WALL)
    scene.discs(centres[kinds == board.FOOD], 0.22, FOOD)
    is_snake = kinds < board.WALL
    taken, centres, is_head = taken[is_snake], centres[is_snake], kinds[is_snake] == board.HEAD
    colours, ahead = colour_of(view.owners.flat[taken]), view.links().reshape(-1, 2)[taken, ::-1]
    body = centres[~is_head]
    scene.lines(body, body + ahead[~is_head], 0.36, faded(colours[~is_head], 0.2))
    scene.discs(centres[is_head], 0.5, colours[is_head])
    scene.eyes(centres[is_head], ahead[is_head], 0.5)
    return scene
