"""Copies and files of tensors. A file is read only if it holds just tensors and plain data."""

import copy
import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch.overrides import TorchFunctionMode

from snake_agents.support.files import read_file, reading, replacing, unzip
from snake_env.support import checks

Module = TypeVar("Module", bound=torch.nn.Module)


class _WithoutGraphs(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable, types: object, args: tuple = (), kwargs: dict | None = None
    ) -> object:
        if function is torch.Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return function(*args, **kwargs or {})


def copy_module(module: Module, replaced: dict[int, Any] | None = None) -> Module:
    """A deep copy, also of a policy that holds an update's graph. `replaced` is its memo."""
    with _WithoutGraphs():
        return copy.deepcopy(module, replaced)


def write_tensors(path: Path, tensors: object) -> None:
    torch.save(tensors, content := io.BytesIO())  # it would report a full disk as a RuntimeError
    with replacing(path) as draft:
        draft.write_bytes(content.getvalue())


@contextmanager
def reading_optional(path: Path, kind: str) -> Iterator[Any]:
    """The tensors in a file that a run can train on without. Check them inside the block."""
    try:
        with reading(path, kind):
            yield tensors_in(read_file(path))
    except checks.BadValue as error:
        raise checks.BadValue(f"{error}. Delete it to go on with a new one") from None


def tensors_in(content: bytes) -> Any:
    # Torch's older formats are not zips, and it sets no limit on what it unpacks.
    if not content.startswith(b"PK\x03\x04") or not unzip(content):
        raise ValueError("its tensors are not in torch's format")
    try:
        return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:  # torch's own message advises turning the check off
        raise ValueError("it holds more than tensors") from None


def restore_optimizer(
    optimizer: torch.optim.Optimizer, state: dict[int, dict[str, torch.Tensor]]
) -> None:
    """Load an optimizer's state, but not its settings. It checks shapes, as a fused one won't."""
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    checked: dict[int, dict[str, torch.Tensor]] = {place: {} for place in state}
    for place, saved in state.items():
        for name, tensor in saved.items():
            if name == "step":
                checked[place][name] = torch.tensor(float(tensor))
            else:
                checked[place][name] = torch.empty_like(parameters[place]).copy_(tensor.detach())
    optimizer.load_state_dict(optimizer.state_dict() | {"state": checked})
