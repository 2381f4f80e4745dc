"""A trained policy as an agent, with the wrappers that it trained through."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from snake_agents.core.agent import Agent, Env
from snake_agents.core.seat_streams import drawing_kernel
from snake_agents.core.thoughts import Bars
from snake_agents.policies.noise import Noise
from snake_agents.policies.wrappers import Stack, Wrappers, wrap
from snake_env.engine.scene import Scene
from snake_env.support import checks
from snake_env.teams.team import Roster

OutputKind = Literal["logits", "values", "actions"]


class ActorInput(NamedTuple):
    """What an actor decides from. Every array has a row for each player."""

    observations: np.ndarray
    masks: np.ndarray | None
    #: The recurrent state from the last step: zeros for a new player, or empty if all are new.
    memory: Sequence[np.ndarray]
    #: For an actor that `can_sample`, as `Noise.for_actions` gives it. With None it does not.
    noise: np.ndarray | None = None

    def choose(self, outputs: np.ndarray) -> np.ndarray:
        """The discrete actions for these logits or values."""
        return (outputs if self.noise is None else outputs + self.noise).argmax(axis=1)


class Actor(Protocol):
    """A policy's network, whichever library runs it."""

    @property
    def uses_masks(self) -> bool: ...

    @property
    def has_memory(self) -> bool: ...

    @property
    def can_sample(self) -> bool: ...

    def act(self, actor_input: ActorInput) -> tuple[np.ndarray, Sequence[np.ndarray]]:
        """Return the actions, and the new recurrent state."""

    def outputs(self, actor_input: ActorInput) -> tuple[OutputKind, np.ndarray]:
        """The numbers behind the actions, a row for each player."""


class Trained(NamedTuple):
    """A trained policy, with the wrappers and options under which it can play a game."""

    actor: Actor
    wrappers: Wrappers
    #: The env's options, with the policy's `obs` and `actions`.
    options: dict[str, object]
    #: Whether it did better by sampling its moves, if that was tried.
    samples: bool | None = None

    def player(self, env: Env) -> "PolicyAgent":
        agent = PolicyAgent(env, self.actor, self.wrappers)
        if self.samples is not None:
            agent.set_sampling(self.samples)
        return agent


class _Step(NamedTuple):
    """The players of one step, with the stacked frames and recurrent state of each."""

    #: For each row, a number for its board and slot.
    places: np.ndarray
    #: For each row, its board's reset count and its player's id.
    owners: np.ndarray
    stacks: Sequence[np.ndarray]
    memory: Sequence[np.ndarray]


class PolicyAgent(Agent):
    """Stacked frames and recurrent state follow each player, as rows come, go and move."""

    steers_many_seats = True

    def __init__(self, env: Env, actor: Actor, wrappers: Wrappers = ()) -> None:
        self.actor, self.wrappers = actor, wrappers
        self._remembers = actor.has_memory or any(
            isinstance(wrapper, Stack) for wrapper in wrappers
        )
        super().__init__(env)

    def _attach(self, env: Env) -> None:
        super()._attach(env)
        self._last: _Step | None = None
        self._last_input: ActorInput | None = None
        self._noise = Noise(self.team, self.batch.count)
        #: While it samples, the boards on which it does.
        self.sampled_boards = np.ones(self.batch.count, np.bool_)

    def set_sampling(self, samples: bool) -> None:
        if self.actor.can_sample:
            self.samples = samples

    def seed(self, seeds: Sequence[int], boards: Sequence[int] | None = None) -> None:
        self._noise.seed(seeds, range(self.batch.count) if boards is None else boards)

    def compile(self) -> object:
        return drawing_kernel() if self.samples else None

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        rows = np.reshape(observations, (count, *(self._space.shape or ())))
        roster = self.roster_of(observations)
        needs_every_row = self._remembers or self.actor.uses_masks or self.samples
        if needs_every_row and len(roster.boards) != count:
            raise checks.BadValue(
                f"this policy needs the observations of all its {len(roster.boards)} players"
            )
        masks = (self.batch if self.team is None else self.team).action_masks
        now = self._recall(roster) if self._remembers else None
        seen, stacks = wrap(rows, self.wrappers, now.stacks if now else ())
        self._last_input = ActorInput(
            seen, masks() if self.actor.uses_masks else None, now.memory if now else ()
        )
        if self.samples:
            noise = self._noise.for_actions(self.batch.game.action_space, *roster[:2])
            noise *= self.sampled_boards[roster.boards, None]
            self._last_input = self._last_input._replace(noise=noise)
        actions, memory = self.actor.act(self._last_input)
        self._last = now._replace(stacks=stacks, memory=memory) if now else None
        return actions

    def _recall(self, roster: Roster) -> _Step:
        """What was kept on the last step, in the order of this step's rows."""
        places = roster.slots * self.batch.count + roster.boards
        owners = np.column_stack([self.batch.reset_counts[roster.boards], roster.ids])
        last = self._last
        if last is None or not len(last.places):
            return _Step(places, owners, (), ())
        order = last.places.argsort()
        rows = order.take(last.places.searchsorted(places, sorter=order), mode="clip")
        are_new = (last.places[rows] != places) | (last.owners[rows] != owners).any(axis=1)
        stacks = [stack[rows] for stack in last.stacks]
        memory = [part[rows] for part in last.memory]
        for kept in (*stacks, *memory):
            kept[are_new] = 0
        return _Step(places, owners, stacks, memory)

    def draw_thoughts(self, scene: Scene) -> Bars | None:
        """The numbers behind the move of the last row that it played."""
        if self._last_input is None:
            return None
        seen, masks, memory, _ = self._last_input
        masks, memory = None if masks is None else masks[-1:], [part[-1:] for part in memory]
        kind, (outputs,) = self.actor.outputs(ActorInput(seen[-1:], masks, memory))
        if kind == "actions":
            return Bars.of("Action", (f"action {index}" for index in range(len(outputs))), outputs)
        if kind == "values":
            return Bars.of("Action values", self.batch.game.action_names, outputs)
        return Bars.of_logits(self.batch.game.action_names, outputs)
