"""A board or an env that ends a notebook's cell shows as a picture.

It goes through IPython's table of formatters, because wrappers pass on no `_repr_png_`.
"""

from snake_env.support.notebook import running_shell

#: By name, so that none has to be imported. Each library's wrappers derive from its env.
_SHOWN_TYPES = (
    "gymnasium.core.Env",
    "gymnasium.vector.vector_env.VectorEnv",
    "pettingzoo.utils.env.AECEnv",
    "pettingzoo.utils.env.ParallelEnv",
    "stable_baselines3.common.vec_env.base_vec_env.VecEnv",
    "snake_env.adapters.batched.ShowsBoards",
    "snake_env.views.view.View",
)


def register_cell_pictures() -> None:
    formatter = running_shell().display_formatter.formatters["image/png"]
    for name in _SHOWN_TYPES:
        if name not in formatter:
            formatter.for_type(name, _png)


def _png(shown: object) -> bytes | None:
    """The picture of a board, or of an env's first board. Before a reset there is none."""
    if own_picture := getattr(shown, "_repr_png_", None):  # a formatter would hide it
        return own_picture()

    from gymnasium.error import ResetNeeded

    from snake_env.engine.batch import Batch
    from snake_env.rendering.renderer import png_of
    from snake_env.views.view import View

    batch = getattr(getattr(shown, "unwrapped", shown), "batch", None)
    board = batch.view(0) if isinstance(batch, Batch) else shown
    if not isinstance(board, View):
        return None
    try:
        return png_of(board._game.draw(board))
    except ResetNeeded:
        return None
