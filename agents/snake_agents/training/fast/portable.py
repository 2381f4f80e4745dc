"""The settings that a saved model carries, for whoever trains it further with SB3 alone.

SB3 keeps a model's settings in its zip and trains on with them in any env. A recipe's are meant
for hundreds of envs and a new net, and with one env they undo a good policy in a few updates.
"""

import copy

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.utils import ConstantSchedule

_ON_POLICY = {"learning_rate": 3e-5, "ent_coef": 0.0}
_PPO = _ON_POLICY | {"n_steps": 2048, "batch_size": 512, "n_epochs": 4, "target_kl": 0.01}
#: A2C makes one update from each rollout, with nothing to limit its size.
_A2C = _ON_POLICY | {"n_steps": 512}
#: The replay buffer is not saved, so the first updates see few moves, again and again.
_OFF_POLICY = {"learning_rate": 3e-6, "learning_starts": 0, "train_freq": 16}
_EXPLORATION = {"exploration_initial_eps": 0.01, "exploration_final_eps": 0.01}


def for_fine_tuning(model: BaseAlgorithm) -> BaseAlgorithm:
    """A shallow copy of the model with those settings, to save in its place."""
    if isinstance(model, OffPolicyAlgorithm):
        settings = _OFF_POLICY | (_EXPLORATION if hasattr(model, "exploration_rate") else {})
    else:
        settings = _PPO if hasattr(model, "n_epochs") else _A2C
    twin = copy.copy(model)
    vars(twin).update(settings, n_envs=1, lr_schedule=ConstantSchedule(settings["learning_rate"]))
    return twin
