"""What to play when no good move is left."""

from snake_agents.grid.heuristics import MANHATTAN
from snake_agents.grid.search import DEPTH_FIRST, Query, Workspace, search
from snake_env.core.jit import compiled
from snake_env.grid.board import NEVER, Board, Rules, food_distance, neighbour


@compiled
def longest_survival(rules: Rules, board: Board, space: Workspace, budget: int) -> int:
    """The heading that lives longest; of those that outlive the body, the one nearest to food."""
    horizon, share = board.state.length + 1, max(budget // 3, 1)
    best, best_rank = board.state.heading, (0, 0)
    for heading in range(4):
        query = Query(DEPTH_FIRST, (MANHATTAN, MANHATTAN), True, share, NEVER, horizon, heading)
        result = search(rules, board, space, query, space.all_exits)
        steps = horizon if result.found else space.nodes[result.node].depth
        distance = food_distance(rules, board, neighbour(rules, board, board.state.head, heading))
        if (steps, -distance) > best_rank:
            best, best_rank = heading, (steps, -distance)
    return best
