import numpy as np
import pytest

from orexis import InputError, capacity

THICK = "#####\n#..##\n#...#\n#####\n"
# One step reaches a cell itself and its open neighbours.
THICK_REACH = [[3, 3, np.nan], [3, 4, 2]]
THIN_REACH = [[3, 3, 3], [2, 2, 3]]


def reach(drawing):
    return (2 ** capacity(drawing, 1).map).round(9)


@pytest.mark.parametrize(
    "drawing",
    [
        THICK,
        THICK.replace("\n", "\r\n"),
        THICK.replace(".", " "),
        THICK.replace("#", "█"),
        THICK.replace("\n", "  \n\n"),
        "\n\n    " + THICK.replace("\n", "\n    "),
        "..#\n...",
        "S.#\n..g\n",
        "# # # # #\n# . . # #\n# . . . #\n# # # # #\n",
    ],
)
def test_walls_that_fill_cells(drawing):
    np.testing.assert_array_equal(reach(drawing), THICK_REACH)


@pytest.mark.parametrize(
    "drawing",
    [
        "#######\n#. . .#\n# ### #\n#.#. .#\n#######",
        "+--+--+--+\n|        |\n+  +--+  +\n|  |     |\n+--+--+--+",
        "+---+---+---+\n  S         |\n+   +---+   +\n|   |     G  \n+---+---+---+",
    ],
)
def test_walls_between_cells(drawing):
    np.testing.assert_array_equal(reach(drawing), THIN_REACH)


def test_a_file_with_a_byte_order_mark(tmp_path):
    (path := tmp_path / "maze.txt").write_text(THICK, encoding="utf-8-sig")
    np.testing.assert_array_equal(reach(path), THICK_REACH)


@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        ("\n \n", "empty"),
        ("###\n###", "cells of floor, not 0"),
        ("My maze\n" + THICK, "Line 1 has 'M'"),
        ("....\n...\n....", "Line 2 has 3 cells, where others have 4"),
        ("+--+--+\n|   |  |\n+--+--+", "Line 2 doesn't line up"),
    ],
)
def test_a_drawing_that_is_unclear_is_refused(drawing, message):
    with pytest.raises(InputError, match=message):
        capacity(drawing, 1)


@pytest.mark.parametrize(
    ("drawing", "cells"),
    [
        ("#####\n#S G#\n#####", 3),
        ("#  \n   \n  #", 7),
        ("S G\n   \n# #", 7),
        (" # \n   \n # ", 7),
        ("   \n # \n   \n", 8),
    ],
)
def test_every_space_that_is_floor_counts(drawing, cells):
    assert len(capacity(drawing, 1).worlds[0].cells) == cells
