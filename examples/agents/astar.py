"""A* in plain Python: on every step it finds a shortest path to food, and starts along it.

Try it: snake watch grid --agent astar.py --thoughts
Change `estimate`, and see which cells the search explores. The built-in A* can borrow it:
    snake eval grid --search --agent astar --agent astar:heuristic=astar.py:estimate
To beat it, refuse a path after which the head cannot reach the tail.
"""

import heapq

from snake_agents import show_cells, show_path

OPTIONS = {"actions": "absolute"}
STEPS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}


def estimate(board, row, column):
    """The heuristic: the steps from this cell to the nearest food, if nothing were in the way."""
    height, width = board.size
    least = height + width
    for food_row, food_column in board.food:
        rows, columns = abs(food_row - row), abs(food_column - column)
        if board.wrap:
            rows, columns = min(rows, height - rows), min(columns, width - columns)
        least = min(least, rows + columns)
    return least


def act(board):
    (height, width), food = board.size, board.food
    walls, free_in = board.walls, board.free_in
    neck = board.body[1:2]

    def ways_on(cell, steps):
        """Each move that can be made from `cell` as step number `steps`, and where it leads."""
        for move, (down, right) in STEPS.items():
            row, column = cell[0] + down, cell[1] + right
            if board.wrap:
                row, column = row % height, column % width
            if not (0 <= row < height and 0 <= column < width) or walls[row, column]:
                continue
            # The body moves on as we go, so a cell is in the way only until it is free.
            if free_in[row, column] <= steps and (steps > 1 or (row, column) not in neck):
                yield move, (row, column)

    # Each entry is (steps so far + estimate, estimate, path, first move). The least comes first.
    queue, explored = [(0, 0, [board.head], None)], set()
    while queue:
        _, _, path, first_move = heapq.heappop(queue)
        if path[-1] in food:
            show_cells(explored)
            show_path(path)
            return first_move
        if path[-1] not in explored:
            explored.add(path[-1])
            for move, cell in ways_on(path[-1], len(path)):
                to_go = estimate(board, *cell)
                heapq.heappush(queue, (len(path) + to_go, to_go, [*path, cell], first_move or move))

    # There is no path, so play for time.
    return next((move for move, _ in ways_on(board.head, 1)), "up")
