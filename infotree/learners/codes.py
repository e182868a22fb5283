"""Columns of codes, such as tickets, whose values are too rare to learn from one by one.

Rows that share a code often share their class, so a code looks like an excellent predictor, even
on held-out rows. But new rows bring new codes. The rare values therefore count as one value,
which must go wherever new values go.
"""

import numpy as np
from numpy.typing import NDArray

from infotree.data.encoding import Encoded
from infotree.data.schema import Kind

FEWEST_CODES = 20
ROWS_PER_CODE = 5  # A column whose values average fewer rows holds codes.
COMMON_ROWS = 20  # A code with this many rows is a category in its own right.
NOTE = f"holds codes: those with fewer than {COMMON_ROWS} rows are treated as new values"


def pool_rare_codes(table: Encoded) -> dict[int, NDArray[np.intp]]:
    """Write each column's first rare code for all its rare codes, in place, and note that.

    Return the rare codes of each such column.
    """
    found = {}
    for j in table.usable_columns:
        column, ranks = table.columns[j], table.ranks[j]
        if column.column.kind == Kind.NOMINAL and column.n_ranks > FEWEST_CODES:
            sizes = np.bincount(ranks, minlength=column.n_ranks)[1:]
            if np.count_nonzero(sizes) >= max(FEWEST_CODES, (sizes.sum() + 1) / ROWS_PER_CODE):
                found[j] = np.flatnonzero(sizes < COMMON_ROWS)
                ranks[np.isin(ranks, found[j] + 1)] = found[j][0] + 1
                table.columns[j] = column._replace(note=NOTE)
    return found
