"""Splitting separated text into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from infotree.data.reading.grid import HEAD_ROWS, TEXT, Grid
from infotree.data.reading.request import Request

SEPARATORS = "\t;|, "  # Where two fit equally, the one less likely to be inside a value wins.
EXCEL_HINT = re.compile(r'"?sep=(.)"?[ \t]*\n', re.IGNORECASE)
LINE = re.compile(r"[^\n]*\n")
QUOTED = r'"(?:[^"]|"")*+"'
DECIMAL_COMMA = re.compile(r"(?<![^\s;|])\W?[\d.]++,\d++(?![^\s;|%])")
BLOCK_BYTES = 1 << 23


def split_text(text: str, request: Request) -> Grid:
    """Return the cells of `text`."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.endswith("\n"):
        text += "\n"
    separator = request.separator
    if hint := EXCEL_HINT.match(text):
        separator = separator or hint[1]
        text = text[hint.end() - 1 :]
    head = [line[0] for line in islice(LINE.finditer(text), HEAD_ROWS)]
    separator = separator or _choose_separator(head, request)
    aligned = separator == " " and _is_aligned(head)

    records = _records(text, separator, aligned)
    parsed = list(islice(records, HEAD_ROWS))
    rest = None
    if len(parsed) == HEAD_ROWS and not aligned:
        _, last, end = parsed[-1]
        rest = _regular_columns(text[end:], separator, len(last))
    if rest is None:
        parsed += records
    grid = Grid.from_rows([row for _, row, _ in parsed], [line for line, _, _ in parsed])
    if rest is not None:
        count = len(rest[0])
        rest += [pa.chunked_array([pa.repeat("", count).cast(TEXT)])] * (
            len(grid.columns) - len(rest)
        )
        grid = Grid(
            [
                pa.chunked_array(a.chunks + b.chunks)
                for a, b in zip(grid.columns, rest, strict=True)
            ],
            np.append(grid.lines, text.count("\n", 0, end) + 1 + np.arange(count)),
            np.append(grid.widths, np.full(count, len(last))),
        )
    grid.separator = separator
    return grid


def _choose_separator(head: list[str], request: Request) -> str:
    """Return the separator that gives the most lines the same number of cells."""
    lines = [line.strip(" \n") for line in re.sub(QUOTED, "q", "".join(head)).split("\n")]
    if lines[0] in request.types:  # One known column, whose values may hold anything.
        return "\t"
    lines = [line for line in lines if line and not line.startswith("# ")]
    punctuated = [re.search("[,;|]", DECIMAL_COMMA.sub("", line)) is not None for line in lines]

    def score(separator: str) -> float:
        counts = [len(x.split()) - 1 if separator == " " else x.count(separator) for x in lines]
        usual = Counter(count for count in counts if count > 0).most_common(1)
        if not usual:
            return 0
        share = usual[0][1] / len(lines)
        if separator == " ":
            # Spaces are mostly inside values, so they must be the only thing that fits.
            return share * (share > 1 / 2 and sum(punctuated) < len(lines) / 2)
        if separator == "," and not any("," in DECIMAL_COMMA.sub("", line) for line in lines):
            return share / 2
        return share

    best = max(SEPARATORS, key=score)
    return best if score(best) else "\t"


def _is_aligned(head: list[str]) -> bool:
    """Return whether runs of blanks separate the cells, so that two in a row hide no empty cell."""
    lines = [re.sub(QUOTED, "q", line) for line in head if line.strip()]
    return len({line.count(" ") for line in lines}) != 1 or any(
        "\t" in line or (k == 0 and "  " in line) for k, line in enumerate(lines)
    )


def _records(text: str, separator: str, aligned: bool) -> Iterator[tuple[int, list[str], int]]:
    """Yield each row's first line number, its cells, and where it ends in `text`."""
    end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in LINE.finditer(text):
            end = line.end()
            yield line[0].replace("\t", " ").strip() + "\n" if aligned else line[0]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=aligned or separator != " ")
    mark = r" \t" if aligned else re.escape(separator)
    cell = rf'(?:[ ]*+{QUOTED}[ ]*?|[^"\n{mark}][^\n{mark}]*+|)'
    well_quoted = re.compile(rf"{cell}(?:[{mark}]{cell})*+\n")
    number, start = 1, 0
    try:
        for row in reader:
            # A stray quote would quietly swallow the rows up to the next one.
            spans_lines = reader.line_num > number or (row and row[-1].endswith("\n"))
            if spans_lines and not well_quoted.fullmatch(text, start, end):
                raise csv.Error
            yield number, row, end
            number, start = reader.line_num + 1, end
    except csv.Error:
        raise ValueError(
            f"Line {number} opens a quote that is not closed, or has a cell of over "
            f"{csv.field_size_limit():,} characters. Close the quote, and double any inside it."
        ) from None


def _regular_columns(text: str, separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """Split `text` with Arrow, which is much faster, provided that each line is a whole row."""
    if not (width and separator.isascii()) or ('"' in text and f'{separator} "' in text):
        return None
    names = [str(k) for k in range(width)]
    try:
        table = arrow_csv.read_csv(
            # The extra empty line goes missing if the last row leaves a quote open.
            pa.BufferReader(text.encode() + b"\n"),
            arrow_csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values='"' in text
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return table[:-1].columns if len(table) == text.count("\n") + 1 else None
