"""`check_game`: the mistakes that are usual in a new game, each with what to do about it."""

import contextlib
import pickle
import typing
from collections.abc import Iterator

import cloudpickle
import numpy as np

from snake_env.adapters.board_arrays import BoardArrays
from snake_env.compiler.jit import bounds_checked
from snake_env.engine.batch import Batch
from snake_env.engine.game import AGENT_OPTIONS, Game, Outcome
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import find_game, game_type, make_game
from snake_env.rendering.picture import picture_of
from snake_env.support.checks import BadValue
from snake_env.teams.team import everyone_in
from snake_env.views.view import fields_of

_BOARDS, _STEPS = 16, 300
_SEEDS = list(range(_BOARDS))


class GameFault(BadValue):
    pass


def check_game(env_id: str, *, compile_fields: bool = False, **options: object) -> None:
    """Play a registered game at random, with every index checked, and raise at the first fault.

    It tries each observation and action mode, unless `options` names one. `compile_fields` also
    compiles each field of `board`, as `boards` and users' functions do, and compares the two.
    """
    kind = game_type(env_id)
    _check_declarations(kind)
    with bounds_checked():
        game = make_game(env_id, **options)
        _check_setup(game)
        with _blaming(find_game(env_id).env_id):
            _check_play(game)
            _check_seeds(game)
            _check_snapshots(game)
            _check_view(game, compile_fields)
        for key, values in (("obs", kind.observations), ("actions", kind.action_modes)):
            if key in options:
                continue
            for value in set(values) - {getattr(game.config, key)}:
                with _blaming(f"{key}={value!r}"):
                    _check_play(make_game(env_id, **options, **{key: value}))


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise GameFault(otherwise)


@contextlib.contextmanager
def _blaming(what: str) -> Iterator[None]:
    try:
        yield
    except GameFault as fault:
        raise GameFault(f"{what}: {fault}") from None
    except IndexError as error:
        raise GameFault(f"{what}: an index is out of an array's bounds ({error})") from error


def _check_declarations(kind: type[Game]) -> None:
    for name in ("name", "config_type", "info_type", "causes"):
        _require(hasattr(kind, name), f"{kind.__name__} must declare `{name}`")
    kind.check_option_names(AGENT_OPTIONS)
    _require(kind.causes[:1] == ("",), 'the first of `causes` must be "", for a game that goes on')
    keys = typing.get_type_hints(kind.info_type)
    for key in ("score", "is_success"):
        _require(key in keys, f"`info_type` must have the field {key}, which every info holds")
    _require({*keys.values()} <= {int, float, bool}, "info's fields must be int, float or bool")


def _check_setup(game: Game) -> None:
    for name in ("params", "logic", "observation_space", "action_space", "action_names"):
        _require(hasattr(game, name), f"`setup` must set `{name}`")
    moves = getattr(game.action_space, "n", len(game.action_names))
    _require(moves == len(game.action_names), "`action_names` must have a name for each action")
    boards = game.new_boards(game.params, 3)
    state = getattr(boards, "state", np.zeros(0))
    _require("cause" in (state.dtype.names or ()), "a board needs `state`, with the field `cause`")
    for name, array in boards._asdict().items():
        _require(len(array) == 3, f"the boards' array {name} must have a row for each board")
        is_lone_number = array.ndim == 1 and not array.dtype.names
        _require(not is_lone_number, f"a kernel could not change {name}: make it a field of state")


def _random_actions(game: Game, steps: int, rows: int = _BOARDS) -> np.ndarray:
    game.action_space.seed(0)
    choices = np.array([game.action_space.sample() for _ in range(64)])
    return choices[np.random.default_rng(0).integers(len(choices), size=(steps, rows))]


def _play(batch: Batch, actions: np.ndarray) -> list[bytes]:
    """Play and check a step for each row of actions. Returns the first board's results."""
    seen = []
    for row in actions:
        outcome = batch.new_outcome()
        observations = batch.step(row[: batch.count], outcome, reset_ended=True)
        _check_results(batch.game, observations, outcome)
        seen.append(
            b"".join(array[0].tobytes() for array in (observations, *outcome[:4], *outcome.info))
        )
    return seen


def _check_results(game: Game, observations: np.ndarray, outcome: Outcome) -> None:
    space = game.observation_space
    if len(observations):  # where players come and go, there may be none
        for observation in (observations.min(axis=0), observations.max(axis=0)):
            _require(observation in space, f"an observation is outside its space, {space}")
    _require(np.isfinite(outcome.rewards).all(), "a reward is NaN or infinite")
    _require((outcome.causes < len(game.causes)).all(), "a step gave no index in `causes`")


def _check_play(game: Game) -> None:
    batch = Batch(game, _BOARDS)
    everyone, filled = np.ones(_BOARDS, np.bool_), []
    for junk in (0, 1):  # the arrays that a batch hands to `observe` start with any content
        batch.reset(_SEEDS)
        observations, outcome = batch.new_results()
        observations.fill(junk)
        batch.reset_ended(observations, everyone, outcome)
        filled.append(observations)
    _require(
        np.array_equal(filled[0], filled[1]),
        "`observe` must write every entry, the same for one seed",
    )
    _check_results(game, *batch.reset(_SEEDS))
    _play(batch, _random_actions(game, _STEPS))
    if batch.is_discrete:
        batch.action_masks()
    if isinstance(game, MultiplayerGame):
        batch = Batch(game.with_open_seats(), _BOARDS)
        team = everyone_in(batch)
        batch.reset(_SEEDS)
        for _ in range(_STEPS // 10):
            _check_results(game, *team.results())
            team.steer(_random_actions(game, 1, len(team))[0])
            batch.step_steered(reset_ended=True)


def _check_seeds(game: Game) -> None:
    actions, batch, alone = _random_actions(game, _STEPS), Batch(game, _BOARDS), Batch(game, 1)
    games = []
    for played in (batch, batch, alone):
        played.reset(_SEEDS[: played.count])
        games.append(_play(played, actions))
    advice = "draw random numbers from `rng` alone, and keep all that changes in the board"
    _require(games[0] == games[1] == games[2], f"one seed gave two different games; {advice}")
    # Only a seeded reset starts from zeros, so any other shows what `reset` forgets.
    fresh = Batch(game, _BOARDS)
    fresh.reset(_SEEDS)
    for array in fresh.boards:
        array[:] = 0
    fresh.episodes["rng"] = batch.episodes["rng"]
    games = [[played.reset()[0].tobytes(), *_play(played, actions)] for played in (batch, fresh)]
    if not batch.opponents:
        _require(games[0] == games[1], "`reset` leaves something of the last episode in the board")


def _check_snapshots(game: Game) -> None:
    actions, batch = _random_actions(game, _STEPS // 10), Batch(game, 1)
    batch.reset([0])
    _play(batch, actions)
    state, futures = batch.get_state(0), []
    for played in (batch, batch, Batch(game, 1)):
        played.set_states([0], [state], None)
        futures.append(_play(played, actions))
    advice = "keep all that changes in the board, not in params or scratch"
    _require(futures[0] == futures[1] == futures[2], f"a saved state has two futures; {advice}")
    try:
        pickle.loads(cloudpickle.dumps(batch))
    except (pickle.PicklingError, TypeError) as error:
        raise GameFault(f"the game cannot be sent to a worker process: {error}") from None


def _check_view(game: Game, compile_fields: bool) -> None:
    batch = Batch(game, 1)
    batch.reset([0])
    view, arrays = batch.view(0), BoardArrays(batch)
    picture_of(game.draw(view))
    str(view)
    for name in fields_of(game.view_type):
        plain = getattr(view, name)
        compiled = getattr(arrays, name) if compile_fields else None
        if isinstance(compiled, np.ndarray) and plain is not None:
            is_same = np.array_equal(compiled[0], plain)
            _require(is_same, f"`board.{name}` is not the same in compiled code as in Python")
