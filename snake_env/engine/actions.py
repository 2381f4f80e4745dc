"""Actions on their way into a kernel, and masks on their way out."""

from collections.abc import Callable

import numpy as np

from snake_env.compiler.jit import inlined
from snake_env.support.checks import BadType, BadValue


def unwrapped_number(action: object) -> object:
    """An array or a tensor of one number as that number, as `predict` on one row gives it."""
    if hasattr(action, "shape") and (array := np.asarray(action)).size == 1:
        return array.item()
    return action


def store_actions(
    actions: np.ndarray, store: np.ndarray, choices: int, ended: Callable[[], np.ndarray], row: str
) -> None:
    """Check the actions, but for those of rows that have `ended`, and copy them into `store`.

    `choices` is 0 for continuous actions. `row` is what an error calls a row.
    """
    is_discrete = choices > 0
    if actions.dtype.kind not in ("iu" if is_discrete else "iuf") and actions.size:
        kind = "whole numbers" if is_discrete else "numbers"
        raise BadType(f"actions must be {kind}, not {actions.dtype.name}")
    if actions.shape != store.shape:
        shape, given = store.shape, actions.shape
        if row == "env" and len(store) == 1 and given[:1] == (1,):  # a single env's have no rows
            shape, given = shape[1:], given[1:]
        raise BadValue(f"actions must have shape {shape}, not {given}")
    store[:] = actions
    if not is_discrete:
        if np.isfinite(store).all():
            return
        is_bad, wanted = ~np.isfinite(store).all(axis=1), "finite"
    else:
        unsigned = store.view(np.uint64)  # so that a negative action is too large
        if not len(store) or unsigned[unsigned.argmax()] < choices:
            return
        is_bad, wanted = unsigned >= choices, f"0 to {choices - 1}"
    if len(bad := np.flatnonzero(is_bad & ~ended())):
        raise BadValue(f"an action must be {wanted}; {row} {bad[0]} got {actions[bad[0]]}")


@inlined
def fill_mask(is_fatal: Callable, params: tuple, board: tuple, mask: np.ndarray) -> None:
    """False for each action that dies at once; all True when every action does."""
    doomed = True
    for action in range(len(mask)):
        mask[action] = not is_fatal(params, board, action)
        doomed &= not mask[action]
    for action in range(len(mask)):
        mask[action] |= doomed
