"""The words and numbers of the bot protocol, which the server and the client share."""

import re

import numpy as np

from snake_env.colony.board import BODY, EMPTY, FOOD, HEAD, SIGHT, WALL, Board, Params

#: By action.
COMMANDS = "lrud/"
KEEP_GOING = "_"
NAME = re.compile("[A-Za-z0-9]{3,16}")
SENT_DATA = "Sent game data."
#: What a snake sees in a cell, by the cell's number in `area`. Negative numbers count from the end.
CONTENTS = np.array([EMPTY, BODY, HEAD, WALL, FOOD])
NUMBERS = (0, 1, 2, -2, -1)


def name_for(agent: object, number: int) -> str:
    letters = re.sub("[^A-Za-z]", "", str(agent).partition(":")[0])
    return f"{letters[-12:] or 'bot'}{number:02}"


def walled_field(params: Params, board: Board) -> np.ndarray:
    """The board's own cells, indexed as `area` is: x first, with one border of wall."""
    beyond = SIGHT - 1
    return board.cells.reshape(-1, params.stride)[beyond:-beyond, beyond:-beyond].T
