"""Writes a Stable-Baselines3 policy and its wrappers as one ONNX graph."""

import io
import json
import warnings
from pathlib import Path

import numpy as np
import torch

from snake_agents.policies.wrappers import Normalize, Stack, Wrappers, wrap
from snake_agents.storage.sb3.actor import Sb3Actor
from snake_agents.storage.sb3.tensors import copy_module
from snake_agents.support.files import replacing
from snake_env.support import checks
from snake_env.support.extras import needs_extra

_OPSET = 17


class _Graph(torch.nn.Module):
    """One step of play. What a player remembers comes in, and goes out for the next step."""

    def __init__(self, actor: Sb3Actor, wrappers: Wrappers) -> None:
        super().__init__()
        self.policy, self.actor, self.wrappers = actor.policy, actor, wrappers

    def forward(self, rows: torch.Tensor, *more: torch.Tensor) -> tuple[torch.Tensor, ...]:
        given, stacks = iter(more), []
        masks = next(given) if self.actor.uses_masks else None
        rows = rows.float() if self.wrappers else rows
        for wrapper in self.wrappers:
            if isinstance(wrapper, Normalize):
                rows = _normalized(rows, wrapper)
            elif isinstance(wrapper, Stack):
                before, size = next(given), int(rows.shape[wrapper.axis])
                kept = before[:, size:] if wrapper.channels_first else before[..., size:]
                stacks.append(rows := torch.cat([kept, rows], wrapper.axis))
            else:
                rows = rows.permute(0, 3, 1, 2)
        outputs, memory = self.actor.forward(rows, list(given))
        if self.actor.output_kind == "actions":
            return outputs, *stacks, *memory
        allowed = outputs if masks is None else outputs.masked_fill(~masks, -torch.inf)
        return allowed.argmax(dim=1), outputs, *stacks, *memory


def _normalized(rows: torch.Tensor, wrapper: Normalize) -> torch.Tensor:
    # Many runtimes lack float64. A feature that hardly varies would magnify the rounding of its
    # mean, so the mean is taken off in two parts.
    coarse = wrapper.statistics.mean.astype(np.float32)
    parts = (coarse, wrapper.statistics.mean - coarse, wrapper.scale())
    mean, rest, scale = (torch.tensor(part, dtype=torch.float32) for part in parts)
    return ((rows - mean - rest) / scale).clamp(-wrapper.clip, wrapper.clip)


def write_onnx(
    path: Path, actor: Sb3Actor, wrappers: Wrappers, samples: np.ndarray, about: dict[str, object]
) -> None:
    with needs_extra("onnx"):
        import onnx
        from onnx.reference import ReferenceEvaluator

    # A copy, since a live policy may be on a GPU, and is not ours to move.
    graph = _Graph(Sb3Actor(copy_module(actor.policy).cpu()), wrappers).eval()
    inputs = {"observation": samples}
    if actor.uses_masks:
        inputs["action_masks"] = np.ones((len(samples), actor.policy.action_space.n), np.bool_)
    stacks = [stack.astype(np.float32) for stack in wrap(samples, wrappers)[1]]
    state = {f"frames{place or ''}": stack for place, stack in enumerate(stacks)}
    state |= zip(("hidden", "cell"), actor.new_memory(len(samples)), strict=False)
    inputs |= state
    outputs = ["action"] if actor.output_kind == "actions" else ["action", actor.output_kind]
    outputs += [f"next_{name}" for name in state]

    model = onnx.load_from_string(
        _traced(graph, {name: array[:2] for name, array in inputs.items()}, outputs)
    )
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in about.items()})
    # A trace keeps only the branches that it took, so it is tried on other rows, and more of them.
    with torch.no_grad():
        expected = [tensor.numpy() for tensor in graph(*map(torch.tensor, inputs.values()))]
    with np.errstate(all="ignore"):
        written = ReferenceEvaluator(model).run(None, inputs)
    assert isinstance(written, list)
    for ours, theirs in zip(written, expected, strict=True):
        is_number = theirs.dtype.kind == "f"  # a move can differ where two are rated alike
        if ours.shape != theirs.shape or (is_number and not np.allclose(ours, theirs, 1e-3, 1e-3)):
            raise checks.BadValue(
                "this policy cannot be written as ONNX: which steps its net takes depends on "
                "its input"
            )
    with replacing(path, follow_link=True) as draft:
        draft.write_bytes(model.SerializeToString())


def _traced(graph: _Graph, inputs: dict[str, np.ndarray], outputs: list[str]) -> bytes:
    """By torch's tracing exporter, which needs no other package and takes a moment."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # what they warn of is checked afterwards
        try:
            torch.onnx.export(
                graph,
                tuple(map(torch.tensor, inputs.values())),
                file,  # type: ignore[arg-type]
                input_names=list(inputs),
                output_names=outputs,
                dynamic_axes={name: {0: "batch"} for name in (*inputs, *outputs)},
                opset_version=_OPSET,
                dynamo=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise checks.BadValue(f"this policy cannot be written as ONNX: {error}") from None
    return file.getvalue()
