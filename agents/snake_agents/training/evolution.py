"""Evolves the weights of the agent `neural`, by the evolution strategy of Salimans and others.

In each generation, every board plays one game with a mutated copy of the net. The net then moves
toward the copies that earned more reward, and away from those that earned less.
"""

from collections.abc import Callable

import numpy as np

from snake_agents.core.agent import batch_of
from snake_agents.policies.net import Net
from snake_agents.profiles.recipes import NeuralRecipe
from snake_agents.training.learner import RunConfig
from snake_agents.training.monitor import TrainingMonitor
from snake_agents.training.online import OnlineLearner

#: A generation does not wait for this share of its games, the longest.
_SHARE_CUT_SHORT = 0.15
#: About how many of the latest inputs their running mean is taken over.
_INPUTS_IN_MEAN = 2000
#: How much of each update is the one before, which averages out the luck of single games.
_MOMENTUM = 0.9


def neural_learner(config: RunConfig) -> OnlineLearner:
    """The learner that a recipe of `neural` asks for."""
    assert isinstance(config.recipe, NeuralRecipe)
    return Evolution(config) if config.recipe.mutation else OnlineLearner(config)


class Evolution(OnlineLearner):
    def __init__(self, config: RunConfig) -> None:
        super().__init__(config)
        self._agent.rate = 0.0  # the rule's targets mean nothing to evolved weights
        self._population = self._agent.remade_for(self._envs)
        self._random = np.random.default_rng(config.seed)
        self._learning_rate = self._recipe.learning_rate
        self._mean_input = np.zeros(self._agent.net.sizes[0], np.float32)

    def learn(self, monitor: TrainingMonitor, between_updates: Callable[[], bool]) -> None:
        net, recipe = self._agent.net, self._recipe
        update = np.zeros_like(net.weights)
        _ = self._population.kernel
        monitor.start()
        while True:
            # Each mutation is tried with both signs on the same game, so that luck cancels.
            mutations = self._mutations(net, recipe.envs // 2)
            self._population.give_each_board(
                net.weights + recipe.mutation * np.concatenate([mutations, -mutations])
            )
            seeds = 2 * self._random.integers(2**62, size=len(mutations)).tolist()
            if not self._play(seeds, monitor, between_updates):
                return
            added, subtracted = _ranks(batch_of(self._envs).episodes["total_reward"]).reshape(2, -1)
            if lead := np.linalg.norm(added - subtracted):
                direction = (added - subtracted) / lead @ mutations
                update = _MOMENTUM * update + (1 - _MOMENTUM) * direction
            self._learning_rate = recipe.learning_rate * (1 - monitor.progress)
            net.weights[:] += self._learning_rate * update

    def _mutations(self, net: Net, count: int) -> np.ndarray:
        """`count` rows of normal noise, each laid out as the net's weights.

        Inputs are seldom 0 on average, so plain noise would mostly favour one move everywhere.
        Each unit's bias takes that part back.
        """
        means = [self._mean_input, *(np.full(size, 0.5, np.float32) for size in net.sizes[1:-1])]
        layers = []
        for mean, units in zip(means, net.sizes[1:], strict=True):
            layer = self._random.standard_normal((count, units, len(mean) + 1), np.float32)
            layer[..., -1] -= layer[..., :-1] @ mean
            layers.append(layer.reshape(count, -1))
        return np.hstack(layers)

    def _play(
        self, seeds: list[int], monitor: TrainingMonitor, between_updates: Callable[[], bool]
    ) -> bool:
        """Play one generation's games. Return whether training goes on."""
        batch = batch_of(self._envs)
        observations, outcome = batch.reset(seeds)
        while len(playing := np.flatnonzero(~batch.ended())) > _SHARE_CUT_SHORT * batch.count:
            seen = self._population.inputs_of(observations[playing[0]], 1)[0]
            self._mean_input += (seen - self._mean_input) / _INPUTS_IN_MEAN
            observations = batch.step(self._population.act(observations, batch.count), outcome)
            if not (monitor.note(batch.count, ()) and between_updates()):
                return False
        return monitor.note(0, outcome.info.score.tolist())

    def metrics(self) -> dict[str, float]:
        return {"train/learning_rate": self._learning_rate}


def _ranks(values: np.ndarray) -> np.ndarray:
    """Each value's place in their order. Equal values share the mean of their places."""
    in_order = np.sort(values)
    return (in_order.searchsorted(values, "left") + in_order.searchsorted(values, "right")) / 2
