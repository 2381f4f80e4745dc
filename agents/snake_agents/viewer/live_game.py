"""An episode that is being played or watched: its agents, its past, and who has the keyboard."""

from collections.abc import Callable, Sequence

import numpy as np

from snake_agents.core import thoughts
from snake_agents.core.agent import Agent
from snake_agents.core.overlay import Position
from snake_agents.core.thoughts import Bars
from snake_agents.play.controller import Place
from snake_agents.play.failures import Failure
from snake_agents.play.replay import Replay
from snake_agents.profiles.registry import profile_of
from snake_agents.viewer.deaths import Death, DeathWatch
from snake_agents.viewer.history import History, Moment
from snake_agents.viewer.marks import draw_death, draw_rings, draw_thoughts, empty_like, lay_over
from snake_agents.viewer.shot import DIM, Shot
from snake_env.engine.batch import Batch
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.scene import Scene, Words
from snake_env.views.view import View

NOT_KEPT = "Its thoughts on this step were not kept."
_SECONDS_OF_A_CROSS = 2


class LiveGame:
    """An episode on show. Agents choose right after a step, so a picture shows their next move."""

    #: The step at which the game began. A log may begin later.
    first_step = 0

    def __init__(
        self,
        replay: Replay,
        names: Sequence[str],
        episode: int = 0,
        *,
        with_thoughts: bool = False,
        keyboard: int | None = None,
        report: Callable[[str], None] | None = None,
    ) -> None:
        """`keyboard` is the seat that a person starts in. `report` is told of agents' failures."""
        self._replay, self.game, self.batch = replay, replay.game, replay.batch
        self._names, self._profile, self._report = names, profile_of(self.game), report
        #: The seats that can be selected. The game itself steers any others.
        self.seats = sorted(replay.controllers)
        self.selected, self._by_hand = keyboard or 0, keyboard is not None
        self.with_thoughts = with_thoughts
        #: Whether the selected agent draws on every step, for one who may go back and look.
        self.keeps_thoughts = False
        #: The seats that draw on every step in any case.
        self.drawing_seats: Sequence[int] = ()
        self._deaths, game = DeathWatch(self.batch), self.game
        game = game.with_open_seats() if isinstance(game, MultiplayerGame) else game
        #: A board for looking at the past, which leaves the game and its agents as they are.
        self._screen = Batch(game, 1)
        self._on_screen: Moment | None = None
        self.reset(episode)

    def reset(self, episode: int) -> None:
        self._replay.reset(episode)
        self._begin()
        self.episode = episode
        self._failures: dict[int, Failure | None] = {}
        self._blank = empty_like(self.game.draw(self.batch.view(0)))
        self.forget_keys()
        self.history = History(self._new_moment([]))
        self._think()

    def _begin(self) -> None:
        """Called after each reset. A subclass can lay out another position here."""

    def close(self) -> None:
        self._replay.close()

    @property
    def steps(self) -> int:
        """The step of the moment that is shown. `is_over` and `view` are of that moment too."""
        return self.history.shown.step

    @property
    def is_over(self) -> bool:
        moment = self.history.shown
        if moment.has_ended or self.by_hand:
            return moment.has_ended
        failure = moment.failure_of(0) if self._deaths.has_learner else None
        return bool(failure and failure.step == moment.step) or moment.step >= self.game.step_limit

    @property
    def view(self) -> View:
        return self._view_of(self.history.shown)

    def _view_of(self, moment: Moment) -> View:
        if moment is not self._on_screen:
            self._screen.set_states([0], [moment.state], None)
            self._on_screen = moment
        return self._screen.view(0)

    @property
    def by_hand(self) -> bool:
        """Whether the keyboard has the selected seat."""
        return self._by_hand

    @by_hand.setter
    def by_hand(self, by_hand: bool) -> None:
        self._by_hand = by_hand
        self._think()

    def _is_by_hand(self, seat: int) -> bool:
        return self.by_hand and seat == self.selected

    def forget_keys(self) -> None:
        self.keys = self._profile.keys(self._place(self.selected).team.batch.game)

    def select_next(self) -> None:
        self.selected = self.seats[(self.seats.index(self.selected) + 1) % len(self.seats)]
        self.by_hand = False
        self.forget_keys()

    def _place(self, seat: int) -> Place:
        places = self._replay.controllers[seat].places
        return next(place for place in places if seat in place.team.seats)

    def _agent(self, seat: int) -> Agent | None:
        return self._place(seat).runner.agent

    def sliders(self) -> dict[str, np.ndarray]:
        agent = self._agent(self.selected)
        return agent.sliders() if agent and not self.by_hand else {}

    def player_label(self, seat: int) -> str:
        name = "you" if self._is_by_hand(seat) else self._names[seat]
        if self.game.seats > 1 and (failure := self.history.shown.failure_of(seat)):
            name += f" ({failure.cause})"
        return f"{seat + 1}: {name}" if self.game.seats > 1 else name

    def step(self) -> None:
        """Go one step on. In the past, agents' moves are replayed, and a key branches off."""
        history = self.history
        if self.is_over:
            return
        if self.by_hand:
            if (move := self.keys.move(self.view, self.selected)) is None:
                return
            if history.shown is not history.latest:
                self._go_back()
            self._steer_by_hand(move)
        elif history.shown is not history.latest:
            history.move(1)
            return
        if self.keeps_thoughts:
            self.keep_drawing(self.selected)
        for seat in self.drawing_seats:
            self.keep_drawing(seat)
        history.add(self._next_moment())
        self._think()

    def _next_moment(self) -> Moment:
        self.batch.step_steered(ask_opponents=False)
        moment = self._new_moment(self.history.latest.deaths)
        for seat, cause in self._deaths.causes().items():
            moment.note(Death(seat, moment.step, cause, self._crash_site(seat)))
        return moment

    def _new_moment(self, deaths: list[Death]) -> Moment:
        self._unasked = list(self._replay.rollout.movers)
        step, has_ended = self.batch.episodes["steps"][0], self.batch.ended()[0]
        return Moment(int(step), self.batch.get_state(0), deaths, bool(has_ended))

    def _go_back(self) -> None:
        """Play on from the shown moment. Agents start afresh, as what they remember is undone."""
        self.history.forget_the_future()
        self.batch.set_states([0], [self.history.latest.state], None)
        self._unasked = list(self._replay.rollout.movers)
        self._think()

    def _think(self) -> None:
        """Ask each agent that has not yet chosen its move, but one that the keyboard replaces."""
        moment, resting = self.history.latest, None
        if moment.has_ended:
            return
        if self.by_hand:
            controller = self._replay.controllers[self.selected]
            team = self._place(self.selected).team
            team.list_players()
            resting = controller if len(controller.places) == len(team) == 1 else None
        for asked in [mover for mover in self._unasked if mover is not resting]:
            self._unasked.remove(asked)
            with thoughts.collect() as shown:
                asked.steer()
            for seat in self.seats:
                if self._replay.controllers[seat] is asked:
                    moment.thoughts[seat] = list(shown)
                    moment.drawings.pop(seat, None)
                    self._note_failure(seat, moment)

    def _note_failure(self, seat: int, moment: Moment) -> None:
        failure = self._replay.controllers[seat].failures.get(0)
        is_new, self._failures[seat] = failure is not self._failures.get(seat), failure
        # A learner that has failed ends the episode, also when the keyboard hands back to it.
        if failure is not None and (is_new or (self._deaths.has_learner and not seat)):
            site = self._profile.overlay.heads(self.batch.view(0), seat)[:1]
            moment.note(Death(seat, moment.step, failure.cause, site, failure.message))
            if self._report and is_new:
                self._report(f"{self._names[seat]}: {failure}\n{failure.traceback}".rstrip())

    def keep_drawing(self, seat: int) -> None:
        """Store the agent's drawing in the latest moment; it cannot draw a past one."""
        moment = self.history.latest
        if self._is_by_hand(seat) or moment.has_ended or seat in moment.drawings:
            return
        drawing = empty_like(self._blank)
        moment.drawings[seat], agent = drawing, self._agent(seat)
        if agent and len(self._place(seat).team) and (bars := agent.draw_thoughts(drawing)):
            moment.thoughts.setdefault(seat, []).extend([bars] if isinstance(bars, Bars) else bars)

    def _steer_by_hand(self, move: str) -> None:
        """Make this move in the selected seat; of several players there, the oldest makes it."""
        place = self._place(self.selected)
        team, game = place.team, place.team.batch.game
        place.has_played = False  # an agent must not learn from a move that it did not make
        action = game.as_actions(np.array([game.action_names.index(move)]))
        actions = action if len(team) == 1 else np.array(place.actions)
        actions[np.flatnonzero(team.roster.seats == self.selected)[:1]] = action
        team.steer(actions)
        place.actions = actions

    def _crash_site(self, seat: int) -> list[Position]:
        before, after = self._view_of(self.history.latest), self.batch.view(0)
        move, moves = None, self.game.action_names
        if seat in self.seats and len((place := self._place(seat)).actions):
            moves, is_discrete = place.team.batch.game.action_names, place.team.batch.is_discrete
            move = int(place.actions[0]) if is_discrete else None
        return self._profile.overlay.crash_site(before, after, seat, move, moves)

    def shot(self) -> Shot:
        """The shown moment with all that is drawn over it. A page keeps those layers apart."""
        shot, seat = self.plain_shot(), self.selected
        if self.with_thoughts and not self.by_hand:
            self.keep_drawing(seat)
            bars, notes = self.draw_thoughts(shot.scene, seat)
            if self.lacks_drawing(seat):
                notes.append(Words(f"{NOT_KEPT} Backspace plays it again.", DIM))
            shot = shot._replace(bars=bars, notes=[*shot.notes, *notes])
        self.draw_ring(shot.scene, seat)
        self.draw_deaths(shot.scene)
        return shot

    def plain_shot(self) -> Shot:
        """The game's own scene, with the caption."""
        moment = self.history.shown
        event = moment.deaths[-1].words(self.game.seats > 1) if moment.deaths else ""
        names = list(map(self.player_label, range(self.game.seats)))
        when = f"episode {self.episode}, step {moment.step}"
        return Shot(self.game.draw(self.view), names, when, event)

    def draw_thoughts(self, scene: Scene, seat: int) -> tuple[list[Bars], list[Words]]:
        """Draw what the seat's agent thought, and return the bars and notes for the panel."""
        moment = self.history.shown
        shown = [] if moment.has_ended else moment.thoughts.get(seat, [])
        for_the_panel = draw_thoughts(scene, self._profile.overlay, shown)
        if seat in moment.drawings:
            lay_over(scene, moment.drawings[seat])
        return for_the_panel

    def lacks_drawing(self, seat: int) -> bool:
        """Whether the seat's agent can draw its thoughts, but those of this step were not kept."""
        moment = self.history.shown
        can_draw = self._agent(seat) and not (moment.has_ended or self._is_by_hand(seat))
        return bool(can_draw) and seat not in moment.drawings

    def draw_ring(self, scene: Scene, seat: int) -> None:
        """Where there are several players, ring this one."""
        if self.game.seats > 1 and not self.history.shown.has_ended:
            # The keyboard and a learner steer the oldest, and a net's outputs are the youngest's.
            heads = self._profile.overlay.heads(self.view, seat)
            is_oldest = self._is_by_hand(seat) or (self._deaths.has_learner and not seat)
            draw_rings(scene, self._profile.overlay, heads[:1] if is_oldest else heads[-1:])

    def draw_deaths(self, scene: Scene) -> None:
        moment, overlay = self.history.shown, self._profile.overlay
        for death in moment.deaths:
            if moment.step - death.step < _SECONDS_OF_A_CROSS * self.game.fps:
                draw_death(scene, overlay, death, overlay.heads(self.view, death.seat))
