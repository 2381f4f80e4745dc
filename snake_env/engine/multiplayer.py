"""What a game for several players adds.

A seat belongs to one agent. It holds one player for the whole game, or players that come and go.
"""

import copy
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from snake_env.compiler.intrinsics import pick, with_player
from snake_env.compiler.jit import inlined
from snake_env.engine.game import Game, is_never_fatal, prefetch_nothing
from snake_env.support.checks import BadValue

_SEATING = ("player", "solo", "built_in")


class Result(NamedTuple):
    """One player's reward and ending on the last step."""

    reward: float
    #: An index in `causes`. A player that will come back can have one and play on.
    cause: int
    terminated: bool
    truncated: bool


class Player(NamedTuple):
    """One of the players on a board, in a game where they come and go."""

    #: Its place in the board's arrays, which another may get once it has gone.
    slot: int
    seat: int
    #: No other player on the board gets this one during the episode.
    id: int
    is_alive: bool


class MultiplayerLogic(NamedTuple):
    """As `Logic`, with the step in three parts. All but `reset` and `tick` are about
    `params.player`, which is a seat, or where players come and go, a slot."""

    reset: Callable
    steer: Callable  #: (params, board, action): sets the player's next move
    tick: Callable  #: (params, board, rng) -> index in `causes`; steers the `built_in` seats
    result: Callable  #: (params, board) -> Result
    report: Callable
    observe: Callable
    is_fatal: Callable = is_never_fatal
    time_cause: int = -1
    #: Only where players come and go. Those who left on the last step are still listed.
    count_players: Callable | None = None  #: (board) -> how many are listed
    player_at: Callable | None = None  #: (board, place) -> Player
    prefetch: Callable = prefetch_nothing


class MultiplayerGame(Game):
    """A game for several players, from which the engine makes every form of env.

    Its params must have three fields. `player` is the one who observes and acts. `solo` says
    whether that player is a learner with whom the game ends, as in Gymnasium. `built_in` says, for
    each seat, whether the game steers it itself.
    """

    #: What a seat's one player is called; None where players come and go.
    player: ClassVar[str | None]
    #: The default of the option `opponents`.
    built_in_opponent: ClassVar[str]
    #: The first seat in which an opponent has something to steer.
    first_opponent = 1
    #: What `standings` counts, and the options of a duel.
    standing = "score"
    duel_options: ClassVar[dict[str, object]] = {}
    logic: MultiplayerLogic

    @property
    def most_players(self) -> int:
        """How many players one board can hold at a time."""
        return self.seats

    def name_of(self, seat: int, player_id: int) -> str:
        """A player's name in PettingZoo."""
        return f"{self.player}_{seat}"

    def stepper(self) -> Callable:
        steer, tick, result = self.logic.steer, self.logic.tick, self.logic.result

        @inlined
        def step(
            params: Any, board: Any, rng: np.record, action: int | np.ndarray
        ) -> tuple[float, int]:
            if params.solo:
                steer(params, board, action)
            board.state.cause = cause = tick(params, board, rng)
            return result(params, board).reward, cause

        return step

    def with_params(self, **changes: object) -> Self:
        twin = copy.copy(self)
        twin.params = self.params._replace(**changes)
        return twin

    def with_open_seats(self) -> Self:
        """The game with every seat steered from outside, and none whose death ends it."""
        return self.with_params(solo=False, built_in=np.zeros(self.seats, np.bool_))

    def as_seen_with(self, agent_options: Mapping[str, object]) -> Self:
        twin = super().as_seen_with(agent_options)
        return twin.with_params(**{name: getattr(self.params, name) for name in _SEATING})

    def opponents_by_seat(self) -> dict[int, Any]:
        given, seats = self.config.opponents, range(self.first_opponent, self.seats)
        agents = list(given) if isinstance(given, list | tuple) else [given] * len(seats)
        if len(agents) not in (len(seats), self.seats - 1):
            raise BadValue(f"{self.seats} seats need {len(seats)} opponents, not {len(agents)}")
        agents = [self.built_in_opponent] * (len(seats) - len(agents)) + agents
        return dict(zip(seats, agents, strict=True))

    def built_in_seats(self) -> np.ndarray:
        """For each seat, whether `opponents` gives it to the built-in opponent."""
        agents = self.opponents_by_seat()
        return np.array([agents.get(seat) == self.built_in_opponent for seat in range(self.seats)])

    def outside_opponents(self) -> dict[int, Any]:
        agents = self.opponents_by_seat() if self.params.solo else {}
        return {seat: agent for seat, agent in agents.items() if not self.params.built_in[seat]}

    def standings(self, boards: Any) -> np.ndarray:
        """What a duel is judged by, by board and seat."""
        scores = np.empty((len(boards.state), self.seats), np.int64)
        arguments = (self.params, boards, scores)
        self.kernels.of(_scoring, self, *arguments)(*arguments)
        return scores


def _scoring(game: MultiplayerGame) -> Callable:
    report = game.logic.report

    def fill_scores(params: tuple, boards: tuple, scores: np.ndarray) -> None:
        for i in range(len(scores)):
            for seat in range(scores.shape[1]):
                scores[i, seat] = report(with_player(params, seat), pick(boards, i), False).score

    return fill_scores
