"""The agent `neural`: a small logistic net, and the rule by which it learns while it plays."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from snake_agents.core.agent import Agent, Env, batch_of, observation_space_of
from snake_agents.core.seat_streams import SeatStreams
from snake_agents.core.thoughts import Bars
from snake_agents.general.neural_kernels import (
    MOVE,
    Brain,
    Memory,
    Turn,
    choose_moves,
    learn,
    new_turn,
)
from snake_agents.policies.net import Net, check_sizes, load_net, outputs_of, save_net
from snake_agents.support import trust
from snake_env.compiler.jit import kernel
from snake_env.engine.game import Game
from snake_env.engine.memory import MAX_BYTES
from snake_env.engine.scene import Scene
from snake_env.support import checks
from snake_env.support.checks import BadValue
from snake_env.teams.rows import blank_roster

_UNTRAINED_RATE = 0.5
_DEPTH = 8
_AGES = np.arange(_DEPTH)
#: For each memory setting, the share of the rate at which a move of each age is trained.
MEMORIES = {
    "none": np.ones(1),
    "uniform": np.ones(_DEPTH),
    "linear": 1 - _AGES / _DEPTH,
    "halving": 0.5**_AGES,
}


class Neural(Agent):
    """A small logistic net. It can learn as it plays, by training each move toward its result.

    `trained` says whether it starts from the game's shipped weights; by default it does where they
    fit the observation and `layers`. `layers` lists all the sizes, from the observation's to the
    number of moves. `rate` is the learning rate: by default 0.5 for new weights, and for shipped
    ones what suits them. `memory` says how a result trains the player's last 8 moves: "halving",
    "linear", "uniform" or "none". `explore` is the share of random moves. `seed` seeds those, and
    new weights.
    """

    steers_many_seats = True
    #: The game's trained weights, if it ships any.
    weights_file: ClassVar[Path | None] = None

    def __init__(
        self,
        env: Env,
        layers: Sequence[int] | None = None,
        rate: float | None = None,
        memory: str | None = "halving",
        explore: float = 0.0,
        seed: int = 0,
        trained: bool | None = None,
    ) -> None:
        layers = None if layers is None else check_sizes(layers).tolist()
        trained = None if trained is None else checks.flag("trained", trained)
        shipped = None if trained is False else self._shipped_for(env, layers)
        if trained and shipped is None:
            raise BadValue(
                "neural has trained weights only for a built-in game's default observation, and "
                "in their own layers; leave out trained to start afresh"
            )
        net, usual_rate = shipped or (None, _UNTRAINED_RATE)
        self.rate = checks.number("rate", usual_rate if rate is None else rate, 0, 100)
        self.memory = checks.choice("memory", "none" if memory is None else memory, MEMORIES)
        self.explore = checks.number("explore", explore, 0, 1)
        self._seed = checks.seed(seed)
        self._layers = layers if net is None else net.sizes.tolist()
        super().__init__(env)
        if net is not None:
            self._brain.weights[:] = net.weights

    @classmethod
    def file_for(cls, game: Game) -> Path | None:
        """`weights_file`, unless the weights depend on the game's options."""
        return cls.weights_file

    @classmethod
    def _shipped_for(cls, env: Env, layers: list[int] | None) -> tuple[Net, float] | None:
        """The shipped net and its learning rate, if it has these layers and suits the env."""
        game, space = batch_of(env).game, observation_space_of(env)
        if (file := cls.file_for(game)) is None:
            return None
        net, about = load_net(file)
        # Absolute actions add the heading to an observation, and so change its size.
        sees_the_same = game.config.obs == about["options"]["obs"] and (
            space == game.observation_space and space.shape == (net.sizes[0],)
        )
        has_the_layers = layers in (None, net.sizes.tolist())
        return (net, about["rate"]) if sees_the_same and has_the_layers else None

    @property
    def learns(self) -> bool:
        return self.rate > 0

    @classmethod
    def load(cls, path: str | os.PathLike, env: Env) -> Self:
        """The agent in a file that `save` wrote, made for `env`."""
        net, about = load_net(path)
        if about.get("agent") != "neural":
            raise BadValue(f"{path} was not saved by the agent neural")
        agent = cls(env, net.sizes.tolist(), about.get("rate"), about.get("memory"), trained=False)
        agent._brain.weights[:] = net.weights
        return agent

    def save(self, path: str | os.PathLike) -> None:
        """Write the net to a `.npz` file, which can be given wherever an agent is asked for."""
        game = self.batch.game
        options = {key: game.options()[key] for key in ("obs", "actions")}
        about = {"agent": "neural", "game": game.name, "options": options}
        save_net(path, self.net, about | {"rate": self.rate, "memory": self.memory})
        if game.own_observation:
            trust.note_as_own(trust.file_digest(Path(path)))

    @property
    def net(self) -> Net:
        """The current net; the first board's, if the boards are kept apart."""
        return Net(self._brain.sizes, self._brain.weights[0, 0])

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
        self._streams = streams = SeatStreams(self.team)
        streams.seed(range(self._seed, self._seed + self.batch.count))
        weights = net.weights[None, None].copy()
        self._brain = Brain(net.sizes, weights, streams.columns, net.new_units())
        self._first_weights: np.ndarray | None = None
        depth, slots = len(MEMORIES[self.memory]), 1 if self.team is None else self.team.slots
        self._memory = Memory(
            np.zeros((depth, 0, ends[0]), np.float32),
            np.zeros((depth, 0), MOVE),
            np.zeros((self.batch.count, slots), np.int32),
            np.zeros(depth, np.int64),
        )
        self._make_room_for(streams.generators.size)
        self._turn: Turn | None = None
        self._turns = 0

    def _make_room_for(self, rows: int) -> None:
        """Widen the memory to this many players a turn, and keep what it holds."""
        inputs, moves = self._memory[:2]
        _check_room(rows * len(inputs) * inputs.shape[2])
        wider = Memory(
            np.zeros((len(inputs), rows, inputs.shape[2]), np.float32),
            np.zeros((len(moves), rows), MOVE),
            *self._memory[2:],
        )
        wider.inputs[:, : inputs.shape[1]], wider.moves[:, : inputs.shape[1]] = inputs, moves
        self._memory = wider

    def give_each_board(self, weights: np.ndarray) -> None:
        """Play each board with its own row of `weights`, laid out as `net.weights` are."""
        shape = (self.batch.count, 1, len(self.net.weights))
        self._brain = self._brain._replace(weights=np.array(weights, np.float32).reshape(shape))

    def keep_boards_apart(self) -> None:
        if not self.learns:
            return
        _check_room(self._streams.generators.size * len(self.net.weights))
        self._first_weights = self.net.weights.copy()
        weights = np.tile(self._first_weights, (*self._streams.generators.shape, 1))
        self._brain = self._brain._replace(weights=weights)

    def seed(self, seeds: Sequence[int], boards: Sequence[int] | None = None) -> None:
        chosen = list(range(self.batch.count) if boards is None else boards)
        self._streams.seed(seeds, chosen)
        if self._first_weights is not None:
            self._brain.weights[chosen], moves = self._first_weights, self._memory.moves
            moves["turn"][np.isin(moves["board"], chosen)] = 0
            if self._turn is not None:  # the game that it played is gone
                self._turn.counted[np.isin(self._turn.roster.boards, chosen)] = False

    def inputs_of(self, observations: ArrayLike, count: int) -> np.ndarray:
        """A row of floats for each observation: one-hot for a number, and from 0 to 1 for bytes."""
        size = self._brain.sizes[0]
        if isinstance(self._space, spaces.Discrete):
            return (np.reshape(observations, (count, 1)) == np.arange(size)).astype(np.float32)
        inputs = checks.array("an observation", observations, np.float32).reshape(count, size)
        return inputs / np.float32(255) if self._space.dtype == np.uint8 else inputs

    def act(self, observations: ArrayLike, count: int) -> np.ndarray:
        roster, self._turn, batch = self.roster_of(observations), None, self.batch
        is_all = len(roster.boards) == count
        turn = new_turn(
            self.inputs_of(observations, count), roster if is_all else blank_roster(count)
        )
        (choose, _), streams = self.kernel, self._streams.generators
        if not choose(self._brain, turn, batch.episodes, batch.reset_counts, streams, self.explore):
            raise BadValue("an observation must be finite")
        self._turn = turn if is_all else None
        return self.batch.game.as_actions(turn.moves.copy())

    def learn_from(self, rewards: ArrayLike, dones: ArrayLike) -> None:
        """Train on the result of the last `predict`: a reward and a done flag for each row."""
        turn = self._turn
        if turn is None:
            raise BadValue("learn_from must follow a predict for all the agent's players at once")
        rewards, dones = np.array(rewards, float).ravel(), np.array(dones, np.bool_).ravel()
        if not len(rewards) == len(dones) == len(turn.moves) or not np.isfinite(rewards).all():
            raise BadValue(f"learn_from needs {len(turn.moves)} finite rewards, and as many flags")
        if len(dones) > self._memory.moves.shape[1]:
            self._make_room_for(len(dones) * 3 // 2)
        self._turn, self._turns = None, self._turns + 1
        targets, rates = self.targets(turn, rewards), self.rate * MEMORIES[self.memory]
        _, train = self.kernel
        train(self._brain, self._memory, turn, self._turns, targets, dones, rates)

    def targets(self, turn: Turn, rewards: np.ndarray) -> np.ndarray:
        """For each row, the value from 0 to 1 toward which its move's output is trained."""
        return 0.5 + 0.49 * rewards.clip(-1, 1)

    def draw_thoughts(self, scene: Scene) -> Bars:
        """The net's outputs for the last row of the last `predict`."""
        outputs = outputs_of(self.net, self._brain.work[0])
        return Bars.of("The net's outputs", self.batch.game.action_names, outputs)

    def compile(self) -> tuple[Callable, Callable]:
        brain, batch, numbers = self._brain, self.batch, np.zeros(0)
        turn = new_turn(np.zeros((0, 1), np.float32), blank_roster(0))
        generators = self._streams.generators
        return (
            kernel(choose_moves, brain, turn, batch.episodes, batch.reset_counts, generators, 0.0),
            kernel(learn, brain, self._memory, turn, 0, numbers, turn.counted, numbers),
        )


def _check_room(floats: int) -> None:
    if 4 * floats > MAX_BYTES:
        raise BadValue(f"neural would need more than {MAX_BYTES >> 30} GiB; use fewer boards")
