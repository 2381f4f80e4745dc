"""What the fast algorithms share. Only this folder overrides SB3's private methods."""

import functools
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import HumanOutputFormat, Logger
from threadpoolctl import ThreadpoolController

from snake_agents.training.fast import kernels
from snake_agents.training.fast.hooks import Hooks
from snake_agents.training.fast.nets import DenseNetwork, Network
from snake_agents.training.fast.soap import Soap
from snake_agents.training.fast.typed_kernel import TypedKernel
from snake_env.sb3 import GameVecEnv
from snake_env.support.threads import run_split, usable_cores

Job = TypeVar("Job")
_thread_pools = functools.cache(ThreadpoolController)  # it is slow to find the libraries


class FastAlgorithm(BaseAlgorithm):
    """Uses as many threads as `torch.get_num_threads()`, and gives the same model with any."""

    max_grad_norm: float
    _loss_kernels: ClassVar[tuple[TypedKernel, ...]]
    _net_kernels: ClassVar[tuple[TypedKernel, ...]] = (
        kernels.gather,
        kernels.forward,
        kernels.backward,
        kernels.add_and_clip,
        kernels.adam,
    )
    _built: Network | None = None
    _threads = 1
    #: If not 0, a dense net learns by SOAP in place of Adam, at this many times the learning rate.
    soap_scale = 0.0
    _soap: Soap | None = None

    @abstractmethod
    def _new_network(self) -> Network | None:
        """A network for the policy, or None if SB3's own code must train it."""

    def _network(self) -> Network | None:
        """The current network. None if SB3's own code must train the model, as one with hooks."""
        optimizer = self.policy.optimizer
        if not (self._built and self._built.is_current(optimizer)) or self._hooks.exist():
            self._hooks: Hooks = Hooks(self.policy, optimizer)
            self._built = None if self._hooks.exist() else self._new_network()
            if isinstance(net := self._built, DenseNetwork) and self._soap:
                self._soap = self._soap if self._soap.fits(net.tables, len(net.weights)) else None
        return self._built

    @property
    def soap(self) -> Soap | None:
        """The optimizer that takes Adam's place, if one does."""
        if not (self.soap_scale and isinstance(net := self._network(), DenseNetwork)):
            return None
        self._soap = self._soap or Soap(net.tables, len(net.weights), net.gate_tables)
        return self._soap

    def _step(self, net: Network, count: int) -> None:
        """Step the optimizer, after all passes for a batch of `count` have run backward."""
        if isinstance(net, DenseNetwork) and (soap := self.soap):
            rate = self.soap_scale * float(self.policy.optimizer.param_groups[0]["lr"])
            soap.step(net.gradient(count, self.max_grad_norm), net.weights, rate)
        else:
            net.step(count, self.max_grad_norm)

    @property
    def is_dense(self) -> bool:
        """Whether its net runs as compiled code."""
        return isinstance(self._network(), DenseNetwork)

    def _set_training_mode(self, is_training: bool) -> None:
        if not isinstance(self._built, DenseNetwork):  # which has no modes, and this is slow
            self.policy.set_training_mode(is_training)

    def compile_kernels(self) -> None:
        """Compile now what the first update would otherwise compile."""
        for kernel in (*self._loss_kernels, *(self._net_kernels if self.is_dense else ())):
            _ = kernel.compiled

    def learn(self, *args: Any, **kwargs: Any) -> Self:
        self._built = None  # the policy may have been changed in any way since
        with ExitStack() as stack:
            stack.callback(vars(self).update, _built=None, _threads=1)
            if not self._custom_logger and self.tensorboard_log is None:
                # SB3 would make the same logger, and leave an empty folder behind for it.
                screen = [HumanOutputFormat(sys.stdout)] if self.verbose else []
                self.set_logger(Logger(None, [*screen]))
                stack.callback(setattr, self, "_custom_logger", False)
            if self.is_dense:
                # Torch's and BLAS's threads gain little on small products, and spin on our cores.
                self._threads = min(stack.enter_context(on_threads(1)), usable_cores())
                stack.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            if self._built and self.env and isinstance(games := self.env.unwrapped, GameVecEnv):
                stack.callback(setattr, games, "has_lazy_infos", games.has_lazy_infos)
                games.has_lazy_infos = True
            return super().learn(*args, **kwargs)  # type: ignore[safe-super]

    def _run_passes(self, work: Callable[[Job], object], passes: Sequence[Job]) -> None:
        """Do the work of each pass, on whichever thread is free."""
        threads = max(min(self._threads, len(passes)), 1)
        run_split(_run_waiting, (work, iter(passes)), [None] * threads, 0)

    def _update_info_buffer(
        self, infos: list[dict[str, Any]], dones: np.ndarray | None = None
    ) -> None:
        if dones is None:
            super()._update_info_buffer(infos)
        elif len(ended := dones.nonzero()[0]):
            super()._update_info_buffer([infos[row] for row in ended.tolist()], dones[ended])

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_built", "_hooks", "_threads", "_soap"]


def _run_waiting(work: Callable[[Job], object], waiting: Iterator[Job], *_: object) -> None:
    for part in waiting:
        work(part)


@contextmanager
def on_threads(most: int | None) -> Iterator[int]:
    """Hold torch to this many threads, if any number is given. It yields how many it had."""
    usual = torch.get_num_threads()
    torch.set_num_threads(min(most or usual, usual))
    try:
        yield usual
    finally:
        torch.set_num_threads(usual)
