"""The compiled net of sb3-contrib's recurrent policy: LSTMs, with dense towers on top.

A memory is one array. Its axes are the LSTM (the actor's, then the critic's), the kind of state
(hidden, then cell), the layer, the sequence and the unit.
"""

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from numpy import float32
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from torch import nn

from snake_agents.training.fast import lstm_kernels as lstm_kernels
from snake_agents.training.fast.lstm_kernels import Sequences, Units
from snake_agents.training.fast.nets import (
    CompiledPass,
    DenseNetwork,
    Layout,
    Pass,
    Tower,
    TowerPass,
    can_compile,
    weights_and_biases,
)

#: Does some work for each of several jobs, perhaps at once.
Runner = Callable[[Callable, Sequence], None]
#: With fewer rows, waking a second thread takes longer than its share of the work.
_LEAST_ROWS = 32


def pack(is_first: np.ndarray) -> tuple[np.ndarray, Sequences]:
    """From sequences laid end to end, the order that packs their steps, and the packed form."""
    places = np.arange(len(is_first))
    times = places - np.maximum.accumulate(places * is_first)
    order, rows = np.argsort(times, kind="stable"), np.empty_like(places)
    rows[order] = places
    return order, Sequences(np.cumsum(np.bincount(times + 1)), rows[order - 1])


@functools.lru_cache(8)
def one_step(count: int) -> Sequences:
    """`count` sequences of one step each."""
    return pack(np.ones(count, bool))[1]


def _lstms(policy: RecurrentActorCriticPolicy) -> list[nn.LSTM]:
    return [lstm for lstm in (policy.lstm_actor, policy.lstm_critic) if lstm is not None]


def _as_towers(lstm: nn.LSTM) -> Iterator[Tower]:
    """For each layer, the weights of its inputs and those of its hidden state, as linear layers."""
    for layer in range(lstm.num_layers):
        for source in ("ih", "hh"):
            linear = nn.Linear(1, 1, device="meta")
            linear.weight = getattr(lstm, f"weight_{source}_l{layer}")
            linear.bias = getattr(lstm, f"bias_{source}_l{layer}")
            linear.out_features, linear.in_features = linear.weight.shape
            yield Tower([], [linear])


def _layout(policy: RecurrentActorCriticPolicy) -> Layout:
    towers = [tower for lstm in _lstms(policy) for tower in _as_towers(lstm)]
    towers.append(Tower(list(policy.mlp_extractor.policy_net), [policy.action_net]))
    towers.append(Tower(list(policy.mlp_extractor.value_net), [policy.value_net]))
    extractors = [policy.pi_features_extractor, policy.vf_features_extractor]
    return Layout(policy, extractors, towers, None, getattr(policy, "log_std", None))


def can_compile_lstm(policy: RecurrentActorCriticPolicy) -> bool:
    """Whether it is a dense net but for plain LSTMs, one of which feeds the critic."""
    return (
        not policy.lstm_kwargs
        and policy.critic is None
        and all(type(lstm) is nn.LSTM for lstm in _lstms(policy))
        and policy.lstm_actor is not policy.lstm_critic
        and policy.mlp_extractor.policy_net is not policy.mlp_extractor.value_net
        and can_compile(_layout(policy), policy.optimizer)
    )


class LstmNetwork(DenseNetwork):
    """To learn, a batch stays whole, since no sequence may be cut. Each LSTM can have a thread."""

    def __init__(
        self,
        policy: RecurrentActorCriticPolicy,
        optimizer: torch.optim.Optimizer | None,
        run: Runner,
    ) -> None:
        super().__init__(_layout(policy), optimizer)
        self.towers, self.run = 1, run
        self.lstms, self.layers = len(_lstms(policy)), policy.lstm_actor.num_layers
        self.gate_tables = 2 * self.lstms * self.layers
        self.width = policy.lstm_actor.hidden_size

    def _prepare(self, count: int, learning: bool) -> tuple[Sequence[Pass], np.ndarray]:
        gradients = np.zeros((1, len(self.weights)), float32)
        spans = [slice(0, count)] if learning else self._spans(count)
        run = self.run if learning and count >= _LEAST_ROWS else _run_in_turn
        return [LstmPass(self, span, gradients[0], run) for span in spans], gradients


class LstmPass(CompiledPass):
    """Its outputs are the actor's and the critic's, side by side."""

    sequences: Sequences

    def __init__(self, net: LstmNetwork, span: slice, gradient: np.ndarray, run: Runner) -> None:
        super().__init__(net, span, gradient)
        self._run, count = run, self.count
        #: The memory before and after each row.
        self.before, self.after = np.empty((2, net.lstms, 2, net.layers, count, net.width), float32)
        tables = iter(net.tables)
        self._stacks = [
            [
                _Layer(net, gradient, next(tables), next(tables), before[:, at], after[:, at])
                for at in range(net.layers)
            ]
            for before, after in zip(self.before, self.after, strict=True)
        ]
        self._actor, self._critic = (
            TowerPass(table, net.weights, gradient, count) for table in tables
        )
        towers = [self._actor, self._critic]
        self._towers_on = [towers] if net.lstms == 1 else [[tower] for tower in towers]

    def begin(self, sequences: Sequences, memory: np.ndarray, episode_starts: np.ndarray) -> None:
        """Take the sequences for `forward`. Each begins with its memory, or with a new episode."""
        self.sequences = sequences
        before = self.before[..., : sequences.bounds[1], :]
        before[:] = memory[: len(before)]
        if len(new := episode_starts.nonzero()[0]):
            before[..., new, :] = 0

    def forward(self, inputs: np.ndarray, tower: int) -> np.ndarray:
        def climb(lstm: int) -> None:
            below = inputs
            for layer in self._stacks[lstm]:
                below = layer.forward(below, self.sequences)
            for top in self._towers_on[lstm]:
                top.forward(below)

        self._run(climb, range(len(self._stacks)))
        self._outputs = np.concatenate([self._actor.outputs, self._critic.outputs], axis=1)
        return self._outputs

    def backward(self) -> None:
        def descend(lstm: int) -> None:
            for top in self._towers_on[lstm]:
                top.backward()
            above = self._towers_on[lstm][0]  # a critic does not train an LSTM that it shares
            for layer in reversed(self._stacks[lstm]):
                layer.backward(above, self.sequences)
                above = layer.from_inputs

        self._actor.outputs[:], self._critic.outputs[:] = np.hsplit(self._outputs, [-1])
        self._run(descend, range(len(self._stacks)))


def _run_in_turn(work: Callable, jobs: Sequence) -> None:
    for job in jobs:
        work(job)


class _Layer:
    """One layer of an LSTM, for one size of batch."""

    def __init__(
        self,
        net: LstmNetwork,
        gradient: np.ndarray,
        input_table: np.ndarray,
        hidden_table: np.ndarray,
        before: np.ndarray,
        after: np.ndarray,
    ) -> None:
        self.from_inputs = TowerPass(input_table, net.weights, gradient, before.shape[1])
        self._units = Units(self.from_inputs.outputs, *before, *after)
        self._weights, self._biases = weights_and_biases(hidden_table[0], net.weights)
        self._by_weights, self._by_biases = weights_and_biases(hidden_table[0], gradient)
        self._by_input_biases = weights_and_biases(input_table[0], gradient)[1]
        self._gate_scratch = np.empty_like(self._units.gates)
        self._by_cell, self._hidden_scratch = np.empty(before.shape, float32)

    def forward(self, inputs: np.ndarray, sequences: Sequences) -> np.ndarray:
        self.from_inputs.forward(inputs)
        lstm_kernels.forward(
            self._weights, self._biases, sequences, self._units, self._gate_scratch
        )
        return self._units.hidden

    def backward(self, above: TowerPass, sequences: Sequences) -> None:
        """Find the weights' gradients, once the tower that reads this layer has run backward."""
        units = self._units
        above.find_input_gradients(units.hidden)
        self._by_cell.fill(0)
        lstm_kernels.backward(self._weights, sequences, units, self._by_cell, self._hidden_scratch)
        self.from_inputs.backward()
        np.matmul(units.gates.T, units.hidden_before, out=self._by_weights)
        self._by_biases[:] = self._by_input_biases  # the two biases are only ever added together
