"""Work that a command hands to other processes before its own slow imports."""

from contextlib import AbstractContextManager

import typer


def for_workers(context: typer.Context, workers: int | None) -> int | None:
    """The callback of --workers."""
    from snake_agents.evaluation.workers import starting_early

    context.with_resource(starting_early(workers))
    return workers


def for_training(game: str, algo: str) -> AbstractContextManager[None]:
    """While the command imports torch and compiles the game, a spare core compiles the rest."""
    from snake_agents.evaluation.workers import in_background

    return in_background(_compile_for_training, game, algo)


def _compile_for_training(game: str, algo: str) -> None:
    """Its errors are dropped: the command meets them too, and reports them."""
    from snake_agents.base.registry import profile_of
    from snake_agents.evaluation.ranking import compile_agent
    from snake_agents.training.precompiling import kernels_for
    from snake_env.engine.batch import Batch
    from snake_env.engine.registry import find_id, make_game

    for compile_kernel in kernels_for(algo):
        compile_kernel()
    for name in profile_of(game).baselines:
        compile_agent(name, find_id(game), {})
    Batch(make_game(game), 1)
