"""A batch of boards of one game: the one object behind every adapter."""

import functools
import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from snake_env.engine import checks, loop, rng
from snake_env.engine.actions import store_actions
from snake_env.engine.checks import BadType, BadValue
from snake_env.engine.game import AGENT_OPTIONS, Game, Outcome
from snake_env.engine.intrinsics import pick
from snake_env.engine.jit import kernel
from snake_env.engine.loop import World
from snake_env.engine.opponents import make_opponents
from snake_env.engine.snapshots import State, check_state
from snake_env.engine.threads import run_split, usable_cores

MAX_BOARDS = 2**20
MAX_BYTES = 2**32
_NO_LIMIT = 2**63 - 1
# Waking a thread takes as long as stepping about a thousand small boards. The work of a step is
# counted in bytes of observation, plus the game's share for its rules.
_WORK_FOR_A_THREAD = 1_000_000


class Batch:
    def __init__(
        self,
        game: Game,
        count: int,
        max_episode_steps: int | None = None,
        threads: int | None = None,
        players: int = 1,
    ) -> None:
        """`players` is the most observations that are made for one board."""
        self._players = players
        self.count = count = checks.whole("the number of envs", count, 1, MAX_BOARDS)
        self._take_game(game)
        self._check_memory(game.new_boards(game.params, 1))
        if threads is None:
            work = count * (game.step_work + self.observation_bytes)
            threads = max(1, min(usable_cores(), work // _WORK_FOR_A_THREAD))
        self.threads = min(checks.whole("threads", threads, 1, 1024), count)
        step_limit = _NO_LIMIT
        if max_episode_steps not in (None, -1):  # -1 is Gymnasium's word for no limit
            step_limit = checks.whole("max_episode_steps", max_episode_steps, 1, _NO_LIMIT)
        self.world = World(
            params=game.params,
            boards=game.new_boards(game.params, count),
            episodes=np.zeros(count, loop.EPISODE),
            epochs=np.zeros(count, np.int64),
            actions=self._new_actions(),
            chosen=np.ones(count, np.bool_),
            step_limit=step_limit,
        )
        self.world.episodes["rng"] = np.random.default_rng().integers(2**63, size=count)
        #: What the adapter last handed out, so that planners can recognise it at once.
        self.latest: Any = None
        self._prepare()
        self.opponents = [*make_opponents(self), *game.plug_ins(self)]

    def _take_game(self, game: Game) -> None:
        self.game = game
        space: Any = game.observation_space
        self.observation_layout = (self.count, *space.shape), space.dtype
        self.observation_bytes = math.prod(space.shape) * space.dtype.itemsize
        self.is_discrete = isinstance(game.action_space, spaces.Discrete)

    def _new_actions(self) -> np.ndarray:
        shape = (self.count, *self.game.action_space.shape)
        return np.zeros(shape, np.int64 if self.is_discrete else np.float64)

    def seen_as(self, game: Game) -> "Batch":
        """The same boards, for a player who sits, sees or acts as in `game`."""
        view = Batch.__new__(Batch)
        vars(view).update(self.__getstate__(), opponents=[], latest=None)
        view._take_game(game)
        view.world = self.world._replace(params=game.params, actions=view._new_actions())
        view._prepare()
        return view

    def _prepare(self) -> None:
        self.scratches = [self.game.new_scratch(self.world.boards) for _ in range(self.threads)]
        example = (self.world, loop.STEP, *self.new_results(), self.scratches[0], 0, 0)
        self.run_pass = kernel(loop.pass_over_boards(self.game.logic), *example)

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("run_pass", "scratches", "_fill_masks", "steered_results")
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    def new_results(self) -> tuple[np.ndarray, Outcome]:
        return np.empty(*self.observation_layout), self.new_outcome()

    def new_outcome(self) -> Outcome:
        return self.game.new_outcome(self.count)

    def _run(self, command: int, results: tuple, world: World | None = None) -> Any:
        run_split(
            self.run_pass, (world or self.world, command, *results), self.scratches, self.count
        )
        self.latest = results[0]
        return results

    @property
    def started(self) -> bool:
        return bool(self.world.epochs[0])  # the first reset is of all boards

    def require_started(self) -> None:
        if not self.started:
            raise ResetNeeded("call reset() first")

    def reset(
        self,
        seeds: Sequence[int | None] | None = None,
        options: Mapping[str, Any] | None = None,
        chosen: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Outcome]:
        """Deal the chosen boards (by default all) anew, and observe every board."""
        if options is not None and not isinstance(options, Mapping):
            raise BadType(f"reset options must be a dict, not {options!r}")
        partial = chosen is not None and not chosen.all()
        if partial:
            self.require_started()
        seeded = [
            i
            for i, seed in enumerate(seeds or ())
            if seed is not None and (not partial or chosen[i])  # type: ignore[index]
        ]
        generators = rng.states_from(seeds[i] for i in seeded) if seeds else None
        params = self.game.params_for_reset(options or {})
        if params is not self.game.params:
            self._make_room(self.game.new_boards(params, 1))
        if seeded:
            self.world.episodes["rng"][seeded] = generators
            for array in self.world.boards:
                array[seeded] = 0  # so that equal seeds give equal states, whatever came before
            self._seed_opponents(seeded)
        world = self.world._replace(params=params)
        if not partial:
            return self._run(loop.RESET_CHOSEN, self.new_results(), world)
        world = world._replace(chosen=np.array(chosen, np.bool_))
        return self._run(loop.RESET_CHOSEN, self.observe(), world)

    def reset_ended(self, observations: np.ndarray, ended: np.ndarray, outcome: Outcome) -> Outcome:
        """Deal the ended boards anew, into `observations`. Only their outcome is filled in."""
        self._run(loop.RESET_CHOSEN, (observations, outcome), self.world._replace(chosen=ended))
        return outcome

    def step(self, actions: Any, outcome: Outcome, reset_ended: bool = False) -> np.ndarray:
        """Step every live board, into `outcome`. An ended one stays as it is, or is dealt anew."""
        self.require_started()
        self.take_actions(np.asarray(actions))
        self.steer_opponents()
        command = loop.STEP_OR_RESET if reset_ended else loop.STEP
        return self._run(command, (np.empty(*self.observation_layout), outcome))[0]

    def step_steered(self, reset_ended: bool = False, ask_opponents: bool = True) -> None:
        """Step a game with open seats, once those without an opponent have been steered."""
        if ask_opponents:
            self.steer_opponents()
        self._run(loop.STEP_OR_RESET if reset_ended else loop.STEP, self.steered_results)
        self.latest = None

    @functools.cached_property
    def steered_results(self) -> tuple[np.ndarray, Outcome]:
        """Seat 0's results of the last `step_steered`."""
        return self.new_results()

    def steer_opponents(self) -> None:
        for opponent in self.opponents:
            opponent.steer()

    def _seed_opponents(self, boards: Sequence[int]) -> None:
        for opponent in self.opponents:
            opponent.seed(boards, rng.scramble(~self.world.episodes["rng"][boards]))

    def take_actions(self, actions: np.ndarray) -> None:
        """Check the actions, and keep them for the next step."""
        store_actions(actions, self.world.actions, self.game.action_space, self.ended, "env")

    def ended(self) -> np.ndarray:
        return (self.world.episodes["cause"] != 0) | self.world.episodes["truncated"]

    def observe(self) -> tuple[np.ndarray, Outcome]:
        self.require_started()
        return self._run(loop.OBSERVE, self.new_results())

    @functools.cached_property
    def _fill_masks(self) -> Any:
        example = (self.game.params, self.world.boards, np.empty((1, 1), np.bool_))
        return kernel(loop.mask_actions(self.game.logic.is_fatal), *example)

    def new_masks(self, count: int) -> np.ndarray:
        self.require_started()
        if not self.is_discrete:
            raise BadType("only discrete actions have masks")
        return np.empty((count, self.game.action_space.n), np.bool_)

    def action_masks(self) -> np.ndarray:
        masks = self.new_masks(self.count)
        self._fill_masks(self.game.params, self.world.boards, masks)
        return masks

    def view(self, index: int) -> Any:
        return self.game.view(functools.partial(self._board, index))

    def _board(self, index: int) -> Any:
        self.require_started()
        return pick(self.world.boards, index)

    @functools.cached_property
    def _identity(self) -> str:
        apart = (*AGENT_OPTIONS, "opponents", "behaviours", "debug")
        options = {key: it for key, it in self.game.options().items() if key not in apart}
        layout = [array.dtype for array in (self.world.episodes, *self.world.boards)]
        return hashlib.sha256(repr((self.game.name, options, layout)).encode()).hexdigest()[:16]

    def get_state(self, index: int) -> State:
        self.require_started()
        arrays = (self.world.episodes, *self.world.boards)
        return State.of(self._identity, tuple([array[index].tobytes() for array in arrays]))

    def set_states(
        self, indices: Sequence[int], states: Sequence[State], seeds: Sequence[int] | None
    ) -> None:
        if len(indices) < self.count:
            self.require_started()
        generators = None if seeds is None else rng.states_from(seeds)
        # A search puts one state on many boards, so each is unpacked only once.
        places: dict[int, list[int]] = {}
        for index, state in zip(indices, states, strict=True):
            places.setdefault(id(state), []).append(index)
        saved = [self._unpack(state) for state in {id(it): it for it in states}.values()]
        for _, board in saved:
            self._make_room(board)
        for chosen, (episode, board) in zip(places.values(), saved, strict=True):
            where = slice(chosen[0], chosen[0] + 1) if len(chosen) == 1 else np.array(chosen)
            self.world.episodes[where] = episode
            for array, row in zip(self.world.boards, board, strict=True):
                _copy_rows(row, array, where)
            self.world.epochs[where] += 1
        if generators is not None:
            self.world.episodes["rng"][indices] = generators
        self._seed_opponents(indices)
        self.latest = None

    def _unpack(self, state: State) -> tuple[np.ndarray, Any]:
        """The state's episode and board, each as a batch of one."""
        check_state(state, self._identity)
        rows = [
            np.frombuffer(row, array.dtype).reshape((1, -1, *array.shape[2:])[: array.ndim])
            for row, array in zip(state.rows[1:], self.world.boards, strict=True)
        ]
        board = type(self.world.boards)(*rows)
        self.game.check_restored(pick(board, 0))
        return np.frombuffer(state.rows[0], loop.EPISODE), board

    def _make_room(self, needed: Any) -> None:
        """Widen the boards' arrays to hold `needed`, a batch of one."""
        pairs = list(zip(self.world.boards, needed, strict=True))
        if all(old.shape[1:] >= new.shape[1:] for old, new in pairs):
            return
        widest = [max(old[:1], new, key=np.size) for old, new in pairs]
        self._check_memory(widest)
        boards = type(needed)(*(np.zeros((self.count, *it.shape[1:]), it.dtype) for it in widest))
        for old, wider in zip(self.world.boards, boards, strict=True):
            _copy_rows(old, wider, slice(None))
        self.world = self.world._replace(boards=boards)
        self._prepare()

    def _check_memory(self, one_board: Sequence[np.ndarray]) -> None:
        each = sum(array.nbytes for array in one_board) + self._players * self.observation_bytes
        if self.count * each > MAX_BYTES:
            raise BadValue(
                f"{self.count} boards of this size would take {self.count * each / 2**30:.1f} GiB; "
                f"the limit is {MAX_BYTES // 2**30} GiB, or {MAX_BYTES // each} boards"
            )


def _copy_rows(source: np.ndarray, target: np.ndarray, where: Any) -> None:
    if source.shape[1:] == target.shape[1:]:
        target[where] = source
    else:
        target[where] = 0
        target[where, : source.shape[1]] = source
