"""SB3's PPO with a faster rollout and update. The maths is SB3's, and so is the saved model."""

import functools
import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy import float32
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv

from snake_agents.training.fast import losses as losses
from snake_agents.training.fast.base import FastAlgorithm
from snake_agents.training.fast.nets import (
    ACTOR,
    CRITIC,
    DenseNetwork,
    Layout,
    Network,
    Pass,
    TorchNetwork,
    Tower,
    network_for,
)
from snake_agents.training.fast.sampler import Sampler
from snake_agents.training.fast.whole_rollouts import (
    RolloutCallback,
    WholeRollout,
    games_under,
    is_absent,
)
from snake_env.sb3 import GameVecEnv
from snake_env.sb3.infos import Info
from snake_env.support.checks import BadValue


def share_layers(model: OnPolicyAlgorithm) -> None:
    """Let the value use the policy's hidden layers, which halves the work.

    Call it on a PPO or A2C model before `learn`. The saved model holds them twice, as SB3 expects.
    """
    nets = model.policy.mlp_extractor
    if nets.latent_dim_pi != nets.latent_dim_vf or not model.policy.share_features_extractor:
        raise BadValue("to share layers, the policy and the value need one extractor and one width")
    nets.value_net = nets.policy_net


def _layout(policy: ActorCriticPolicy) -> Layout:
    actor, critic = policy.mlp_extractor.policy_net, policy.mlp_extractor.value_net
    is_shared = actor is critic and policy.share_features_extractor

    def compute(observations: torch.Tensor) -> torch.Tensor:
        features = policy.extract_features(observations)
        for_actor, for_critic = features if isinstance(features, tuple) else (features, features)
        hidden = actor(for_actor)
        values = policy.value_net(hidden if is_shared else critic(for_critic))
        return torch.cat([policy.action_net(hidden), values], dim=1)

    towers = [Tower(list(actor), [policy.action_net]), Tower(list(critic), [policy.value_net])]
    if is_shared:
        towers = [Tower(list(actor), [policy.action_net, policy.value_net])]
    extractors = [policy.pi_features_extractor, policy.vf_features_extractor]
    return Layout(policy, extractors, towers, compute, getattr(policy, "log_std", None))


class BaseFastPpo(FastAlgorithm, OnPolicyAlgorithm):
    """The rollout and the update that the kinds of PPO share."""

    batch_size: int | None
    n_epochs: int
    clip_range: Any
    clip_range_vf: Any
    normalize_advantage: bool
    target_kl: float | None
    #: That of the rollout in the buffer, until it has been trained on.
    _sampler: Sampler | None = None
    _loss_kernels = (losses.sample_actions, losses.centre_and_scale, losses.ppo_loss)

    def _new_network(self) -> Network | None:
        stock = (*PPO.policy_aliases.values(), *MaskablePPO.policy_aliases.values())
        if (
            type(self.policy) in stock
            and type(self.rollout_buffer) in (RolloutBuffer, MaskableRolloutBuffer)
            and isinstance(self.action_space, spaces.Discrete | spaces.Box)
            and not self.use_sde
        ):
            return network_for(_layout(self.policy), self.policy.optimizer)
        return None

    def _playing_network(self) -> Network:
        """A network to finish a rollout with, where `_network` has just ceased to give one."""
        return TorchNetwork(_layout(self.policy), None)

    def _log_std(self) -> np.ndarray:
        if isinstance(self.action_space, spaces.Discrete):
            return np.empty(0, float32)
        return np.asarray(self.policy.log_std.numpy(force=True), float32)

    def _masks(self) -> np.ndarray:
        """The action masks, with a row for each step of each env."""
        steps = self.rollout_buffer.buffer_size * self.n_envs
        if isinstance(self.rollout_buffer, MaskableRolloutBuffer):
            return _flat(self.rollout_buffer.action_masks).reshape(steps, -1)
        choices = self.action_space.n if isinstance(self.action_space, spaces.Discrete) else 0
        return np.ones((steps, choices), float32)

    def _new_sampler(self, net: Network) -> Sampler:
        return Sampler(net, self.rollout_buffer, self._masks())

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        *args: Any,
        **kwargs: Any,
    ) -> bool:
        self._sampler = None
        is_usual = rollout_buffer is self.rollout_buffer and n_rollout_steps == self.n_steps
        use_masking = isinstance(self, MaskablePPO) and all((*args, *kwargs.values()))
        if not (self._network() and is_usual) or (use_masking and not is_masking_supported(env)):
            given = env, callback, rollout_buffer, n_rollout_steps
            return super().collect_rollouts(*given, *args, **kwargs)
        self._set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        # The callback may have loaded other weights, or added a hook.
        sampler = self._new_sampler(self._network() or self._playing_network())
        if not sampler.net.takes_observations:
            sampler.keep_features(with_observations=not isinstance(callback, RolloutCallback))
        steps = n_rollout_steps * self.n_envs
        is_unwatched = is_absent(callback) or (
            isinstance(callback, RolloutCallback) and callback.can_skip(steps)
        )
        if is_unwatched and isinstance(sampler.net, DenseNetwork) and (games := games_under(env)):
            values = self._play_whole(sampler, env, games, callback, use_masking)
        else:
            values = self._play_by_steps(sampler, env, callback, use_masking)
        if values is None:
            return False
        rollout_buffer.pos, rollout_buffer.full = n_rollout_steps, True
        last_values, dones = torch.from_numpy(values), np.asarray(self._last_episode_starts)
        rollout_buffer.compute_returns_and_advantage(last_values, dones)
        callback.update_locals({"values": last_values[:, None], "n_steps": n_rollout_steps})
        self._sampler = sampler
        callback.on_rollout_end()
        return True

    def _play_whole(
        self,
        sampler: Sampler,
        env: VecEnv,
        games: GameVecEnv,
        callback: BaseCallback,
        use_masking: bool,
    ) -> np.ndarray | None:
        """Fill the buffer, each thread with its own envs. Returns what `_play_by_steps` does."""
        buffer = sampler.buffer
        buffer.episode_starts[0] = self._last_episode_starts
        with games.lanes([part.span for part in sampler.passes]) as lanes:
            seen = np.asarray(self._last_obs)
            rollout = WholeRollout(sampler, lanes, env, seen, self._log_std(), use_masking)
            self._run_passes(rollout.play, sampler.passes)
        for cut in rollout.cuts():
            self._bootstrap(sampler, *cut)
        self._end_step(sampler, buffer.buffer_size - 1, rollout.observations, rollout.dones[-1])
        self.num_timesteps += rollout.dones.size
        ends, infos = rollout.ends(), list[Info]()
        for group in reversed(ends):  # SB3 keeps only the latest
            if len(infos) < self._stats_window_size:
                infos[:0] = games.infos_of(group)
        self._update_info_buffer(infos, np.ones(len(infos), np.bool_))
        if isinstance(callback, RolloutCallback):
            scores = [score for group in ends for score in group.scores.tolist()]
            if not callback.on_steps(rollout.dones.size, scores):
                return None
        return rollout.next_values

    def _play_by_steps(
        self, sampler: Sampler, env: VecEnv, callback: BaseCallback, use_masking: bool
    ) -> np.ndarray | None:
        """Fill the buffer. Returns the values after its last step; None if the callback stops."""
        buffer, space = sampler.buffer, self.action_space
        for step in range(buffer.buffer_size):
            if use_masking:
                sampler.masks[step] = _action_masks(env)
            buffer.episode_starts[step] = self._last_episode_starts
            self._act(sampler, step)
            actions = taken = sampler.taken(step, slice(None))
            if isinstance(space, spaces.Box):
                actions = sampler.actions[step].reshape(taken.shape)
            new_obs, rewards, dones, infos = env.step(taken)
            self.num_timesteps += env.num_envs
            callback.update_locals(
                {
                    "env": env,
                    "rollout_buffer": buffer,
                    "n_rollout_steps": buffer.buffer_size,
                    "n_steps": step,
                    "obs_tensor": torch.from_numpy(buffer.observations[step]),
                    "action_masks": sampler.masks[step] if use_masking else None,
                    "actions": actions,
                    "clipped_actions": taken,
                    "values": torch.from_numpy(buffer.values[step, :, None]),
                    "log_probs": torch.from_numpy(buffer.log_probs[step]),
                    "new_obs": new_obs,
                    "rewards": rewards,
                    "dones": dones,
                    "infos": infos,
                    **sampler.more_locals(step),
                }
            )
            if not callback.on_step():
                return None
            self._update_info_buffer(infos, dones)
            buffer.rewards[step] = rewards
            if cut := [row for row in dones.nonzero()[0].tolist() if _was_cut_short(infos[row])]:
                last = np.array([infos[row]["terminal_observation"] for row in cut])
                self._bootstrap(sampler, step, np.array(cut), last)
            buffer.pos = step + 1
            self._end_step(sampler, step, np.asarray(new_obs), dones)
        seen, values = np.asarray(new_obs), np.empty(self.n_envs, float32)

        def estimate(part: Pass) -> None:
            values[part.span] = sampler.next_values(part, seen[part.span], dones[part.span])

        self._run_passes(estimate, sampler.passes)
        return values

    def _act(self, sampler: Sampler, step: int) -> None:
        seen, log_std = np.asarray(self._last_obs), self._log_std()
        self._run_passes(
            lambda part: sampler.act(part, step, seen[part.span], log_std), sampler.passes
        )

    def _bootstrap(self, sampler: Sampler, step: int, envs: np.ndarray, last: np.ndarray) -> None:
        """Add to the rewards of episodes that were cut short the value of what would have come."""
        sampler.buffer.rewards[step, envs] += self.gamma * sampler.last_values(step, envs, last)

    def _end_step(self, sampler: Sampler, step: int, seen: np.ndarray, dones: np.ndarray) -> None:
        self._last_obs, self._last_episode_starts = seen, dones

    def train(self) -> None:
        buffer = self.rollout_buffer
        # Once `get` has been called, the buffer is in another order.
        if not (net := self._network()) or buffer.generator_ready:
            return super().train()
        self._set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        left = self._current_progress_remaining
        clip_range_vf = math.inf if self.clip_range_vf is None else self.clip_range_vf(left)
        settings = losses.PpoSettings(
            *map(float, (self.clip_range(left), clip_range_vf, self.ent_coef, self.vf_coef))
        )
        steps = buffer.buffer_size * self.n_envs
        inputs = self._rollout_inputs(net)
        columns = buffer.log_probs, buffer.values, buffer.advantages, buffer.returns
        rollout = losses.Rollout(
            _flat(buffer.actions).reshape(steps, -1),
            self._masks(),
            *(_flat(column).reshape(steps) for column in columns),
        )
        figures: list[np.ndarray] = []
        size, goes_on = self.batch_size or steps, True
        for _ in range(self.n_epochs):
            epoch_began = len(figures)
            for batch in self._batches(steps, size):
                figures.append(self._find_gradient(net, inputs, rollout, batch, settings))
                goes_on = self.target_kl is None or figures[-1][losses.KL] <= 1.5 * self.target_kl
                if not goes_on:
                    break
                self._step(net, len(batch))
            self._n_updates += 1
            if not goes_on:
                break
        self._record(np.array(figures), epoch_began, settings)

    def _batches(self, steps: int, size: int) -> list[np.ndarray]:
        """An epoch's batches, drawn as in SB3. Each is sorted, so that it is quicker to read."""
        batches = self._cut(np.random.permutation(steps), size)
        for batch in batches:
            batch.sort()
        return batches

    def _cut(self, order: np.ndarray, size: int) -> list[np.ndarray]:
        """From SB3's numbers of the steps, which go env by env, to batches of the buffer's rows."""
        rows = np.arange(len(order)).reshape(-1, self.n_envs).T.ravel()[order]
        return [rows[first : first + size] for first in range(0, len(rows), size)]

    def _rollout_inputs(self, net: Network) -> np.ndarray:
        """The net's inputs. The rollout's features are reused, unless the observations changed."""
        observations = self.rollout_buffer.observations
        sampler, self._sampler = self._sampler, None
        if sampler and sampler.net is net and (features := sampler.kept_features()) is not None:
            return features
        return net.inputs(observations.reshape(-1, *observations.shape[2:]))

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_sampler"]

    def _find_gradient(
        self,
        net: Network,
        inputs: np.ndarray,
        rollout: losses.Rollout,
        batch: np.ndarray,
        settings: losses.PpoSettings,
    ) -> np.ndarray:
        """Run the batch forward and backward. Returns its losses and other figures."""
        scaling, log_std = (0.0, 1.0), self._log_std()
        if self.normalize_advantage and len(batch) > 1:
            scaling = losses.centre_and_scale(rollout.advantages, batch)
        passes = net.passes(len(batch), True)
        figures = {part: np.empty(5) for part in passes}

        def work(part: Pass) -> None:
            own = part.gather(inputs, batch)
            scores = part.forward(own, ACTOR)
            values = scores if net.towers == 1 else part.forward(own, CRITIC)
            outputs = scores, values, log_std, part.log_std_gradient
            first = part.span.start
            losses.ppo_loss(*outputs, rollout, batch, first, scaling, settings, figures[part])
            part.backward()

        self._run_passes(work, passes)
        return functools.reduce(np.add, figures.values())

    def _record(self, figures: np.ndarray, last_epoch: int, settings: losses.PpoSettings) -> None:
        means, last, buffer = figures.mean(axis=0), figures[-1], self.rollout_buffer
        logged = {
            "entropy_loss": means[losses.ENTROPY_LOSS],
            "policy_gradient_loss": means[losses.POLICY_LOSS],
            "value_loss": means[losses.VALUE_LOSS],
            "approx_kl": figures[last_epoch:, losses.KL].mean(),
            "clip_fraction": means[losses.CLIPPED],
            "loss": last[losses.POLICY_LOSS]
            + settings.ent_coef * last[losses.ENTROPY_LOSS]
            + settings.vf_coef * last[losses.VALUE_LOSS],
            "explained_variance": explained_variance(buffer.values.ravel(), buffer.returns.ravel()),
            "clip_range": settings.clip_range,
        }
        if len(log_std := self._log_std()):
            logged["std"] = np.exp(log_std).mean()
        if self.clip_range_vf is not None:
            logged["clip_range_vf"] = settings.clip_range_vf
        for name, value in logged.items():
            self.logger.record(f"train/{name}", float(value))
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")


def _flat(array: np.ndarray) -> np.ndarray:
    """A flat float32 array for the kernels, whatever a callback has put in the buffer."""
    return np.ascontiguousarray(array, float32).ravel()


def _was_cut_short(info: dict[str, Any]) -> bool:
    return info.get("TimeLimit.truncated", False) and info.get("terminal_observation") is not None


def _action_masks(env: VecEnv) -> np.ndarray:
    if isinstance(env, GameVecEnv):
        return env.action_masks()
    return get_action_masks(env).reshape(env.num_envs, -1)


class FastPPO(BaseFastPpo, PPO):  # type: ignore[misc]
    """SB3's `PPO`, several times as fast on dense nets. `PPO.load` opens what it saves.

    It takes `PPO`'s arguments, and does the same maths. Set its attribute `soap_scale` to learn by
    SOAP in place of Adam. It is fastest on an env of `make_vec_env` with no wrapper or callback.

    ```python
    envs = snake_env.sb3.make_vec_env("SnakeGrid-v0", n_envs=512)
    model = snake_agents.FastPPO("MlpPolicy", envs, n_steps=16, batch_size=1024, n_epochs=1)
    model.learn(50_000).save("model.zip")
    ```
    """


class FastMaskablePPO(BaseFastPpo, MaskablePPO):
    """sb3-contrib's `MaskablePPO`, sped up as `FastPPO` is. `MaskablePPO.load` opens its zips."""
