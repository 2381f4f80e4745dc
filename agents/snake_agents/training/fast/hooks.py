"""Finds users' hooks on a model. Torch has no public way to list them.

A hook that a callback adds during a rollout runs from the next update on.
"""

from collections.abc import Mapping

from torch import nn
from torch.nn.modules import module as all_modules
from torch.optim import Optimizer
from torch.optim.optimizer import _global_optimizer_post_hooks, _global_optimizer_pre_hooks

_MODULE_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


class Hooks:
    """The places where a hook on a policy, its tensors or its optimizer would be kept.

    They are found once, so that `exist` is quick enough to ask before every update.
    """

    def __init__(self, policy: nn.Module, optimizer: Optimizer) -> None:
        modules = list(policy.modules())
        self._tables: list[Mapping] = [
            *(getattr(module, name) for module in modules for name in _MODULE_HOOKS),
            *(getattr(all_modules, f"_global{name}") for name in _MODULE_HOOKS),
            optimizer._optimizer_step_pre_hooks,
            optimizer._optimizer_step_post_hooks,
            _global_optimizer_pre_hooks,
            _global_optimizer_post_hooks,
        ]
        self._tensors = list(policy.parameters())
        # A method that was replaced on the object, as a learning-rate scheduler replaces `step`.
        self._has_patches = "step" in vars(optimizer) or any(
            "forward" in vars(module) for module in modules
        )

    def exist(self) -> bool:
        return (
            self._has_patches
            or any(self._tables)
            or any(
                tensor._backward_hooks or tensor._post_accumulate_grad_hooks
                for tensor in self._tensors
            )
        )
