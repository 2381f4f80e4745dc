"""Work that a command hands to other processes before its own slow imports."""

import typer


def for_workers(context: typer.Context, workers: int | None) -> int | None:
    """The callback of --workers."""
    from snake_agents.evaluation.workers import starting_early

    context.with_resource(starting_early(workers))
    return workers
