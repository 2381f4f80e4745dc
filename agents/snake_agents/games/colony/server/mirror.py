"""A local board that copies a server's, so that an agent plays there as in any game."""

from itertools import groupby, pairwise
from typing import TypedDict

import numpy as np

from snake_agents.games.colony.server.protocol import COMMANDS, CONTENTS, walled_field
from snake_agents.games.colony.server.second_chances import SecondChances
from snake_agents.play.controller import seat_opponent
from snake_agents.sources.source import AgentLike
from snake_env.colony.board import FOOD, PATIENCE, cell_at, offset
from snake_env.colony.game import Colony
from snake_env.compiler.intrinsics import pick
from snake_env.engine.batch import Batch

#: The mark of a cell of colony 1, which stands for all others: the protocol does not name them.
_STRANGER = 4


class SentSnake(TypedDict):
    body: list[dict[str, int]]
    energe: int


class SentData(TypedDict):
    area: list[list[int]]
    snakes: list[SentSnake]


class Mirror:
    def __init__(self, agent: AgentLike, shape: tuple[int, ...]) -> None:
        height, width = shape[1] - 2, shape[0] - 2
        most = max(height * width // 2, 3)
        game = Colony(
            size=(height, width), walls=0, colonies=1, snakes=1, mass=most, max_snakes=most
        )
        self._batch = Batch(game.with_open_seats(), 1)
        self.controller = seat_opponent(agent, self._batch, [0])
        self._chances = SecondChances(self.controller)
        self._batch.reset([0])
        self._params, self._board = game.params, pick(self._batch.boards, 0)
        self._board.state["listed"] = 0
        self.controller.steer()
        self._chances.give()
        self._snakes: list[SentSnake] = []

    def copy(self, data: SentData) -> None:
        board, snakes = self._board, data["snakes"][: self._params.slots]
        field = walled_field(self._params, board)
        field[1:-1, 1:-1] = CONTENTS[np.array(data["area"])[1:-1, 1:-1]]
        slots = self._note_results(snakes, field)
        self.controller.learn()
        # A snake keeps its slot, since that is where an agent keeps its memory of it.
        used = set(slots.values())
        spare = (slot for slot in range(self._params.slots) if slot not in used)
        board.marks[:], taken = _STRANGER, set[int]()
        for place, snake in enumerate(snakes):
            board.roster[place] = slots[place] if place in slots else next(spare)
            record = board.snakes[board.roster[place]]
            if place not in slots:
                record["id"], record["score"] = board.state["births"], 0
                board.state["births"] += 1
            record["hunger"] = PATIENCE - snake["energe"]
            self._lay_out(record, snake, taken)
        board.colonies[0] = len(snakes), sum(len(snake["body"]) for snake in snakes)
        if self._snakes:
            board.state["steps"] += 1
        board.state["listed"], self._snakes = len(snakes), snakes

    def commands(self) -> str:
        """The agent's moves on the board that was last copied."""
        self.controller.steer()
        self._chances.give()
        slots = self._board.roster[: len(self._snakes)]
        return "".join(COMMANDS[action] for action in self._board.snakes["action"][slots])

    def _lay_out(self, record: np.record, snake: SentSnake, taken: set[int]) -> None:
        """Link its cells from tail to head, as far as they are a chain that no other snake has."""
        params, marks = self._params, self._board.marks
        places = [(int(cell["y"]) - 1, int(cell["x"]) - 1) for cell in snake["body"]]
        if not all(0 <= y < params.height and 0 <= x < params.width for y, x in places):
            raise IndexError("a snake is off the board")
        cells = [cell_at(params, *place) for place, _ in groupby(places)]
        headings = {offset(params.stride, heading): heading for heading in range(4)}
        record["head"] = record["tail"] = cells[0]
        if len(cells) > 1:
            record["heading"] = headings.get(cells[0] - cells[1], 0)
        if cells[0] not in taken:
            marks[cells[0]] = record["heading"]
        taken.add(cells[0])
        linked = 1
        for ahead, cell in pairwise(cells):
            if cell in taken or ahead - cell not in headings:
                break
            marks[cell], record["tail"], linked = headings[ahead - cell], cell, linked + 1
            taken.add(cell)
        stacked = min(len(places) - linked, np.iinfo(np.int8).max)
        record["stacked"], record["length"] = stacked, linked + stacked

    def _note_results(self, snakes: list[SentSnake], field: np.ndarray) -> dict[int, int]:
        """Note what each snake's last move brought. Return the slots of those still listed."""
        slots: dict[int, int] = {}
        for slot, before in zip(self._board.roster.tolist(), self._snakes, strict=False):
            record, place = self._board.snakes[slot], len(slots)
            # The list keeps its order: the dead drop out, and the new come last.
            body = snakes[place]["body"] if place < len(snakes) else []
            head = _head(snakes[place]) if body else None
            lives = head is not None and np.abs(np.subtract(head, _head(before))).sum() <= 1
            # The dead become food where they end up.
            stayed = head == _head(before) if lives else field[_head(before)] == FOOD
            record["length"], record["stuck"] = len(body) if lives else 0, stayed
            record["ate"] = lives and len(body) > len(before["body"])
            record["score"] += record["ate"]
            record["lost"] = before["energe"] == 1 and not record["ate"]
            if lives:
                slots[place] = slot
        return slots


def _head(snake: SentSnake) -> tuple[int, int]:
    return int(snake["body"][0]["x"]), int(snake["body"][0]["y"])
