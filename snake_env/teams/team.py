"""The players in some seats, on every board of a batch, as one flat batch of rows."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from snake_env.engine import loop, user_faults
from snake_env.engine.actions import store_actions
from snake_env.engine.batch import Batch, Results
from snake_env.engine.game import Outcome
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.teams import rows
from snake_env.teams.jobs import Job, new_job, pass_job, run_jobs
from snake_env.teams.rows import Roster, Rows, Wanted
from snake_env.views.lazy import read_only


def team_of(batch: Batch, seats: Sequence[int], with_dead: bool = False) -> "Team":
    """The players in these seats; `with_dead`, also those who left on the last step."""
    if not isinstance(batch.game, MultiplayerGame):
        return LonePlayer(batch)
    return FixedTeam(batch, seats) if batch.game.player else ChangingTeam(batch, seats, with_dead)


def everyone_in(batch: Batch) -> "SeatedTeam":
    """All the players of a game for several, with those who left on the last step."""
    return cast(SeatedTeam, team_of(batch, range(batch.game.seats), with_dead=True))


class PreparedMoves(NamedTuple):
    """Two calls with little Python in them, for each step of one board. Use them on one thread."""

    #: Lists the players, and returns how many rows have a move to make: all of them, or none.
    count_moves: Callable[[], int]
    #: Steers them with what the array of actions then holds, which it does not check.
    steer: Callable[[], object]


class Team(ABC):
    """The players in some seats of a batch. Its arrays have a row for each that was last listed."""

    batch: Batch
    seats: list[int]
    slots: int
    roster: Roster

    def __len__(self) -> int:
        return len(self.roster.boards)

    def ended(self) -> np.ndarray:
        return self.batch.ended()[self.roster.boards]

    def zero_actions(self) -> np.ndarray:
        """A new array with action 0 for each row."""
        return self.batch.zero_actions(len(self.roster.boards))

    def list_players(self) -> Roster:
        """List the players as they are now."""
        return self.roster

    @abstractmethod
    def observe(self) -> np.ndarray:
        """List the players as they are now, and give what each sees."""

    def roster_of(self, observations: ArrayLike) -> Roster:
        """The players as they are now. They are listed again unless it made these observations."""
        return self.roster

    @abstractmethod
    def views(self) -> list[Any]:
        """List the players as they are now, and give each its own `board`."""

    @abstractmethod
    def steer(self, actions: np.ndarray) -> None:
        """Check all the actions, and make them the players' next moves."""

    @abstractmethod
    def outcome(self) -> Outcome:
        """The players' rewards, endings and info from the last step."""

    @abstractmethod
    def action_masks(self) -> np.ndarray: ...


class LonePlayer(Team):
    """The player of a game for one. `Batch.step_steered` makes its move."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.seats, self.slots = batch, [0], 1
        self.roster = Roster(np.arange(batch.count), *np.zeros((3, batch.count), np.int64))

    def observe(self) -> np.ndarray:
        return self.batch.observe()[0]

    def views(self) -> list[Any]:
        return list(map(self.batch.view, range(self.batch.count)))

    def steer(self, actions: np.ndarray) -> None:
        self.batch.take_actions(actions)

    def outcome(self) -> Outcome:
        return self.batch.steered_outcome

    def action_masks(self) -> np.ndarray:
        return self.batch.action_masks()


class SeatedTeam(Team):
    """A team in a game for several. Its methods put jobs together, for the batch to run."""

    _rows: Rows

    def __init__(self, batch: Batch, seats: Sequence[int]) -> None:
        self.batch = self._stepped = batch
        self.game, self.seats = cast(MultiplayerGame, batch.game), list(seats)
        self._has_observed = False

    def _listing(self, before: list[Job]) -> list[Job]:
        """Size the roster for the players after the jobs `before`. Returns the jobs left to run."""
        return before

    def _job(
        self, make: Callable[[MultiplayerGame], Callable], arrays: np.ndarray | Outcome
    ) -> Job:
        """The kernel `make(game)` of `rows.py`, over this team's rows of `arrays`."""
        return new_job(self.batch, make, self._rows, self.batch.episodes, arrays)

    def _outcome_jobs(self, outcome: Outcome) -> list[Job]:
        jobs = [self._job(rows.reporting, outcome)]
        if self.game.own_reward:
            jobs.append(self._job(rows.rewarding, outcome))
        return jobs

    def result_jobs(self, observations: np.ndarray, outcome: Outcome) -> list[Job]:
        return [*self._outcome_jobs(outcome), self._job(rows.observing, observations)]

    def step_jobs(self, actions: np.ndarray, command: int) -> list[Job]:
        """The jobs of a step. `actions` must hold checked actions by the time that they run."""
        return [self._job(rows.steering, actions), pass_job(self._stepped, command)]

    def run(self, jobs: list[Job], outcome: Outcome | None = None, is_light: bool = False) -> None:
        """Run the jobs. `outcome` is the one that they fill, for explaining a user's error."""
        try:
            run_jobs(self.batch, jobs, is_light)
        except Exception as error:
            raise user_faults.explained(self.game, error, self._views(), outcome) from None

    def _results_after(self, before: list[Job]) -> Results:
        jobs = self._listing(before)
        count = len(self.roster.boards)
        observations, outcome = self.batch.new_observations(count), self.game.new_outcome(count)
        self.run(jobs + self.result_jobs(observations, outcome), outcome)
        return self._observed(observations), outcome

    def _observed(self, observations: np.ndarray) -> np.ndarray:
        if not self._has_observed:
            self._has_observed = True
            user_faults.check_in_space(self.game, observations)
        return observations

    def results(self) -> Results:
        """`observe` and `outcome` at once."""
        with self.batch.lock:
            self.batch.require_started()
            return self._results_after([])

    def step(self, actions: np.ndarray, reset_ended: bool = False) -> Results:
        """`steer`, `Batch.step_steered` and `results`, with all their work shared among threads."""
        batch, command = self._stepped, loop.STEP_OR_RESET if reset_ended else loop.STEP
        with batch.lock:
            batch.require_started()
            checked = self.checked(actions)
            batch.steer_opponents()
            batch.hand_out(None)
            return self._results_after(self.step_jobs(checked, command))

    def observe(self) -> np.ndarray:
        with self.batch.lock:
            self.batch.require_started()
            jobs = self._listing([])
            observations = self.batch.new_observations(len(self))
            self.run([*jobs, self._job(rows.observing, observations)])
            return self._observed(observations)

    def views(self) -> list[Any]:
        self.list_players()
        return self._views()

    def _views(self) -> list[Any]:
        return list(map(self.batch.view, self.roster.boards.tolist(), self.roster.slots.tolist()))

    def checked(self, actions: np.ndarray) -> np.ndarray:
        """Check the actions, and return a copy in the type that kernels take."""
        checked = self.zero_actions()
        store_actions(actions, checked, self.batch.choices, self.ended, "row")
        return checked

    def steer(self, actions: np.ndarray) -> None:
        with self.batch.lock:
            self.run([self._job(rows.steering, self.checked(actions))], is_light=True)

    def outcome(self) -> Outcome:
        with self.batch.lock:
            outcome = self.game.new_outcome(len(self))
            self.run(self._outcome_jobs(outcome), outcome, is_light=True)
        return outcome

    def action_masks(self) -> np.ndarray:
        with self.batch.lock:
            masks = self.batch.new_masks(len(self))
            self.run([self._job(rows.masking, masks)])
        return masks

    @abstractmethod
    def prepare_moves(self, actions: np.ndarray) -> PreparedMoves:
        """For a team of one seat on one board. `actions` has a row for each of its `slots`."""

    def _on_one_board(self, job: Job) -> Callable[[], object]:
        return functools.partial(job, self.batch.scratches[0], 0, 1)

    def _ending(self) -> tuple[memoryview, memoryview]:
        """Each episode's `cause` and `truncated`, several times quicker to read than arrays."""
        return self.batch.episodes["cause"].data, self.batch.episodes["truncated"].data

    def names(self) -> list[str]:
        return list(map(self.game.name_of, self.roster.seats.tolist(), self.roster.ids.tolist()))


class FixedTeam(SeatedTeam):
    """One player a seat, for the whole game. The rows go seat by seat."""

    def __init__(self, batch: Batch, seats: Sequence[int]) -> None:
        super().__init__(batch, seats)
        #: The batch as the first seat sees it, for a planner to read.
        self.batch = batch.seen_as(self.game.with_params(player=seats[0]))
        self.slots, each = max(seats) + 1, np.arange(batch.count)
        boards, by_row = np.tile(each, len(seats)), read_only(np.repeat(seats, batch.count))
        self.roster = Roster(read_only(boards), by_row, by_row, by_row)
        spans = np.column_stack([each, np.full(batch.count, len(boards))])
        self._rows = Rows(spans, batch.count, by_row)

    def prepare_moves(self, actions: np.ndarray) -> PreparedMoves:
        outcome, is_on_field = self.game.new_outcome(1), self._views()[0].is_on_field
        report = self._on_one_board(self._job(rows.reporting, outcome))
        is_out, (cause, is_cut) = outcome.terminated.data, self._ending()

        def count() -> int:
            report()
            return not (is_out[0] or cause[0] or is_cut[0]) and is_on_field()

        return PreparedMoves(count, self._on_one_board(self._job(rows.steering, actions)))

    def observe_again(self, observations: np.ndarray, boards: np.ndarray) -> None:
        """Write into `observations` only the rows of the boards that are marked."""
        chosen = self._rows._replace(spans=self._rows.spans * boards[:, None])
        job = new_job(self.batch, rows.observing, chosen, self.batch.episodes, observations)
        self.run([job], is_light=True)


class ChangingTeam(SeatedTeam):
    """Players that come and go. The rows go board by board."""

    def __init__(self, batch: Batch, seats: Sequence[int], with_dead: bool) -> None:
        super().__init__(batch, seats)
        self.slots, chosen = self.game.most_players, np.isin(np.arange(self.game.seats), seats)
        is_all = with_dead and bool(chosen.all()) and not self.game.params.solo
        self._wanted = Wanted(chosen, with_dead, is_all)
        self._take_rows(np.zeros((batch.count, 2), np.int64), 0)
        self._latest: object = ()

    def _take_rows(self, spans: np.ndarray, count: int) -> np.ndarray:
        """Make a read-only roster of `count` rows. Returns its columns, for a kernel to fill in."""
        columns = np.zeros((4, count), np.int64)  # valid indices, even if a step is interrupted
        fixed = read_only(columns[:])
        self.roster = roster = Roster(fixed[0], fixed[1], fixed[2], fixed[3])
        self._rows = Rows(spans, 1, roster.slots)
        return columns

    def _listing(self, before: list[Job]) -> list[Job]:
        batch, spans = self.batch, np.empty((self.batch.count, 2), np.int64)
        if before:
            self.run(before)
        columns = self._take_rows(spans, batch.run(rows.counting, self._wanted, spans))
        return [new_job(batch, rows.listing, self._wanted, spans, columns)]

    def list_players(self) -> Roster:
        with self.batch.lock:
            self.batch.require_started()
            self.run(self._listing([]), is_light=True)
            return self.roster

    def prepare_moves(self, actions: np.ndarray) -> PreparedMoves:
        batch, spans = self.batch, np.zeros((1, 2), np.int64)
        columns = self._take_rows(spans, self.slots)
        every_row, own_rows, (cause, is_cut) = self.roster, self._rows, self._ending()
        list_rows = self._on_one_board(new_job(batch, rows.listing, self._wanted, spans, columns))

        def count() -> int:
            listed = batch.run(rows.counting, self._wanted, spans)
            list_rows()
            if self._rows is not own_rows or listed != len(self):
                self._rows = own_rows
                self.roster = Roster._make(column[:listed] for column in every_row)
            return 0 if cause[0] or is_cut[0] else listed

        steer = self._on_one_board(self._job(rows.steering, actions))
        self.list_players()
        return PreparedMoves(count, steer)

    def _observed(self, observations: np.ndarray) -> np.ndarray:
        self._latest = observations
        return super()._observed(observations)

    def roster_of(self, observations: ArrayLike) -> Roster:
        return self.roster if observations is self._latest else self.list_players()
