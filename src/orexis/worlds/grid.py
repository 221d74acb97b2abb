"""Grids drawn in text. Cells are (row, column), from the top left."""

Cell = tuple[int, int]
# Where each move leads from each cell.
Grid = dict[Cell, dict[str, Cell]]

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def read_grid(drawing: str) -> Grid:
    """Cells sit at the odd lines and columns, with walls (#) between."""
    lines = [line.strip() for line in drawing.strip().splitlines()]
    return {
        (row, column): {
            move: (row, column)
            if lines[2 * row + 1 + down][2 * column + 1 + right] == "#"
            else (row + down, column + right)
            for move, (down, right) in MOVES.items()
        }
        for row in range(len(lines) // 2)
        for column in range(len(lines[0]) // 2)
    }
