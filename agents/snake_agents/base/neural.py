"""The small net that learns while it plays."""

import math
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from snake_agents.base.agent import Agent, Env
from snake_agents.base.net import Net, forward, load_net, outputs_of, save_net, train_output
from snake_agents.base.thoughts import Bars
from snake_env.engine import checks
from snake_env.engine.checks import BadValue
from snake_env.engine.jit import kernel
from snake_env.engine.rng import RNG, below, states_from, uniform
from snake_env.engine.scene import Scene
from snake_env.engine.team import Roster

_DEPTH = 8
_AGES = np.arange(_DEPTH)
#: For each memory setting, the share of the rate at which a move of each age is trained.
MEMORIES = {
    "none": np.ones(1),
    "uniform": np.ones(_DEPTH),
    "linear": 1 - _AGES / _DEPTH,
    "halving": 0.5**_AGES,
}
_MAX_BYTES = 2**32


class Brain(NamedTuple):
    sizes: np.ndarray
    #: One row of weights for all the boards, or a row for each.
    weights: np.ndarray
    work: np.ndarray


class Memory(NamedTuple):
    """For each board and slot, a ring of its player's last moves."""

    inputs: np.ndarray
    moves: np.ndarray
    counts: np.ndarray
    #: The epoch and the id of the player that it belongs to.
    owners: np.ndarray


class Turn(NamedTuple):
    """The last call of `predict`, by row."""

    inputs: np.ndarray
    moves: np.ndarray
    roster: Roster
    epochs: np.ndarray
    counted: np.ndarray


class Neural(Agent):
    """A small net that learns as it plays, by training each move toward its result."""

    def __init__(
        self,
        env: Env,
        layers: Sequence[int] | None = None,
        rate: float = 0.5,
        memory: str | None = "halving",
        explore: float = 0.0,
        seed: int = 0,
    ) -> None:
        self.rate = checks.number("rate", rate, 0, 100)
        self.memory = checks.choice("memory", "none" if memory is None else memory, MEMORIES)
        self.explore = checks.number("explore", explore, 0, 1)
        self._seed = checks.seed(seed)
        self._layers = layers
        super().__init__(env)

    @classmethod
    def load(cls, path: str | os.PathLike, env: Env) -> Self:
        net, about = load_net(path)
        if about.get("agent") != "neural":
            raise BadValue(f"{path} was not saved by the agent neural")
        agent = cls(env, net.sizes, about.get("rate"), about.get("memory"))  # type: ignore[arg-type]
        agent._brain.weights[:] = net.weights
        return agent

    def save(self, path: str | os.PathLike) -> None:
        game = self.batch.game
        options = {key: game.options()[key] for key in ("obs", "actions")}
        about = {"agent": "neural", "game": game.name, "options": options}
        save_net(path, self.net, about | {"rate": self.rate, "memory": self.memory})

    @property
    def net(self) -> Net:
        """As it is now; of boards that are kept apart, the first's."""
        return Net(self._brain.sizes, self._brain.weights[0])

    def _attach(self, env: Env) -> None:
        super()._attach(env)
        ends = [spaces.flatdim(self._space), len(self.batch.game.action_names)]
        layers = ends if self._layers is None else self._layers
        net = self.net if hasattr(self, "_brain") else Net.random(layers, self._seed)
        if net.sizes[[0, -1]].tolist() != ends:
            raise BadValue(
                f"layers must begin with {ends[0]}, the size of an observation, and end with "
                f"{ends[1]}, the number of moves; they are {net.sizes.tolist()}"
            )
        self._brain = Brain(net.sizes, net.weights[None].copy(), net.new_units())
        self._first_weights: np.ndarray | None = None
        players = (self.batch.count, 1 if self.team is None else self.team.slots)
        depth = len(MEMORIES[self.memory])
        self._check_room(math.prod(players) * depth * ends[0])
        self._memory = Memory(
            np.zeros((*players, depth, ends[0]), np.float32),
            np.zeros((*players, depth), np.int64),
            np.zeros(players, np.int64),
            np.zeros((*players, 2), np.int64),
        )
        self._generators = states_from(self._seed + i for i in range(self.batch.count)).view(RNG)
        self._turn: Turn | None = None

    def _check_room(self, floats: int) -> None:
        if 4 * floats > _MAX_BYTES:
            raise BadValue(f"neural would need more than {_MAX_BYTES >> 30} GiB; use fewer boards")

    def keep_boards_apart(self) -> None:
        self._check_room(self.batch.count * len(self.net.weights))
        self._first_weights = self.net.weights.copy()
        weights = np.tile(self._first_weights, (self.batch.count, 1))
        self._brain = self._brain._replace(weights=weights)

    def seed(self, seeds: Sequence[int], boards: Sequence[int] | None = None) -> None:
        chosen = np.arange(self.batch.count) if boards is None else np.asarray(boards, np.intp)
        self._generators["rng"][chosen] = states_from(seeds)
        if self._first_weights is not None:
            self._brain.weights[chosen], self._memory.counts[chosen] = self._first_weights, 0
            if self._turn is not None:  # the game that it played is gone
                self._turn.counted[np.isin(self._turn.roster.boards, chosen)] = False

    def _inputs(self, observations: ArrayLike, count: int) -> np.ndarray:
        size = self._brain.sizes[0]
        if isinstance(self._space, spaces.Discrete):
            return (np.reshape(observations, (count, 1)) == np.arange(size)).astype(np.float32)
        inputs = checks.array("an observation", observations, np.float32).reshape(count, size)
        return inputs / np.float32(255) if self._space.dtype == np.uint8 else inputs

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        inputs, moves = self._inputs(observations, count), np.zeros(count, np.int64)
        if not np.isfinite(inputs).all():
            raise BadValue("an observation must be finite")
        roster, self._turn = self.roster_of(observations), None
        boards = np.zeros(count, np.int64)
        if len(roster.boards) == count:
            boards = roster.boards
            counted = ~self.batch.ended()[boards]
            self._turn = Turn(inputs, moves, roster, self.batch.world.epochs[boards], counted)
        self.kernel[0](self._brain, inputs, boards, self._generators, self.explore, moves)
        return self.batch.game.as_actions(moves.copy())

    def learn_from(self, rewards: ArrayLike, dones: ArrayLike) -> None:
        """Train on what the last `predict` brought: a reward and a flag for each of its rows."""
        turn = self._turn
        if turn is None:
            raise BadValue("learn_from must follow a predict for all the agent's players at once")
        rewards, dones = np.array(rewards, float).ravel(), np.array(dones, np.bool_).ravel()
        if not len(rewards) == len(dones) == len(turn.moves) or not np.isfinite(rewards).all():
            raise BadValue(f"learn_from needs {len(turn.moves)} finite rewards, and as many flags")
        self._turn = None
        targets, rates = self.targets(turn, rewards), self.rate * MEMORIES[self.memory]
        self.kernel[1](self._brain, self._memory, turn, targets, dones, rates)

    def targets(self, turn: Turn, rewards: np.ndarray) -> np.ndarray:
        return 0.5 + 0.49 * rewards.clip(-1, 1)

    def ratings(self) -> np.ndarray:
        """The net's outputs for the last row of the last `predict`, until it learns."""
        return outputs_of(self.net, self._brain.work[0])

    def draw_thoughts(self, scene: Scene) -> Bars:
        return Bars.of("The net's outputs", self.batch.game.action_names, self.ratings())

    def compile(self) -> tuple[Callable, Callable]:
        inputs, moves, flags = (
            np.zeros((0, 1), np.float32),
            np.zeros(0, np.int64),
            np.zeros(0, bool),
        )
        turn, numbers = Turn(inputs, moves, Roster(*[moves] * 4), moves, flags), np.zeros(0)
        return (
            kernel(choose_moves, self._brain, inputs, moves, self._generators, 0.0, moves),
            kernel(learn, self._brain, self._memory, turn, numbers, flags, numbers),
        )


def choose_moves(
    brain: Brain,
    inputs: np.ndarray,
    boards: np.ndarray,
    generators: np.ndarray,
    explore: float,
    moves: np.ndarray,
) -> None:
    for row in range(len(moves)):
        net = Net(brain.sizes, brain.weights[boards[row] % len(brain.weights)])
        moves[row] = forward(net, inputs[row], brain.work[0], True)
        if explore and uniform(generators[boards[row]]) < explore:
            moves[row] = below(generators[boards[row]], brain.sizes[-1])


def learn(
    brain: Brain,
    memory: Memory,
    turn: Turn,
    targets: np.ndarray,
    dones: np.ndarray,
    rates: np.ndarray,
) -> None:
    for row in range(len(targets)):
        if not turn.counted[row]:
            continue
        player = (turn.roster.boards[row], turn.roster.slots[row])
        net = Net(brain.sizes, brain.weights[player[0] % len(brain.weights)])
        inputs, moves, owner = memory.inputs[player], memory.moves[player], memory.owners[player]
        is_same = owner[0] == turn.epochs[row] and owner[1] == turn.roster.ids[row]
        owner[0], owner[1], now = (
            turn.epochs[row],
            turn.roster.ids[row],
            memory.counts[player] * is_same,
        )
        moves[now % len(rates)], newest = turn.moves[row], inputs[now % len(rates)]
        for place in range(len(newest)):
            newest[place] = turn.inputs[row, place]
        for age in range(min(now, len(rates) - 1), -1, -1):  # the newest has the last word
            then = (now - age) % len(rates)
            train_output(net, inputs[then], moves[then], targets[row], rates[age], brain.work)
        memory.counts[player] = 0 if dones[row] else now + 1
