"""A batch of boards of one game: the one object behind every adapter."""

import functools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from snake_env.engine import loop, memory, rng, snapshots, user_faults
from snake_env.engine.actions import store_actions
from snake_env.engine.game import Game, Outcome
from snake_env.engine.loop import KernelArguments
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.opponents import make_opponents, seed_opponents
from snake_env.engine.packed_boards import Packer
from snake_env.engine.snapshots import State
from snake_env.engine.transition import Transition
from snake_env.support import checks
from snake_env.support.checks import BadType, BadValue
from snake_env.support.threads import Lock, Pace, run_split, usable_cores
from snake_env.views.view import View

MAX_BOARDS = 2**20
_NO_LIMIT = 2**63 - 1
# Waking a thread takes as long as stepping about a thousand small boards. The work of a step is
# counted in bytes of observation, plus the game's share for its rules.
_WORK_FOR_A_THREAD = 1_000_000
#: The cached properties that a copy of a batch makes anew.
_REBUILT = (
    "run_pass",
    "scratches",
    "steered_outcome",
    "no_observations",
    "most_threads",
    "packer",
    "paces",
)

Observations = TypeVar("Observations")
Results = tuple[np.ndarray, Outcome]


class Batch:
    """The boards of one game, with their episodes, their opponents and the threads that step them.

    A pass is one run of the compiled loop over the boards, which steps, resets or only observes.

    `kernel_args` holds the pass's arguments, and is for the engine and the adapters. Other code
    reads `boards`, `episodes` and `reset_counts`. Those arrays are live: hold `lock` while a kernel
    reads them, or while you write to them.
    """

    def __init__(
        self,
        game: Game,
        count: int,
        max_episode_steps: int | None = None,
        threads: int | None = None,
        players: int = 1,
    ) -> None:
        """`count` is the number of boards, and `players` the most observations made for one."""
        self.count = count = checks.whole("the number of envs", count, 1, MAX_BOARDS)
        self._take_game(game)
        #: After `set_options`, for as long as some boards play by earlier rules.
        self.transition: Transition | None = None
        memory.check_memory(game, game.new_boards(game.params, 1), count, players)
        self._has_given_threads = threads is not None
        if threads is None:
            work = count * (game.step_work + self.observation_bytes)
            worthwhile = work // _WORK_FOR_A_THREAD
            threads = min(usable_cores(), worthwhile) if worthwhile > 1 else 1
        self.threads = min(checks.whole("threads", threads, 1, 1024), count)
        step_limit = _NO_LIMIT
        if max_episode_steps not in (None, -1):  # -1 is Gymnasium's word for no limit
            step_limit = checks.whole("max_episode_steps", max_episode_steps, 1, _NO_LIMIT)
        self.kernel_args = KernelArguments(
            params=game.params,
            boards=game.new_boards(game.params, count),
            episodes=np.zeros(count, loop.EPISODE),
            reset_counts=np.zeros(count, np.int64),
            actions=self.zero_actions(count),
            chosen=np.ones(count, np.bool_),
            step_limit=step_limit,
        )
        #: Held round every kernel: one that read a board while it changed could run for ever.
        self.lock = Lock()
        if game.own_observation or game.own_reward:
            _ = self.run_pass  # so that a user's function that does not compile fails now
        agents = make_opponents(game.outside_opponents(), self)
        self.opponents = [*agents, *game.plug_ins(self.started_boards)]

    def _take_game(self, game: Game) -> None:
        self.game, space = game, game.observation_space
        self.observation_layout = (self.count, *(space.shape or ())), space.dtype
        self.observation_bytes = memory.observation_bytes(game)
        self.is_discrete = isinstance(game.action_space, spaces.Discrete)
        #: How many actions there are; 0 if they are continuous.
        self.choices = int(game.action_space.n) if self.is_discrete else 0
        #: The observations last handed out, which planners recognise at once; see `hand_out`.
        self.latest: object = None
        self._views: dict[tuple[int, int | None], View] = {}

    @property
    def boards(self) -> Any:
        """The game's named tuple of arrays, a row for each board. A larger level replaces it."""
        return self.kernel_args.boards

    @property
    def episodes(self) -> np.ndarray:
        """A record for each board: `steps`, `total_reward`, `cause`, `truncated` and `rng`."""
        return self.kernel_args.episodes

    @property
    def reset_counts(self) -> np.ndarray:
        """How often each board has been reset or restored. A change means another episode."""
        return self.kernel_args.reset_counts

    def position_arrays(self) -> tuple[np.ndarray, ...]:
        """The live arrays that another batch must copy in order to show the same positions."""
        return self.episodes, self.reset_counts, *self.boards

    def keep_position_in(self, arrays: Sequence[np.ndarray]) -> None:
        """Put these, which have the same layouts, in the place of the `position_arrays`."""
        episodes, counts, *rest = arrays
        args, boards = self.kernel_args, self.boards._make(rest)
        self._adopt(args._replace(episodes=episodes, reset_counts=counts, boards=boards))

    def standings(self) -> np.ndarray:
        """In a game for several: what a duel is judged by, by board and seat."""
        with self.lock:
            return cast(MultiplayerGame, self.game).standings(self.started_boards())

    def zero_actions(self, rows: int) -> np.ndarray:
        """A new array of action 0 for this many players, in the type that kernels take."""
        shape = (rows, *self.game.action_space.shape)
        return np.zeros(shape, np.int64 if self.is_discrete else np.float64)

    def hand_out(self, observations: Observations) -> Observations:
        """Keep these as the `latest` observations, and return them. None marks those stale."""
        self.latest = observations
        return observations

    def seen_as(self, game: Game) -> "Batch":
        """The same boards, for a player who sits, sees or acts as in `game`."""
        view = Batch.__new__(Batch)
        vars(view).update(self.__getstate__(), opponents=[], transition=None)
        view._take_game(game)
        actions = view.zero_actions(self.count)
        view.kernel_args = self.kernel_args._replace(params=game.params, actions=actions)
        return view

    def part(self, span: slice) -> "Batch":
        """Some of the boards, for one thread to step without opponents. Hold `lock` meanwhile."""
        part = self.seen_as(self.game)
        part.kernel_args = loop.for_boards(self.kernel_args, span)
        part.count, part.threads, part.lock = len(part.episodes), 1, Lock()
        part.run_pass = self.run_pass
        part._take_game(self.game)
        return part

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in _REBUILT}

    @functools.cached_property
    def scratches(self) -> list[np.ndarray]:
        return [self.game.new_scratch(self.kernel_args.boards) for _ in range(self.threads)]

    @functools.cached_property
    def paces(self) -> defaultdict[tuple, Pace]:
        """By kind of work, what has been learnt of how to share it among the threads."""
        return defaultdict(Pace)

    @functools.cached_property
    def run_pass(self) -> Callable:
        latest = self._pass_of(self.game)
        if self.transition:
            return functools.partial(self.transition.run_pass, latest, self._pass_of)
        return latest

    def _pass_of(self, game: Game) -> Callable:
        if kernel := game.kernels.get(loop.pass_over_boards.__name__):
            return kernel
        results = (self.no_observations, game.new_outcome(0))
        example = (self.kernel_args, loop.STEP, *results, self.scratches[0], 0, 0)
        with user_faults.compiling(game):
            return game.kernels.of(loop.pass_over_boards, game, *example)

    def set_options(self, **options: object) -> None:
        """Change the game's options, from each board's next episode on."""
        with self.lock:
            old, game = self.game, self.game.changed(options)
            rules = old.differences(game, options.keys() & old.rule_options)
            if self.opponents and (shared := rules - {"rewards"}):
                raise BadValue(f"{shared.pop()} cannot be set: the opponents would not know of it")
            args = memory.widened(game, self.kernel_args, game.room_needed(self.boards))
            if game.own_reward:
                self._pass_of(game)  # so that one that does not compile changes nothing
            if rules and self.started:
                self.transition = self.transition or Transition(self.count)
                self.transition.keep(old)
            self._adopt(args)
            self.game = game
            vars(self).pop("_identity", None)
            self._follow_transition(has_changed=True)

    def _follow_transition(self, has_changed: bool = False) -> None:
        """Give each view the rules of its board, and leave a transition that is over."""
        if self.transition and self.transition.is_over:
            self.transition, has_changed = None, True
        if has_changed:  # by the new tuple, a single env knows to look at the batch again
            self.kernel_args = self.kernel_args._replace(params=self.game.params)
            vars(self).pop("run_pass", None)
        for (index, player), view in self._views.items():
            view._game, view._params = self._game_of(index), self._params_of(index, player)

    def spans_by_game(self) -> list[tuple[Game, int, int]]:
        """The boards in runs that play by the same rules: each run's game, start and stop."""
        if self.transition is None:
            return [(self.game, 0, self.count)]
        spans = self.transition.spans(0, self.count)
        return [(game or self.game, start, stop) for game, start, stop in spans]

    def _game_of(self, index: int) -> Game:
        return (self.transition and self.transition.game_of(index)) or self.game

    def _params_of(self, index: int, player: int | None) -> Any:
        params = self._game_of(index).params
        return params if player is None else params._replace(player=player)

    @functools.cached_property
    def no_observations(self) -> np.ndarray:
        """An array with no rows, which tells a pass to make no observations."""
        return self.new_observations(0)

    def new_observations(self, count: int) -> np.ndarray:
        (_, *shape), dtype = self.observation_layout
        return np.empty((count, *shape), dtype)

    def new_results(self) -> Results:
        return np.empty(*self.observation_layout), self.new_outcome()

    def new_outcome(self) -> Outcome:
        return self.game.new_outcome(self.count)

    def _run(self, command: int, results: Results, args: KernelArguments | None = None) -> Results:
        with self.lock:
            arguments = (args or self.kernel_args, command, *results)
            pace = self.paces[command, len(results[0])] if self.threads > 1 else None
            try:
                run_split(self.run_pass, arguments, self.scratches, self.count, 0, pace)
            except Exception as error:
                raise self.explained(error, results[1]) from None
            self.hand_out(results[0])
            if self.transition:
                self._follow_transition()
        return results

    def explained(self, error: Exception, outcome: Outcome) -> Exception:
        """An error from a pass, with the user's function and line that caused it."""
        return user_faults.explained(self.game, error, map(self.view, range(self.count)), outcome)

    @property
    def started(self) -> bool:
        return bool(self.kernel_args.reset_counts[0])  # the first reset is of all boards

    def require_started(self) -> None:
        if not self.started:
            raise ResetNeeded("call reset() first")

    def started_boards(self) -> Any:
        self.require_started()
        return self.kernel_args.boards

    def reset(
        self,
        seeds: Sequence[int | None] | None = None,
        options: Mapping[str, object] | None = None,
        chosen: np.ndarray | None = None,
    ) -> Results:
        """Reset the chosen boards (by default all), and observe every board."""
        if options is not None and not isinstance(options, Mapping):
            raise BadType(f"reset options must be a dict, not {options!r}")
        if chosen is not None and chosen.all():
            chosen = None
        given = {
            i: seed
            for i, seed in enumerate(seeds or ())
            if seed is not None and (chosen is None or chosen[i])
        }
        generators = rng.states_from(given.values())
        params = self.game.params_for_reset(options or {})
        fields = self.game.state_for_reset(options or {}, self.count)
        with self.lock:
            is_first = not self.started
            # The other boards are observed now: a kernel must never read one that has been zeroed.
            results = self.new_results() if chosen is None else self.observe()
            if params is not self.game.params:
                self._adopt(
                    memory.widened(self.game, self.kernel_args, self.game.new_boards(params, 1))
                )
            if is_first and len(given) < self.count:  # not sooner, or all copies would play alike
                self._seed(
                    range(self.count), np.random.default_rng().integers(2**63, size=self.count)
                )
            if given:
                for array in self.kernel_args.boards:
                    array[list(given)] = 0  # so that equal seeds give equal states
                self._seed(list(given), generators)
            for name, values in fields.items():
                np.copyto(self.boards.state[name], values, where=True if chosen is None else chosen)
            args = self.kernel_args._replace(params=params)
            if chosen is not None:
                args = args._replace(chosen=checks.array("the mask", chosen, np.bool_))
            self._run(loop.RESET_CHOSEN, results, args)
        if is_first:
            user_faults.check_in_space(self.game, results[0])
        return results

    def _seed(self, boards: Sequence[int] | np.ndarray, generators: np.ndarray | None) -> None:
        """Give the boards these generators, if any, and seed the opponents from the boards'."""
        if generators is not None:
            self.kernel_args.episodes["rng"][boards] = generators
        if self.opponents:
            seed_opponents(self.opponents, self.episodes, np.asarray(boards).tolist())

    def _adopt(self, args: KernelArguments) -> None:
        """Switch to these arrays, which may have been widened for a larger board."""
        if args is not self.kernel_args:
            self.kernel_args = args
            vars(self).pop("scratches", None)
            vars(self).pop("packer", None)
            for view in self._views.values():
                view._detach()

    def reset_ended(self, observations: np.ndarray, ended: np.ndarray, outcome: Outcome) -> Outcome:
        """Reset the ended boards, and observe them into `observations`. Fills in their outcome."""
        with self.lock:
            self._run(
                loop.RESET_CHOSEN, (observations, outcome), self.kernel_args._replace(chosen=ended)
            )
        return outcome

    def step(
        self,
        actions: ArrayLike,
        outcome: Outcome,
        reset_ended: bool = False,
        observations: np.ndarray | None = None,
    ) -> np.ndarray:
        """Step every live board, into `outcome`. An ended one stays as it is, or is reset.

        It returns what the boards then show, in `observations` if that is given.
        """
        if observations is None:
            observations = np.empty(*self.observation_layout)
        with self.lock:
            self.require_started()
            self.take_actions(np.asarray(actions))
            self.steer_opponents()
            self._run(loop.STEP_OR_RESET if reset_ended else loop.STEP, (observations, outcome))
        return observations

    def step_steered(self, reset_ended: bool = False, ask_opponents: bool = True) -> None:
        """Step with the moves that have been set, and make no observation."""
        with self.lock:
            if ask_opponents:
                self.steer_opponents()
            command = loop.STEP_OR_RESET if reset_ended else loop.STEP
            self._run(command, (self.no_observations, self.steered_outcome))
            self.hand_out(None)

    @functools.cached_property
    def steered_outcome(self) -> Outcome:
        """The outcome of the last `step_steered`, for seat 0."""
        return self.new_outcome()

    def steer_opponents(self) -> None:
        for opponent in self.opponents:
            opponent.steer()

    def take_actions(self, actions: np.ndarray) -> None:
        """Check the actions, and keep them for the next step."""
        store_actions(actions, self.kernel_args.actions, self.choices, self.ended, "env")

    def ended(self) -> np.ndarray:
        """For each board, whether its episode is over."""
        return (self.kernel_args.episodes["cause"] != 0) | self.kernel_args.episodes["truncated"]

    def observe(self) -> Results:
        self.require_started()
        return self._run(loop.OBSERVE, self.new_results())

    def observe_one(self, index: int) -> np.ndarray:
        """What one board shows, at no cost for the others."""
        observations, outcome = self.new_observations(1), self.game.new_outcome(1)
        with self.lock:
            game, args = self._game_of(index), self.kernel_args
            args = loop.for_boards(args._replace(params=game.params), slice(index, index + 1))
            run_pass = self._pass_of(game)
            try:
                run_pass(args, loop.OBSERVE, observations, outcome, self.scratches[0], 0, 1)
            except Exception as error:
                raise user_faults.explained(self.game, error, [self.view(index)], None) from None
        return observations[0]

    def observe_some(self, boards: np.ndarray) -> np.ndarray:
        """What these boards show. Their indices are int64, and have been checked."""
        observations = self.new_observations(len(boards))
        try:
            self.run(loop.observe_listed, boards, observations, self.scratches[0])
        except Exception as error:
            views = map(self.view, boards.tolist())
            raise user_faults.explained(self.game, error, views, None) from None
        return observations

    def new_masks(self, count: int) -> np.ndarray:
        self.require_started()
        if not self.is_discrete:
            raise BadType("only discrete actions have masks")
        return np.empty((count, self.choices), np.bool_)

    def action_masks(self) -> np.ndarray:
        masks = self.new_masks(self.count)
        self.run(loop.mask_actions, masks)
        for game, boards in self.transition.groups() if self.transition else ():
            self.run(loop.mask_actions, earlier := self.new_masks(self.count), game=game)
            masks[boards] = earlier[boards]
        return masks

    def run(self, make: Callable[[Any], Callable], *more: object, game: Game | None = None) -> Any:
        """Call the kernel `make(game)` with the params, the boards, and `more`."""
        game = game or self.game
        with self.lock:
            arguments = (game.params, self.kernel_args.boards, *more)
            return game.kernels.of(make, game, *arguments)(*arguments)

    def close(self) -> None:
        for opponent in self.opponents:
            opponent.close()

    def view(self, index: int, player: int | None = None) -> Any:
        """The game's view of a board: for this batch's player, or another."""
        if (view := self._views.get((index, player))) is None:
            game, params = self._game_of(index), self._params_of(index, player)
            view = game.view_type(self.started_boards, index, params, game.causes)
            view._is_asked, view._game = player is not None, game
            self._views[index, player] = view
        return view

    @functools.cached_property
    def _identity(self) -> str:
        return snapshots.identity_of(self.game, self.kernel_args)

    @functools.cached_property
    def most_threads(self) -> int:
        """The threads for work that is heavier than a step: as many as were asked for, or all."""
        return self.threads if self._has_given_threads else usable_cores()

    @functools.cached_property
    def packer(self) -> Packer:
        return Packer(self.episodes, self.boards)

    def get_state(self, index: int) -> State:
        with self.lock:
            self.require_started()
            return snapshots.state_of(self.packer.rows_of(range(self.count)[index]), self._identity)

    def set_states(
        self, indices: Sequence[int], states: Sequence[State], seeds: Sequence[int | None] | None
    ) -> None:
        """Put a state on each of these boards. With `seeds`, one for each, chance goes anew."""
        if len(indices) < self.count:
            self.require_started()
        generators = None if seeds is None else rng.states_from(seeds)
        distinct, slots = snapshots.distinct_of(states)
        boards = [range(self.count)[index] for _, index in zip(states, indices, strict=True)]
        with self.lock:
            identity = self._identity
            args, records = snapshots.records_of(self.game, self.kernel_args, identity, distinct)
            self._adopt(args)
            self.load(records, slots, np.array(boards, np.int64), generators)

    def load(
        self,
        records: np.ndarray,
        slots: np.ndarray,
        boards: np.ndarray,
        generators: np.ndarray | None,
    ) -> None:
        """Put packed boards on these boards, with these generators or their own. Hold the lock."""
        self.packer.load(records, slots, boards)
        self.reset_counts[boards] += 1
        if self.transition:
            self.transition.join(boards)
            self._follow_transition()
        self._seed(boards, generators)
        self.hand_out(None)
