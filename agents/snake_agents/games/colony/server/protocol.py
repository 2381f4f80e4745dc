"""The words and numbers of the bot protocol, which the server and the client share."""

import re
from collections.abc import Container
from pathlib import PurePath

import numpy as np

from snake_agents.sources.source import AgentLike
from snake_env.colony.board import BODY, EMPTY, FOOD, HEAD, PATIENCE, SIGHT, WALL, Board, Params
from snake_env.user_files.references import split_reference

#: The letter of each action.
COMMANDS = "lrud/"
KEEP_GOING = "_"
SENT_DATA = "Sent game data."
#: What a snake sees in a cell, by the cell's number in `area`. Negative numbers count from the end.
CONTENTS = np.array([EMPTY, BODY, HEAD, WALL, FOOD])
NUMBERS = (0, 1, 2, -2, -1)


def fault_in_name(name: str) -> str | None:
    rule = "A name is 3 to 16 letters and digits"
    if other := re.search("[^A-Za-z0-9]", name):
        return f"{rule}, of only A-Z, a-z and 0-9, so it cannot have {other[0]!r}."
    return None if 3 <= len(name) <= 16 else f"{rule}, not {len(name)}."


def changing_energe(true: int, last: Container[int | None]) -> int:
    """The `energe` to send: the value nearest to the true one that is not in `last`.

    The original bot sends no letter for a snake whose `energe` has not changed, which shifts all
    later letters. There a meal leaves it falling; here two meals running both make it full.
    """
    near = (true, true + 1, true - 1, true + 2, true - 2)
    return next(value for value in near if 1 <= value <= PATIENCE and value not in last)


def name_for(agent: AgentLike, number: int) -> str:
    """A valid bot's name, made of the agent's name and a number."""
    path = split_reference(str(agent))[0] or PurePath(str(agent).partition(":")[0])
    letters = re.sub("[^A-Za-z]", "", path.stem)
    return f"{letters[-12:] or 'bot'}{number:02}"


def walled_field(params: Params, board: Board) -> np.ndarray:
    """The board's own cells, indexed as `area` is: x first, with one border of wall."""
    beyond = SIGHT - 1
    return board.cells.reshape(-1, params.stride)[beyond:-beyond, beyond:-beyond].T
