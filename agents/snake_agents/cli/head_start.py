"""Work for other cores while a command imports its own libraries."""

import importlib
from contextlib import AbstractContextManager

#: More may have no task to do.
_MOST_EARLY = 4


def for_ranking(workers: int | None) -> AbstractContextManager[None]:
    """The workers that will play the agents make their imports now."""
    from snake_agents.evaluation.workers import count_workers, head_start

    count = min(count_workers(workers), _MOST_EARLY)
    module = "snake_agents.marking.review"
    return head_start(count if count > 1 else 0, importlib.import_module, module)


def for_training(game: str) -> AbstractContextManager[None]:
    """A spare core compiles a dense net's kernels, and the agents that the run is ranked beside."""
    from snake_agents.evaluation.workers import count_workers, head_start

    return head_start(min(count_workers(None) - 1, 1), _compile_ahead, game)


def _compile_ahead(game: str) -> None:
    from snake_agents.evaluation.episodes import evaluate
    from snake_agents.policies.frozen_net import rows_kernel
    from snake_agents.profiles.registry import profile_of
    from snake_agents.training.fast import kernels

    _ = kernels.forward.compiled, kernels.backward.compiled, kernels.adam.compiled
    rows_kernel()
    for name in profile_of(game).baselines:
        evaluate(name, game, 1, max_episode_steps=1)
