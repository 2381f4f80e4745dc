"""What to play when no good move is left."""

from snake_agents.games.grid.heuristics import MANHATTAN
from snake_agents.games.grid.search import DEPTH_FIRST, Query, Workspace, search
from snake_env.compiler.jit import compiled
from snake_env.grid.board import NEVER, Board, Params, food_distance, neighbour


@compiled
def longest_survival(params: Params, board: Board, space: Workspace, budget: int) -> int:
    """The heading that lives longest; of those that outlive the body, the one nearest to food."""
    horizon, share = board.state.length + 1, max(budget // 3, 1)
    best, best_rank = board.state.heading, (0, 0)
    for heading in range(4):
        query = Query(DEPTH_FIRST, (MANHATTAN, MANHATTAN), True, share, NEVER, horizon, heading)
        result = search(params, board, space, query, space.all_exits)
        steps = horizon if result.found else space.nodes[result.node].depth
        distance = food_distance(params, board, neighbour(params, board, board.state.head, heading))
        if (steps, -distance) > best_rank:
            best, best_rank = heading, (steps, -distance)
    return best
