"""Follows a Hamiltonian cycle: a closed path through every cell. It is slow, and always wins.

Try it: snake watch grid --agent hamiltonian.py --thoughts
It needs a board without walls, and with at least one even side; no other open board has a cycle.
To beat it in steps, let a short snake skip ahead on the cycle, but never past its tail or the food.
"""

from snake_agents import show_path

OPTIONS = {"actions": "absolute"}
STEPS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}


def cycle_of(height, width):
    """The cells in order: to and fro along the rows, and home up the first column."""
    if height % 2 and width % 2:
        raise ValueError("a board with two odd sides has no Hamiltonian cycle")
    if height % 2:
        return [(row, column) for column, row in cycle_of(width, height)]
    cells = []
    for row in range(height):
        columns = range(1, width) if row % 2 == 0 else range(width - 1, 0, -1)
        cells += [(row, column) for column in columns]
    return cells + [(row, 0) for row in reversed(range(height))]


class Hamiltonian:
    def __init__(self, board):
        self.cycle = cycle_of(*board.size)
        self.place = {cell: place for place, cell in enumerate(self.cycle)}

    def act(self, board):
        show_path([*self.cycle, self.cycle[0]])
        (row, column), body = board.head, board.body
        cells = {move: (row + down, column + right) for move, (down, right) in STEPS.items()}
        # At the start the body may lie across the cycle. The tail's cell will be free in time.
        taken = body[1:-1] or body[1:]
        moves = [move for move, cell in cells.items() if cell in self.place and cell not in taken]

        def steps_ahead(move):
            return (self.place[cells[move]] - self.place[row, column]) % len(self.cycle)

        return min(moves, key=steps_ahead, default="up")
