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
    from tabulate import tabulate

    # Given as headers, the first row would be padded by two more spaces.
    rule, head, *body, _ = tabulate(
        [list(map(visible, row)) for row in rows],
        colalign=["left" if side == "l" else "right" for side in sides.ljust(len(rows[0]))],
        disable_numparse=True,
        preserve_whitespace=True,
    ).split("\n")
    return "\n".join([head, *[rule] * ruled, *body])
