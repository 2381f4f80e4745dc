"""The two ways in which a search asks its policy: in compiled code, or through Python."""

import ctypes
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from gymnasium import spaces
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from snake_agents.planning.guide import Guide
from snake_agents.planning.search import Workspace
from snake_agents.planning.tree import ROOT
from snake_agents.policies.dense import DenseActor
from snake_agents.policies.frozen_net import FrozenNet, Units, best_output
from snake_agents.policies.trained import ActorInput
from snake_agents.policies.wrappers import Normalize, Stack, wrap
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import compiled, inlined
from snake_env.compiler.numba_internals import BaseContext, Signature, TypingContext
from snake_env.engine.game import Game
from snake_env.engine.user_kernels import observer_of

#: A policy's stacked frames and its recurrent state, for one player.
Memory = tuple[Sequence[np.ndarray], Sequence[np.ndarray]]
NO_MEMORY: Memory = ((), ())
_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


def _new_observation(game: Game) -> np.ndarray:
    space = game.observation_space
    return np.zeros((1, *(space.shape or ())), space.dtype)


class DenseAdvisor(NamedTuple):
    """A dense policy, which runs within the search's kernel."""

    observation: np.ndarray
    scratch: np.ndarray
    #: The observation as one row. It is normalised in place, unless `mean` is empty.
    inputs: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    clip: float
    actor: FrozenNet
    actor_units: Units
    critic: FrozenNet
    critic_units: Units
    #: 0 if there is no critic.
    value_scale: float

    @staticmethod
    def suits(guide: Guide, game: Game) -> bool:
        actor, space = guide.actor, game.observation_space
        return (
            isinstance(actor, DenseActor)
            and actor.form.outputs != "actions"
            and space.dtype == np.float32
            and [type(wrapper) for wrapper in guide.wrappers] in ([], [Normalize])
            and (guide.critic is None or guide.critic.net is not None)
        )

    @classmethod
    def of(cls, guide: Guide, game: Game, scratch: np.ndarray) -> "DenseAdvisor":
        actor = guide.actor
        assert isinstance(actor, DenseActor)
        observation, mean, spread, clip = _new_observation(game), np.zeros(0), np.zeros(0), math.inf
        for wrapper in guide.wrappers:
            assert isinstance(wrapper, Normalize)
            mean, spread = wrapper.statistics.mean.astype(float), wrapper.scale().astype(float)
            clip = float(wrapper.clip)
        critic = actor.frozen
        if guide.critic and guide.critic.net:
            critic = FrozenNet.of(guide.critic.net, critic.activation)
        return cls(
            observation,
            scratch,
            observation.ravel(),
            mean.ravel(),
            spread.ravel(),
            clip,
            actor.frozen,
            actor.frozen.new_units(),
            critic,
            critic.new_units(),
            guide.critic.scale if guide.critic else 0.0,
        )

    @staticmethod
    def advise_in(game: Game) -> Callable:
        observe = observer_of(game)

        @compiled
        def advise(
            params: tuple, work: Workspace, node: int, row: int, has_choice: bool, is_last: bool
        ) -> bool:
            own, priors = work.advisor, work.tree.priors[node]
            if not (has_choice or (is_last and own.value_scale)):
                return False
            observe(params, pick(work.simulator.boards, 0), own.scratch, own.observation, 0)
            for place in range(len(own.mean)):
                scaled = (own.inputs[place] - own.mean[place]) / own.spread[place]
                own.inputs[place] = min(max(scaled, -own.clip), own.clip)
            if is_last:
                best = best_output(own.critic, own.inputs, own.critic_units)
                work.tree.nodes[node].value = own.value_scale * own.critic_units.outputs[best]
            else:
                best_output(own.actor, own.inputs, own.actor_units)
                for move in range(len(priors)):
                    priors[move] = own.actor_units.outputs[move]
            return True

        return advise


@intrinsic
def _call_back(
    typing_context: TypingContext,
    address: types.Type,
    node: types.Type,
    row: types.Type,
    is_last: types.Type,
) -> tuple | None:
    """For kernels: call the `_CALLBACK` at this address. It takes the interpreter's lock itself."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in args[1:]])
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])
        return context.get_dummy_value()

    return types.none(types.uint64, types.int64, types.int64, types.int64), emit


class CallbackArrays(NamedTuple):
    observation: np.ndarray
    scratch: np.ndarray
    address: np.uint64
    has_memory: bool
    has_critic: bool


class PythonAdvisor:
    """Any other policy. The kernel calls back to it with one position at a time, on one thread."""

    def __init__(self, guide: Guide, game: Game, work: Workspace, scratch: np.ndarray) -> None:
        self._guide, self._work = guide, work
        self._is_discrete = isinstance(game.action_space, spaces.Discrete)
        self._callback = _CALLBACK(self._answer)
        stacks = any(isinstance(wrapper, Stack) for wrapper in guide.wrappers)
        self.arrays = CallbackArrays(
            _new_observation(game),
            scratch,
            np.uint64(ctypes.cast(self._callback, ctypes.c_void_p).value or 0),
            stacks or guide.actor.has_memory,
            guide.critic is not None,
        )
        #: By row: the policy's memory before it sees the real position, and after.
        self.before, self.after = list[Memory](), dict[int, Memory]()
        self._by_node: dict[int, Memory] = {}
        self._error: BaseException | None = None

    def raise_any_error(self) -> None:
        """An error cannot pass through the kernel, so it waits until this is called."""
        error, self._error = self._error, None
        if error:
            raise error

    def _answer(self, node: int, row: int, is_last: int) -> None:
        try:
            if self._error is None:
                self._evaluate(node, row, bool(is_last))
        except BaseException as error:
            self._error = error

    def _evaluate(self, node: int, row: int, is_last: bool) -> None:
        (actor, wrappers, _, critic, _), tree = self._guide, self._work.tree
        stacks, state = self.before[row]
        if node != ROOT and self.arrays.has_memory:
            stacks, state = self._by_node[tree.nodes["parent"][node]]
        seen, stacks = wrap(self.arrays.observation, wrappers, stacks)
        if is_last:
            assert critic
            tree.nodes["value"][node] = critic.scale * critic.outputs(seen).max()
            return
        actor_input = ActorInput(seen, None, state)
        (outputs,) = actor.outputs(actor_input)[1]
        if not self._is_discrete:  # it likes best the move that is nearest to its action
            outputs = -np.square(self._work.simulator.actions - outputs).sum(axis=1)
        tree.priors[node] = outputs
        self._by_node[node] = (stacks, actor.act(actor_input)[1] if actor.has_memory else ())
        if node == ROOT:
            self.after[row] = self._by_node[node]

    @staticmethod
    def advise_in(game: Game) -> Callable:
        observe = observer_of(game)

        @inlined
        def advise(
            params: tuple, work: Workspace, node: int, row: int, has_choice: bool, is_last: bool
        ) -> bool:
            own = work.advisor
            if not (own.has_critic if is_last else has_choice or own.has_memory):
                return False
            observe(params, pick(work.simulator.boards, 0), own.scratch, own.observation, 0)
            _call_back(own.address, node, row, is_last)
            return True

        return advise
