"""One endless colony game, in which bots come and go."""

import functools
import itertools
import json
import math
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from snake_agents.games.colony.server.protocol import (
    COMMANDS,
    CONTENTS,
    KEEP_GOING,
    NUMBERS,
    SENT_DATA,
    changing_energe,
    fault_in_name,
    name_for,
    walled_field,
)
from snake_agents.games.colony.server.second_chances import SecondChances
from snake_agents.play.controller import seat_opponent
from snake_agents.sources.source import AgentLike
from snake_env.colony.board import PATIENCE, PLAYING, Board, Params, strike_off_dead
from snake_env.colony.config import START_LENGTH, ColonyConfig
from snake_env.colony.game import Colony
from snake_env.colony.reset import balance_food, clear_colony, hatch
from snake_env.colony.view import ColonyView, Snake
from snake_env.compiler.intrinsics import pick
from snake_env.engine.batch import Batch
from snake_env.support import checks

MOST_BOTS, MAX_SIDE, MAX_COMMANDS = 128, 256, 1024
#: The seconds after which a silent bot is dropped. A browser may stop a hidden page's timers.
SILENCE, SILENCE_WHEN_HIDDEN = 60.0, 3600.0
_MOST_KEYS = 4
_FIXED = ("snakes", "opponents", "max_steps")
_compact = functools.partial(json.dumps, separators=(",", ":"))


class Refusal(Exception):
    """A refused request. Its message is sent to the bot as the answer."""


@dataclass
class Bot:
    name: str
    colony: int
    #: None for a house bot.
    session: str | None = None
    address: str | None = None
    dropped_at: float = math.inf
    #: The ids of the snakes that it was last sent.
    knows: list[int] = field(default_factory=list)
    #: The `energe` that it was last sent for each place in its list, and on which tick.
    told: list[int] = field(default_factory=list)
    told_on: int = -1
    #: A person's key presses, of which each tick takes one.
    keys: deque[str] = field(default_factory=deque)
    #: How often its last snake has starved.
    starvations: int = 0


class Snapshot:
    """The board as it is until its next change. It caches the JSON that all replies share."""

    def __init__(self, params: Params, board: Board, view: ColonyView) -> None:
        self._params, self._board = params, board
        self._bodies: dict[int, list[str]] = {}
        self.view = view
        self.snakes: dict[int, list[Snake]] = {}
        for snake in self.view.snakes:
            self.snakes.setdefault(snake.colony, []).append(snake)
        slots = board.roster[: board.state["listed"]]
        self.slots = dict(zip(board.snakes["id"][slots].tolist(), slots.tolist(), strict=True))
        self.page_data: str | None = None

    @functools.cached_property
    def area(self) -> str:
        cells = walled_field(self._params, self._board)
        return _compact(np.select([cells == content for content in CONTENTS], NUMBERS).tolist())

    def reply_to(self, colony: int, energe: Sequence[int]) -> str:
        if colony not in self._bodies:
            self._bodies[colony] = [
                _compact([{"x": column + 1, "y": row + 1} for row, column in snake.body])
                for snake in self.snakes[colony]
            ]
        snakes = ",".join(
            f'{{"num":{number},"body":{body},"energe":{energe[number]},"dead":false}}'
            for number, body in enumerate(self._bodies[colony])
        )
        data = f'{{"area":{self.area},"snakes":[{snakes}]}}'
        return f'{{"answer":"{SENT_DATA}","data":{data}}}'


class ColonyHost:
    def __init__(
        self, house: Sequence[AgentLike] = (), seed: int | None = None, **options: object
    ) -> None:
        for name in _FIXED:
            if name in options:
                raise checks.BadValue(f"a server takes no {name}")
        mass = checks.whole("mass", options.get("mass", ColonyConfig().mass), START_LENGTH)
        seats = {"colonies": min(MOST_BOTS, mass // START_LENGTH)}
        game = Colony(**seats | options, snakes=1, max_steps=checks.LARGEST).with_open_seats()
        checks.sides("size", game.config.size, 3, MAX_SIDE)
        if len(house) > game.seats:
            raise checks.BadValue(f"the server has room for {game.seats} bots, not {len(house)}")
        self.batch = Batch(game, 1)
        self._house = [seat_opponent(agent, self.batch, [seat]) for seat, agent in enumerate(house)]
        self._chances = list(map(SecondChances, self._house))
        self.batch.opponents = [*self._house]
        self.batch.reset([seed])
        self._board, self._taken = pick(self.batch.boards, 0), np.zeros(game.seats, np.bool_)
        self.bots: dict[str, Bot] = {}
        self._ticks = 0
        for seat, agent in enumerate(house):
            self._admit(Bot(name_for(agent, seat + 1), seat))
        self._populate()
        self.tick()  # compiles all that a tick needs

    def _admit(self, bot: Bot) -> None:
        self.bots[bot.name.lower()], self._taken[bot.colony] = bot, True

    def _populate(self) -> None:
        self.batch.run(_populating, self.batch.episodes, self._taken)
        vars(self).pop("snapshot", None)

    @functools.cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.batch.game.params, self._board, self.batch.view(0))

    def tick(self) -> None:
        for bot in self.bots.values():
            if bot.keys:
                self._command(self._ids_of(bot), itertools.repeat(bot.keys.popleft()))
        self.batch.step_steered()
        self._ticks += 1
        for controller in self._house:
            controller.learn()  # before new snakes take the slots of the dead
        for chances in self._chances:
            chances.give()
        now, living = time.monotonic(), self._board.colonies["snakes"].tolist()
        for key, bot in list(self.bots.items()):
            if not living[bot.colony]:
                bot.starvations += 1
            if bot.dropped_at < now:
                self._taken[self.bots.pop(key).colony] = False
        self._populate()

    def bots_from(self, address: str | None) -> int:
        return sum(bot.address == address for bot in self.bots.values())

    def sign_up(self, name: str, address: str | None) -> str:
        if fault := fault_in_name(name):
            raise Refusal(fault)
        if name.lower() in self.bots:
            raise Refusal("Name is busy.")
        if self._taken.all():
            raise Refusal(f"The server is full: it takes {len(self._taken)} bots.")
        session, colony = secrets.token_hex(16), int(self._taken.argmin())
        self._admit(Bot(name, colony, session, address, time.monotonic() + SILENCE))
        self._populate()
        return _compact({"answer": f"Hellow, {name}!", "session": session})

    def _authenticate(self, name: str, session: str, commands: str, patience: float) -> Bot:
        bot = self.bots.get(name.lower())
        if not (
            bot and bot.session and secrets.compare_digest(bot.session.encode(), session.encode())
        ):
            raise Refusal("Wrong name or session.")
        bot.dropped_at = time.monotonic() + patience
        if len(commands) > MAX_COMMANDS or commands.strip(COMMANDS + KEEP_GOING):
            raise Refusal(f"A move is at most {MAX_COMMANDS} of u, d, l, r, / and _.")
        return bot

    def _ids_of(self, bot: Bot) -> list[int]:
        return [snake.id for snake in self.snapshot.snakes[bot.colony]]

    def _command(self, ids: Sequence[int], commands: Iterable[str]) -> None:
        slots = self.snapshot.slots
        for number, command in zip(ids, commands, strict=False):
            if command != KEEP_GOING and number in slots:
                self._board.snakes["action"][slots[number]] = COMMANDS.index(command)

    def poll(self, name: str, session: str, commands: str, exact: bool = False) -> str:
        """Take a bot's commands, and return its data. `exact` asks for the unaltered `energe`."""
        bot = self._authenticate(name, session, commands, SILENCE)
        living = self._ids_of(bot)
        # Commands are for the list that the bot has seen, which a tick may since have changed.
        newest = max(bot.knows, default=-1)
        self._command(bot.knows + [number for number in living if number > newest], commands)
        true = [PATIENCE - snake.hunger for snake in self.snapshot.snakes[bot.colony]]
        if bot.told_on != self._ticks:
            by_id = dict(zip(bot.knows, bot.told, strict=False))
            by_place = dict(enumerate(bot.told))
            bot.told[: len(living)] = [
                changing_energe(true[place], (by_place.get(place), by_id.get(number)))
                for place, number in enumerate(living)
            ]
        bot.knows, bot.told_on = living, self._ticks
        return self.snapshot.reply_to(bot.colony, true if exact else bot.told)

    def press(self, name: str, session: str, keys: str, is_hidden: bool) -> None:
        """Queue keys from the page. Each steers all the bot's snakes on a tick of its own."""
        bot = self._authenticate(name, session, keys, SILENCE_WHEN_HIDDEN if is_hidden else SILENCE)
        bot.keys.extend(keys[: _MOST_KEYS - len(bot.keys)])

    def leave(self, name: str, session: str) -> None:
        """Drop a bot and its snakes at once, which frees its name."""
        self._taken[self._authenticate(name, session, "", SILENCE).colony] = False
        del self.bots[name.lower()]
        self._populate()

    def page_data(self, **more: object) -> str:
        """What the live page shows. It holds no session."""
        snapshot, view = self.snapshot, self.snapshot.view
        if snapshot.page_data is None:
            cells = view.colony_cells
            ranking = [
                {
                    "name": bot.name,
                    "colony": bot.colony,
                    "cells": cells[bot.colony],
                    "snakes": [snake.body for snake in snapshot.snakes[bot.colony]],
                    "house": bot.session is None,
                    "starvations": bot.starvations,
                }
                for bot in sorted(self.bots.values(), key=lambda bot: -cells[bot.colony])
            ]
            board = {"walls": np.argwhere(view.walls).tolist(), "food": view.food.tolist()}
            data = {"tick": view.steps, "size": view.size, **board, "ranking": ranking, **more}
            snapshot.page_data = _compact(data)
        return snapshot.page_data


def _populating(game: Colony) -> Callable[..., None]:
    return populate


def populate(params: Params, boards: Board, episodes: np.ndarray, taken: np.ndarray) -> None:
    """Leave each taken colony with a snake and every other with none, and let the game go on."""
    board, episode = pick(boards, 0), episodes[0]
    strike_off_dead(board)
    for colony in range(len(taken)):
        if board.colonies[colony].snakes and not taken[colony]:
            clear_colony(params, board, colony)
    for colony in range(len(taken)):
        if taken[colony] and not board.colonies[colony].snakes:
            hatch(params, board, episode, colony)
            balance_food(params, board, episode)
    balance_food(params, board, episode)
    board.state.cause = episode.cause = PLAYING
