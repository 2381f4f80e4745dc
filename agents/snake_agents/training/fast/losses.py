"""The maths of PPO and DQN, compiled. Each loss writes its gradients over the net's outputs.

`scores` begins with a column for each action: logits, or a Gaussian's means if there is a
`log_std`. The value is the last column of `values`, which may be the same array.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32

from snake_agents.training.fast.typed_kernel import Figures, Floats, Indices, Matrix, TypedKernel
from snake_env.compiler.jit import inlined

_RULED_OUT = float32(-1e8)
_HALF_LOG_TAU = 0.5 * math.log(math.tau)
POLICY_LOSS, VALUE_LOSS, ENTROPY_LOSS, KL, CLIPPED = range(5)


class Rollout(NamedTuple):
    """A row for each step of each env."""

    actions: Matrix
    masks: Matrix
    log_probs: Floats
    values: Floats
    advantages: Floats
    returns: Floats


class PpoSettings(NamedTuple):
    clip_range: float
    clip_range_vf: float
    ent_coef: float
    vf_coef: float


@inlined
def _log_softmax(scores: np.ndarray, mask: np.ndarray) -> None:
    """Replace the scores by log-probabilities."""
    top, total = float32(-np.inf), float32(0)
    for action in range(len(mask)):
        scores[action] = scores[action] if mask[action] else _RULED_OUT
        top = max(top, scores[action])
    for action in range(len(mask)):
        scores[action] -= top
        total += np.exp(scores[action])
    total = np.log(total)
    for action in range(len(mask)):
        scores[action] -= total


@inlined
def _log_density(means: np.ndarray, log_std: np.ndarray, action: np.ndarray) -> float:
    total = 0.0
    for axis in range(len(log_std)):
        distance = (action[axis] - means[axis]) * np.exp(-log_std[axis])
        total -= 0.5 * distance * distance + log_std[axis] + _HALF_LOG_TAU
    return total


@TypedKernel
def sample_actions(
    scores: Matrix,
    log_std: Floats,
    masks: Matrix,
    noise: Matrix,
    actions: Matrix,
    log_probs: Floats,
    first: int,
) -> None:
    """Draw actions for the envs from `first` on. `noise` is normal for a Gaussian, or uniform."""
    for row in range(len(scores)):
        env, own = first + row, scores[row]
        if len(log_std):
            for axis in range(len(log_std)):
                actions[env, axis] = own[axis] + np.exp(log_std[axis]) * noise[env, axis]
            log_probs[env] = _log_density(own, log_std, actions[env])
            continue
        _log_softmax(own, masks[env])
        chosen, left = 0, noise[env, 0]
        for action in range(masks.shape[1]):
            share = np.exp(own[action])
            chosen = action if left >= 0 and share > 0 else chosen
            left -= share
        actions[env, 0], log_probs[env] = chosen, own[chosen]


@TypedKernel
def centre_and_scale(advantages: Floats, rows: Indices) -> tuple[float, float]:
    """The mean of these rows' advantages, and one over their standard deviation."""
    total = squares = 0.0
    for row in rows:
        total += advantages[row]
    mean = total / len(rows)
    for row in rows:
        squares += (advantages[row] - mean) ** 2
    return mean, 1 / (math.sqrt(squares / (len(rows) - 1)) + 1e-8)


@TypedKernel
def ppo_loss(
    scores: Matrix,
    values: Matrix,
    log_std: Floats,
    log_std_gradient: Floats,
    rollout: Rollout,
    batch: Indices,
    first: int,
    scaling: tuple[float, float],
    settings: PpoSettings,
    figures: Figures,
) -> None:
    """PPO's loss for the rows of `batch` from `first` on. `figures` gets their share of it."""
    weight, bonus = 1 / len(batch), settings.ent_coef / len(batch)
    policy_loss = value_loss = entropies = kl = clipped = 0.0
    for axis in range(len(log_std)):
        log_std_gradient[axis] = -bonus * len(scores)
        entropies += (0.5 + _HALF_LOG_TAU + log_std[axis]) * len(scores)
    for row in range(len(scores)):
        step, own = batch[first + row], scores[row]
        action, mask = rollout.actions[step], rollout.masks[step]
        if len(log_std):
            log_prob = _log_density(own, log_std, action)
        else:
            _log_softmax(own, mask)
            log_prob = own[int(action[0])]

        log_ratio = float32(log_prob - rollout.log_probs[step])
        ratio, advantage = np.exp(log_ratio), (rollout.advantages[step] - scaling[0]) * scaling[1]
        bounded = min(max(ratio, 1 - settings.clip_range), 1 + settings.clip_range)
        policy_loss -= min(advantage * ratio, advantage * bounded)
        kl += ratio - 1 - log_ratio
        clipped += bounded != ratio
        # The derivative by the log of the action's probability.
        by_log_prob = (
            0.0 if advantage * ratio > advantage * bounded else -advantage * ratio * weight
        )

        if len(log_std):
            for axis in range(len(log_std)):
                precision = np.exp(-log_std[axis])
                distance = (action[axis] - own[axis]) * precision
                own[axis] = by_log_prob * distance * precision
                log_std_gradient[axis] += by_log_prob * (distance * distance - 1)
        else:
            entropy = 0.0
            for choice in range(len(mask)):
                entropy -= np.exp(own[choice]) * own[choice] * mask[choice]
            entropies += entropy
            for choice in range(len(mask)):
                share, is_taken = np.exp(own[choice]), choice == int(action[0])
                derivative = by_log_prob * (is_taken - share) + bonus * share * (
                    own[choice] + entropy
                )
                own[choice] = derivative * mask[choice]

        change = values[row, -1] - rollout.values[step]
        allowed = min(max(change, -settings.clip_range_vf), settings.clip_range_vf)
        error = rollout.values[step] + allowed - rollout.returns[step]
        value_loss += error * error
        values[row, -1] = 2 * settings.vf_coef * error * weight * (allowed == change)
    figures[POLICY_LOSS], figures[VALUE_LOSS] = policy_loss * weight, value_loss * weight
    figures[ENTROPY_LOSS], figures[KL] = -entropies * weight, kl * weight
    figures[CLIPPED] = clipped * weight


class Replay(NamedTuple):
    """A row for each step and a column for each env."""

    rewards: Matrix
    dones: Matrix
    timeouts: Matrix


@TypedKernel
def n_step_returns(
    replay: Replay,
    newest: int,
    most_steps: int,
    gamma: float,
    rows: Indices,
    last_rows: Indices,
    returns: Floats,
    discounts: Floats,
) -> None:
    """Find each row's n-step return. It stops at the end of an episode, or at the newest step."""
    length, envs = replay.rewards.shape
    for place in range(len(rows)):
        step, env = divmod(rows[place], envs)
        total, discount = 0.0, 1.0
        for taken in range(1, most_steps + 1):
            total += discount * replay.rewards[step, env]
            discount *= gamma
            if taken == most_steps or step == newest or replay.dones[step, env]:
                break
            step = (step + 1) % length
        is_over = replay.dones[step, env] * (1 - replay.timeouts[step, env])
        last_rows[place], returns[place] = step * envs + env, total
        discounts[place] = discount * (1 - is_over)


@TypedKernel
def dqn_loss(
    values: Matrix,
    next_values: Matrix,
    actions: Indices,
    returns: Floats,
    discounts: Floats,
    first: int,
) -> float:
    """The Huber loss for the batch's rows from `first` on. Returns their part of the mean."""
    loss = 0.0
    for row in range(len(values)):
        place, best = first + row, next_values[row, 0]
        for action in range(1, values.shape[1]):
            best = max(best, next_values[row, action])
        error = values[row, actions[place]] - (returns[place] + discounts[place] * best)
        derivative = min(max(error, -1.0), 1.0)
        loss += derivative * (error - 0.5 * derivative)
        for action in range(values.shape[1]):
            values[row, action] = derivative / len(actions) if action == actions[place] else 0
    return loss / len(actions)
