"""A column of text, and the few shapes that its cells have.

A cell's shape is the cell with every digit made a 1, unless it is a leading zero: that of
`-0.75` is `-0.11`. Shapes tell numbers, dates and words apart as the cells do, and a million
numbers have only dozens. So Python examines the shapes, and Arrow converts the cells.
"""

import unicodedata
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infotree.data.text import MISSING_MARKERS
from infotree.io.options import advice

TEXT = pa.large_string()
# All of these mean missing among numbers, dates and booleans. In text, the later ones are values.
NO_VALUE = frozenset(
    (*MISSING_MARKERS, "na", "n/a", "nan", "-nan", "+nan", "nat", "null", "none", "<na>", r"\n",
     "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?")
)  # fmt: skip


def as_list(cells: pa.Array) -> list[str]:
    return cells.to_numpy(zero_copy_only=False).tolist()  # Quicker than to_pylist.


def as_mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def fits(cells: pa.Array, pattern: str) -> np.ndarray:
    """Return which cells match the whole of `pattern`, in any letter case."""
    return as_mask(pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$").fill_null(False))


def only(cells: pa.Array, keep: np.ndarray) -> pa.Array:
    """Return `cells`, missing wherever `keep` is false."""
    # Given a slice and a single null, Arrow 18 garbles the text.
    return pc.if_else(keep, cells, pa.nulls(len(cells), TEXT))


def tidied(cell: str) -> str:
    """Return a cell without its padding, and spelled like any that looks the same."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip("\ufeff\u200b")
    return cell.strip()


def all_tidied(cells: list[str]) -> list[str]:
    return list(map(str.strip if "".join(cells).isascii() else tidied, cells))


def tidy(cells: pa.Array) -> pa.Array:
    """Return `tidied` of every cell."""
    cells = pc.utf8_trim_whitespace(cells)
    foreign = as_list(cells.filter(pc.invert(pc.string_is_ascii(cells))).unique())
    return replaced(cells, {cell: new for cell in foreign if (new := tidied(cell)) != cell})


def replaced(cells: pa.Array, changes: Mapping[str, str | None]) -> pa.Array:
    """Return `cells` with some values changed."""
    if not changes:
        return cells
    places = pc.index_in(cells, pa.array(changes.keys(), TEXT))
    return pc.if_else(places.is_null(), cells, pa.array(changes.values(), TEXT).take(places))


def shapes_of(cells: pa.Array) -> pa.Array:
    """Return each cell's shape. This works on the bytes, where a regex takes ten times as long."""
    if not len(cells):
        return cells
    _, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    letters = np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]
    starts = starts - starts[0]
    change = letters - np.uint8(ord("0"))
    digits = change < 10
    follows_digit = np.append(False, digits)
    follows_digit[starts] = False
    digits &= follows_digit[:-1] | (change != 0)
    change -= 1
    change *= digits
    shapes = np.subtract(letters, change, out=change)
    return pa.Array.from_buffers(
        TEXT, len(cells), [None, pa.py_buffer(starts), pa.py_buffer(shapes)]
    )


class Cells:
    """A column's tidied text, each cell's shape, and the distinct shapes."""

    def __init__(self, name: str, text: pa.Array, lines: np.ndarray, shaped: Any = None) -> None:
        self.name, self.raw, self.lines = name, text, lines
        self.notes: list[str] = []
        shaped = shapes_of(text) if shaped is None else shaped
        found = as_list(shaped.unique())
        if found != all_tidied(found):
            text = tidy(text)
            found = as_list((shaped := shapes_of(text)).unique())
        self.text, self.shaped, self.all_shapes = text, shaped, found
        self.shapes = [shape for shape in found if shape.lower() not in NO_VALUE]

    def note(self, text: str, **setting: Any) -> None:
        self.notes.append(advice(text, **setting))

    def respelled(self, changes: Mapping[str, str]) -> "Cells":
        """Return the column with some values changed. Messages still quote what was typed."""
        other = Cells(self.name, replaced(self.text, changes), self.lines)
        other.raw, other.notes = self.raw, self.notes
        return other

    def having(self, shapes: Collection[str]) -> np.ndarray:
        """Return which rows have one of these shapes."""
        if len(shapes) == len(self.all_shapes):
            return np.ones(len(self.text), dtype=bool)
        return as_mask(pc.is_in(self.shaped, pa.array(shapes, TEXT)))

    @cached_property
    def present(self) -> np.ndarray:
        """Which rows hold no kind of missing marker."""
        return self.having(self.shapes)

    def values(self, rows: np.ndarray) -> list[str]:
        """Return the distinct values of some rows."""
        return as_list(self.text.filter(rows).unique())

    def first(self, rows: np.ndarray) -> str:
        """Return where the first of some rows is, and what it holds."""
        row = int(rows.argmax())
        return f"Line {self.lines[row]}: {tidied(self.raw[row].as_py())!r} in {self.name!r}"
