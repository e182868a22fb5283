"""A file's cells as text, before anything is known about headers or types."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

HEAD_ROWS = 200  # Rows that are looked at to choose the separator and find the header.
MAX_COLUMNS = 100_000
MAX_PADDING = 50_000_000  # Empty cells that may be made up to even out the rows.
TEXT = pa.large_string()


@dataclass
class Grid:
    """Columns of text, with each row's line in the file and the number of cells that it had."""

    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    widths: np.ndarray
    separator: str | None = None  # None for a sheet.

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> "Grid":
        """Return the grid of `rows`, padding short ones with empty cells."""
        widths = np.array([len(row) for row in rows], dtype=np.int64)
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
        columns = [pa.chunked_array([cells], TEXT) for cells in zip_longest(*rows, fillvalue="")]
        return cls(columns, np.array(lines, dtype=np.int64), widths)

    def __len__(self) -> int:
        return len(self.lines)

    def followed_by(self, rest: "Grid") -> "Grid":
        """Return these rows and then those of `rest`, which may be narrower."""
        padding = [pa.chunked_array([pa.repeat(pa.scalar("", TEXT), len(rest))])]
        below = rest.columns + padding * (len(self.columns) - len(rest.columns))
        return Grid(
            [
                pa.chunked_array(a.chunks + b.chunks)
                for a, b in zip(self.columns, below, strict=True)
            ],
            np.append(self.lines, rest.lines),
            np.append(self.widths, rest.widths),
            self.separator,
        )

    def rows(self, start: int, stop: int) -> list[list[str]]:
        """Return some rows, with their cells tidied."""
        chunks = [chunk for column in self.columns for chunk in column[start:stop].chunks]
        cells = tidy(pa.chunked_array(chunks, TEXT).combine_chunks()).to_pylist()
        height = len(cells) // len(self.columns)
        return [cells[k::height] for k in range(height)]

    def select(self, keep: np.ndarray) -> "Grid":
        """Return the rows where `keep` is true."""
        places = np.flatnonzero(keep)
        if len(places) and places[-1] - places[0] + 1 == len(places):  # A slice copies nothing.
            columns = [column[places[0] : places[-1] + 1] for column in self.columns]
        else:
            columns = [column.filter(keep) for column in self.columns]
        return Grid(columns, self.lines[keep], self.widths[keep], self.separator)

    def matching(self, row: Sequence[str], among: np.ndarray | bool = True) -> np.ndarray:
        """Return which rows, of those marked in `among`, hold just the cells of `row`."""
        same = np.full(len(self), among)
        for column, cell in zip(self.columns, row, strict=True):
            if same.any():
                cells = column if same.all() else column.filter(same)
                same[same] = pc.equal(trim(cells), cell).to_numpy()
        return same


def trim(cells: pa.Array) -> pa.Array:
    """Return `cells` without the padding around them."""
    return pc.utf8_trim_whitespace(cells)


def tidy(cells: pa.Array) -> pa.Array:
    """Return `cells` trimmed, and spelled alike wherever they look alike."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return trim(cells)
    # Arrow's own utf8_normalize does not compose accents in every release.
    spelled = [
        cell and unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip("\ufeff\u200b")
        for cell in cells.to_pylist()
    ]
    return trim(pa.array(spelled, TEXT))


def fits(cells: pa.Array, pattern: str) -> np.ndarray:
    """Return which cells match the whole of `pattern`, in any letter case."""
    found = pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def only(cells: pa.Array, keep: np.ndarray) -> pa.Array:
    """Return `cells`, missing wherever `keep` is false."""
    return pc.if_else(keep, cells, None)
