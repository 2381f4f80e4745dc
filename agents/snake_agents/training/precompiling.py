"""The kernels that an algorithm will need. They can be compiled while torch is being imported."""

import functools
import pkgutil
from collections.abc import Callable

_NET = ("fast_kernels:forward", "fast_kernels:backward", "fast_kernels:adam")
_PPO = ("fast_losses:ppo_loss", "fast_losses:sample_actions", "fast_losses:centre_and_scale")
_DQN = ("fast_losses:look_ahead", "fast_losses:dqn_loss")
_NEEDED = {"ppo": _NET + _PPO, "maskable-ppo": _NET + _PPO, "dqn": _NET + _DQN}


def kernels_for(algo: str) -> list[Callable[[], None]]:
    """Each function compiles one kernel into the cache, and can be sent to another process."""
    return [functools.partial(_compile, name) for name in _NEEDED.get(algo, ())]


def _compile(name: str) -> None:
    pkgutil.resolve_name(f"{__package__}.{name}.compiled")
