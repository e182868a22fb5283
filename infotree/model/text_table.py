"""Tables as plain text, in columns that line up in a terminal."""

from collections.abc import Sequence

from infotree.model.wording import visible


def aligned(rows: Sequence[Sequence[str]], sides: str = "l", *, ruled: bool = False) -> str:
    """Return a table, one row to a line, and if `ruled` with dashes under the first.

    `sides` has "l" or "r" for each of the first columns; any others go to the right.

    >>> print(aligned([["Name", "Rows"], ["好瓜", "8"]]))
    Name  Rows
    好瓜     8
    """
    from wcwidth import wcswidth  # Its tables are slow to load, and fitting needs none.

    columns = []
    for side, *column in zip(sides.ljust(len(rows[0])), *rows, strict=False):
        cells = list(map(visible, column))
        widths = [len(cell) if cell.isascii() else wcswidth(cell) for cell in cells]
        widest, pad = max(widths), str.ljust if side == "l" else str.rjust
        head, *body = [pad(c, len(c) + widest - n) for c, n in zip(cells, widths, strict=True)]
        columns.append([head, *["-" * widest] * ruled, *body])
    return "\n".join(["  ".join(line).rstrip() for line in zip(*columns, strict=True)])
