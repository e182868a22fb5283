"""Tables as plain text, in columns that line up in a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len

from infotree.model.wording import visible


def aligned(rows: Sequence[Sequence[str]], sides: str = "l", *, ruled: bool = False) -> str:
    """Return a table, one row to a line, and if `ruled` with dashes under the first.

    `sides` has "l" or "r" for each of the first columns; any others go to the right.

    >>> print(aligned([["Name", "Rows"], ["好瓜", "8"]]))
    Name  Rows
    好瓜     8
    """
    rows = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if ruled:
        rows.insert(1, ["-" * width for width in widths])
    lines = []
    for row in rows:
        cells = []
        for cell, width, side in zip(row, widths, sides.ljust(len(widths), "r"), strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(cell + gap if side == "l" else gap + cell)
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
