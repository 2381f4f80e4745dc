"""The trained policies that ship with the package, as the agent `ppo`."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from snake_agents.core.agent import Env
from snake_agents.core.planner import Planner, PlannerState
from snake_agents.core.thoughts import Bars
from snake_agents.policies.dense import DenseActor, DenseForm
from snake_agents.policies.frozen_net import FrozenNet, Units, best_output
from snake_agents.policies.net import RELU, load_net
from snake_agents.policies.noise import Noise
from snake_env.compiler.jit import inlined
from snake_env.engine.game import Game
from snake_env.engine.scene import Scene


class Tools(NamedTuple):
    net: FrozenNet
    #: The rules of the game as the policy saw it in training.
    params: tuple
    observation: np.ndarray
    scratch: np.ndarray
    units: Units


class Memory(NamedTuple):
    #: What is added to each output for the next move: zeros, unless it samples.
    noise: np.ndarray


@functools.cache
def _deciding_from(observe: Callable) -> Callable:
    @inlined
    def follow_policy(
        params: tuple, board: tuple, memory: Memory, tools: Tools, is_new: bool
    ) -> int:
        observe(tools.params, board, tools.scratch, tools.observation, 0)
        best, outputs = (
            best_output(tools.net, tools.observation[0], tools.units),
            tools.units.outputs,
        )
        for move in range(len(outputs)):
            if outputs[move] + memory.noise[move] > outputs[best] + memory.noise[best]:
                best = move
        return best

    return follow_policy


class Policy(Planner):
    """A small policy trained with PPO. Its move is the largest output of its net."""

    weights_file: ClassVar[Path]

    def _attach(self, env: Env) -> None:
        super()._attach(env)
        self._noise = Noise(self.team, self.batch.count)

    def set_sampling(self, samples: bool) -> None:
        self.samples = samples
        self.planner_state.memory.noise[:] = 0

    def seed(self, seeds: Sequence[int], boards: Sequence[int] | None = None) -> None:
        self._noise.seed(seeds, range(self.batch.count) if boards is None else boards)

    def _arguments(self) -> tuple:
        arguments = super()._arguments()
        if self.samples:
            noise, roster = self.planner_state.memory.noise, self.roster_of(())
            noise[:] = self._noise.for_actions(spaces.Discrete(noise.shape[1]), *roster[:2])
        return arguments

    def file_for(self, game: Game) -> Path:
        """`weights_file`, unless the net depends on the game's options."""
        return self.weights_file

    def new_state(self, boards: tuple) -> PlannerState:
        """The net gets the observation that it trained on, whichever one the env gives."""
        net, about = load_net(self.file_for(self.batch.game))
        #: The `obs` and `actions` of its net.
        self.own_options = about["options"]
        seen_as = self.batch.game.as_seen_with(self.own_options)
        fitting = [spaces.flatdim(seen_as.observation_space), len(seen_as.action_names)]
        if net.sizes[[0, -1]].tolist() != fitting:
            raise ValueError(f"a net of layers {net.sizes.tolist()} does not fit this game")
        self._net, self._observe = net, seen_as.logic.observe
        frozen, observation = FrozenNet.of(net, RELU), np.zeros((1, net.sizes[0]), np.float32)
        tools = Tools(
            frozen, seen_as.params, observation, seen_as.new_scratch(boards), frozen.new_units()
        )
        return PlannerState(Memory(np.zeros((self.batch.count, net.sizes[-1]), np.float32)), tools)

    def as_actor(self) -> DenseActor:
        """Its net, for observations that are made with its `own_options`."""
        net = self._net
        form = DenseForm([net.sizes[0]], 1, "relu", "logits", uses_masks=False, squashes=False)
        return DenseActor(net, form, spaces.Discrete(net.sizes[-1]))

    def decider(self) -> Callable:
        return _deciding_from(self._observe)

    def draw_thoughts(self, scene: Scene) -> Bars:
        return Bars.of_logits(self.batch.game.action_names, self.planner_state.tools.units.outputs)
