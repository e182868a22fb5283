"""A file's cells as text, before anything is known about headers or types."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infotree.io.cells import TEXT, all_tidied, as_list, as_mask

HEAD_ROWS = 200  # Rows that are looked at to choose the separator and find the header.
MAX_COLUMNS = 1_000_000
MAX_PADDING = 50_000_000  # Empty cells that may be made up to even out the rows.


@dataclass
class Grid:
    """Rows of text, with each one's line in the file and the number of cells that it had."""

    cells: pa.Array  # Column after column, so that a call to Arrow can serve them all.
    n_columns: int
    lines: np.ndarray
    widths: np.ndarray
    separator: str | None = None  # None for a sheet.

    @classmethod
    def from_columns(cls, columns: Sequence[Sequence[str]], lines: Sequence[int]) -> "Grid":
        """Return the grid of `columns`, which are equally long."""
        cells = pa.array(list(chain.from_iterable(columns)), TEXT)
        return cls(
            cells, len(columns), np.array(lines, np.int64), np.full(len(lines), len(columns))
        )

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str | None]], lines: Sequence[int]) -> "Grid":
        """Return the grid of `rows`, padding short ones with empty cells."""
        widths = np.array(list(map(len, rows)), dtype=np.int64)
        if widths.max(initial=0) > MAX_COLUMNS:
            raise ValueError(
                f"Line {lines[int(widths.argmax())]} has {widths.max():,} cells, and the limit is "
                f"{MAX_COLUMNS:,}. Check the line ends, or save the table as Parquet."
            )
        if widths.max(initial=0) * len(rows) > widths.sum() + MAX_PADDING:
            raise ValueError(
                f"Line {lines[int(widths.argmax())]} has {widths.max():,} cells, far more than "
                "the other lines. Correct or remove it."
            )
        cells = pa.array(list(chain.from_iterable(zip_longest(*rows, fillvalue=""))), TEXT)
        return cls(cells, int(widths.max(initial=0)), np.array(lines, np.int64), widths)

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, k: int) -> pa.Array:
        return self.cells.slice(k * len(self), len(self))

    def followed_by(self, rest: pa.Table, line: int) -> "Grid":
        """Return these rows and then those of `rest`, which start at `line` and may be narrower."""
        below = [column.chunks for column in rest.columns]
        if narrower := self.n_columns - len(below):
            below += [[pa.repeat(pa.scalar("", TEXT), len(rest))]] * narrower
        pieces = [piece for k, chunks in enumerate(below) for piece in (self.column(k), *chunks)]
        lines = np.append(self.lines, line + np.arange(len(rest)))
        widths = np.append(self.widths, np.full(len(rest), rest.num_columns))
        return Grid(pa.concat_arrays(pieces), self.n_columns, lines, widths, self.separator)

    def select(self, keep: np.ndarray) -> "Grid":
        """Return the rows where `keep` is true."""
        rows = np.flatnonzero(keep)
        if len(rows) > HEAD_ROWS and rows[-1] - rows[0] < len(rows):  # Copying runs is quicker.
            runs = (self.column(k).slice(rows[0], len(rows)) for k in range(self.n_columns))
            cells = pa.concat_arrays(runs)
        else:
            cells = self.cells.filter(np.tile(keep, self.n_columns))
        return Grid(cells, self.n_columns, self.lines[keep], self.widths[keep], self.separator)

    def _across(self, rows: np.ndarray) -> pa.Array:
        """Return the cells of some rows, row after row."""
        return self.cells.take((rows[:, None] + len(self) * np.arange(self.n_columns)).ravel())

    def rows(self, start: int, stop: int) -> list[list[str]]:
        """Return some rows, with their cells tidied."""
        cells = all_tidied(as_list(self._across(np.arange(start, min(stop, len(self))))))
        return [cells[k : k + self.n_columns] for k in range(0, len(cells), self.n_columns or 1)]

    def filled(self) -> np.ndarray:
        """Return which cells hold anything, as columns × rows."""
        lengths = pc.binary_length(pc.utf8_trim_whitespace(self.cells)).to_numpy()
        return lengths.reshape(self.n_columns, len(self)) > 0

    def matching(self, row: Sequence[str]) -> np.ndarray:
        """Return which rows hold just the cells of `row`."""
        if not self.n_columns:
            return np.ones(len(self), dtype=bool)
        wanted = pa.array(row, TEXT)
        same = as_mask(pc.equal(pc.utf8_trim_whitespace(self.column(0)), wanted[0]))
        if count := same.sum():
            cells = pc.utf8_trim_whitespace(self._across(np.flatnonzero(same)))
            equal = pc.equal(cells, wanted.take(np.tile(np.arange(len(row)), count)))
            same[same] = as_mask(equal).reshape(count, -1).all(axis=1)
        return same
