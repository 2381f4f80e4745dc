"""A local board that follows a game which is played elsewhere."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from snake_agents.support.options import Options
from snake_env.battle.board import DIRECTIONS, Board, Params
from snake_env.battle.game import Battle
from snake_env.battle.opponent import greedy_direction
from snake_env.battle.position import options_of, seat_of
from snake_env.compiler.intrinsics import pick
from snake_env.engine.batch import Batch
from snake_env.support import checks
from snake_env.support.checks import BadType, BadValue

#: The JSON of a POST, or of a line in a log.
Request = Mapping[str, Any]


def rules_of(request: Request) -> Options:
    """The options of the request's game, with no step limit: the remote engine ends it."""
    return options_of(request) | {"max_steps": checks.LARGEST}


def ids_of(request: Request) -> list[str]:
    """The living snakes' ids, in order. `options_of` must have accepted the request."""
    snakes = request["board"]["snakes"]
    ids: list[Any] = [snake.get("id") if isinstance(snake, Mapping) else None for snake in snakes]
    if not all(isinstance(snake_id, str) for snake_id in ids):
        raise BadType("each of board.snakes must have an id, as text")
    if len(set(ids)) < len(ids):
        raise BadValue("two of board.snakes have the same id")
    return ids


def you_first(request: Request) -> dict[str, int]:
    """A seat for each snake's id, with `you` in seat 0."""
    ids = ids_of(request)
    ids.insert(0, ids.pop(seat_of(request)))
    return {snake_id: seat for seat, snake_id in enumerate(ids)}


def lay_out(batch: Batch, request: Request, seats: Mapping[str, int], is_new: bool) -> None:
    """Check the request, and put it on the one board. Agents forget the past if it `is_new`."""
    options = {"position": request, "seats": [seats[name] for name in ids_of(request)]}
    with batch.lock:
        reset_count = batch.reset_counts[0]
        batch.reset(None, options)
        state = batch.boards.state
        state["steps"] = batch.episodes["steps"] = state["turn"]
        state["alone"] = len(seats) == 1
        if not is_new:
            batch.reset_counts[0] = reset_count


def move_of(batch: Batch, seat: int) -> str:
    """The direction in which a seat has been steered."""
    return DIRECTIONS[batch.boards.snakes["move"][0, seat]]


def new_batch(like: Battle, rules: Options) -> Batch:
    """One board with these rules, for an agent that sees and acts as in another game."""
    game = Battle(**rules, obs=like.config.obs, actions=like.config.actions)
    game.kernels = like.kernels  # they serve all rules, and finding them again takes milliseconds
    return Batch(game.with_open_seats(), 1)


def safe_move(request: Request) -> str:
    """What `greedy` would play. It raises `BadInput` for a request that cannot be played."""
    batch = _batch_for(**rules_of(request))
    lay_out(batch, request, you_first(request), is_new=True)
    return DIRECTIONS[batch.run(_choosing_greedily)]


_usual_game = functools.cache(Battle)


@functools.lru_cache(64)
def _batch_for(**rules: object) -> Batch:
    return new_batch(_usual_game(), rules)


def _choosing_greedily(game: Battle) -> Callable[[Params, Board], int]:
    def choose_greedily(params: Params, boards: Board) -> int:
        return greedy_direction(params, pick(boards, 0), 0)

    return choose_greedily
