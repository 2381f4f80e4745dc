"""A game from a log, with what agents would have played in it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from snake_agents.play.rollout import one_a_seat
from snake_agents.profiles.registry import profile_of
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentLike
from snake_agents.viewer.deaths import Death
from snake_agents.viewer.history import Moment
from snake_agents.viewer.live_game import LiveGame
from snake_agents.viewer.marks import ALARM
from snake_agents.viewer.seating import seat_sides
from snake_agents.viewer.shot import DIM, Shot
from snake_env.engine.scene import Words
from snake_env.support.checks import BadValue

_MOST_NOTES = 4


class LoggedGame(LiveGame):
    """Follows a log until the keyboard takes over, and asks the agents on each turn."""

    def __init__(
        self,
        path: Path,
        env_id: str,
        agents: Sequence[AgentLike] = (),
        seed: int = 0,
        move_timeout: float | None = None,
        *,
        report: Callable[[str], None] | None = None,
    ) -> None:
        """`agents` has one for each seat, one for all of them, or none."""
        profile = profile_of(env_id)
        if profile.read_log is None:
            raise BadValue(f"{env_id} has no logs to replay; see --episode")
        self._path, self._log, self._has_agents = path, profile.read_log(path), bool(agents)
        seats = len(self._log.names)
        if len(agents) not in (0, 1, seats):
            raise BadValue(f"{path} has {seats} players; give one agent for all, or one for each")
        sources = [parse_agent(agent, env_id, move_timeout) for agent in agents or ["random"]]
        sides = one_a_seat([sources[seat % len(sources)] for seat in range(seats)])
        replay, self._agents = seat_sides(sides, seed, self._log.options)
        super().__init__(replay, self._log.names, report=report)

    def _begin(self) -> None:
        self._log.turns[0].lay_out(self.batch)
        self.first_step = int(self.batch.episodes["steps"][0])
        #: The last step that is as in the log.
        self._last = self.first_step + len(self._log.turns) - 1
        self._has_left = False
        #: By step and seat, what the agent would have played.
        self._advice: dict[int, dict[int, str]] = {}

    def _new_moment(self, deaths: list[Death]) -> Moment:
        moment = super()._new_moment(deaths)
        moment.has_ended |= not self._has_left and moment.step == self._last
        return moment

    def _next_moment(self) -> Moment:
        latest = self.history.latest
        if self.by_hand:
            self._has_left, self._last = True, min(self._last, latest.step)
        if self._has_left:
            return super()._next_moment()
        turn = latest.step - self.first_step
        now, then = self._log.turns[turn : turn + 2]
        view, overlay = self.batch.view(0), self._profile.overlay
        sites = {seat: overlay.heads(view, seat) for seat in now.moves.keys() - then.moves.keys()}
        then.lay_out(self.batch)
        moment = self._new_moment(latest.deaths)
        for seat, site in sorted(sites.items()):
            moment.note(Death(seat, moment.step, "out", site))
        return moment

    def _think(self) -> None:
        super()._think()
        moment = self.history.latest
        if self._has_agents and not (self._has_left or self.by_hand or moment.has_ended):
            seats = self._log.turns[moment.step - self.first_step].moves
            self._advice[moment.step] = {
                seat: self._log.move_of(self.batch, seat)
                for seat in seats
                if not self._replay.controllers[seat].failures
            }

    def _comparison(self, step: int, seat: int) -> tuple[str, bool] | None:
        """The logged move beside the agent's, in words, and whether they are known to differ."""
        if step > self._last or (advised := self._advice.get(step, {}).get(seat)) is None:
            return None
        played = self._log.turns[step - self.first_step].moves[seat]
        did = f"played {played}" if played else "went out"
        would = "agrees" if advised == played else f"would play {advised}"
        differ = played not in (advised, None)
        return f"{self._names[seat]} {did}; {self._agents[seat]} {would}", differ

    def plain_shot(self) -> Shot:
        shot, step = super().plain_shot(), self.steps
        seats = sorted(self.seats, key=lambda seat: seat != self.selected)
        compared = [*filter(None, (self._comparison(step, seat) for seat in seats))][:_MOST_NOTES]
        notes = [Words(text, ALARM if differ else DIM) for text, differ in compared]
        when = f"{self._path.name}, turn {step}"
        if step > self._last:
            when += ", played on"
        return shot._replace(when=when, notes=notes)

    def differences(self) -> Iterator[str]:
        """Play to the end. A line for each move that differs or was a last one, then the totals."""
        same, known = [0] * len(self._names), [0] * len(self._names)
        while not self.is_over:
            for seat, played in self._log.turns[self.steps - self.first_step].moves.items():
                if compared := self._comparison(self.steps, seat):
                    if played:
                        known[seat] += 1
                        same[seat] += not compared[1]
                    if compared[1] or not played:
                        yield f"turn {self.steps}: {compared[0]}"
            self.step()
        for seat, name in enumerate(self._names):
            yield f"{self._agents[seat]} agrees with {name} on {same[seat]} of {known[seat]} moves"
