"""The DataFrame that `segments` returns, and how it prints and saves."""

import html
import math
import os
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from infotree.explain.reasons import joined
from infotree.model.text_table import aligned
from infotree.model.wording import amount_text, percent_text, rounded_down, visible

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
SHOWN_IN_REPR, NARROWEST_RULE = 60, 30

# Each column's heading when printed, and how its figures are written.
PRINTED: dict[str, tuple[str, Callable[[Any], str]]] = {
    "rows": ("Rows", amount_text),
    "weight": ("Weight", amount_text),
    "share": ("Share", percent_text),
    "rate": ("Rate", percent_text),
    "rate_low": ("Low", percent_text),
    "rate_high": ("High", percent_text),
    "lift": ("Lift", "{:.2f}".format),
    "probability": (
        "Score",
        lambda p: np.format_float_positional(rounded_down(p, 3), min_digits=3),
    ),
    "training_rows": ("Training", amount_text),
    "training_share": ("Share", percent_text),
    "training_rate": ("Rate", percent_text),
    "stability": ("PSI", "{:.3f}".format),
}


class Segments(pd.DataFrame):
    """A DataFrame that prints its rules whole and its rates as percentages."""

    @property
    def _constructor(self) -> type["Segments"]:
        return Segments

    def to_text(self, *, width: int | None = None) -> str:
        """Return the table as aligned text; if it is wider than `width`, with the rules below."""
        cells = self._cells()
        parts = [aligned(cells, "r" * len(cells[0][:-1]) + "l")]
        if width and max(map(len, parts[0].splitlines())) > width:
            room = max(width - max(len(row[0]) for row in cells) - 2, NARROWEST_RULE)
            rules = [
                ["" if place else row[0], line]
                for row in cells
                for place, line in enumerate(
                    textwrap.wrap(visible(row[-1]), room, break_on_hyphens=False)
                )
            ]
            parts = [aligned([row[:-1] for row in cells], "r"), aligned(rules, "rl")]
        notes = "\n".join(map(visible, self.attrs.get("notes", [])))
        return "\n\n".join([*parts, notes]).rstrip()

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write .csv, .tsv, .xlsx or .parquet, in which no text is a formula; return the path."""
        from infotree.io.writer import write_table

        if Path(path).suffix.lower() not in SUFFIXES:
            raise ValueError(f"Cannot write {path}: end its name with {joined(SUFFIXES, 'or')}.")
        return write_table(pd.DataFrame(self).reset_index(), Path(path), "segments")

    def _cells(self) -> list[list[str]]:
        columns = [["Leaf", *map(str, self.index)]]
        for name, values in self.drop(columns="rule").dropna(axis=1, how="all").items():
            head, text = PRINTED[name]
            columns.append([head, *("-" if math.isnan(each) else text(each) for each in values)])
        return list(map(list, zip(*columns, ["Rule", *self["rule"]], strict=True)))

    def _is_as_made(self) -> bool:
        """Whether it still has the shape that `_cells` knows, after whatever pandas did to it."""
        figures = self.select_dtypes("number").columns
        return (
            self.index.name == "leaf"
            and [name for name in self if name not in PRINTED or name not in figures] == ["rule"]
            and all(isinstance(rule, str) for rule in self["rule"])
        )

    def __str__(self) -> str:
        return self.to_text() if self._is_as_made() else super().__repr__()

    def __repr__(self) -> str:
        if not self._is_as_made() or (more := len(self) - SHOWN_IN_REPR) <= 0:
            return str(self)
        return f"{self.head(SHOWN_IN_REPR)}\n… and {more:,} more; print() shows them all."

    def _repr_html_(self) -> str | None:
        if not self._is_as_made():
            return super()._repr_html_()
        heads, *body = self._cells()
        with pd.option_context("display.max_colwidth", None):
            table = pd.DataFrame(body, columns=heads).to_html(index=False, max_rows=SHOWN_IN_REPR)
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.attrs.get("notes", []))
        # The class names stop MathJax from taking two dollar signs for a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'
