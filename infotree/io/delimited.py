"""Splitting separated text into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
from pyarrow import csv as arrow_csv

from infotree.io.cells import TEXT
from infotree.io.grid import HEAD_ROWS, Grid
from infotree.io.options import ReadOptions

SEPARATORS = "\t;|, "  # Where two fit equally, the one less likely to be inside a value wins.
EXCEL_HINT = re.compile(rb'"?sep=([\t -~])"?[ \t]*\n', re.IGNORECASE)
QUOTED = r'"(?:[^"]|"")*+"'
DECIMAL_COMMA = re.compile(r"(?<![^\s;|])\W?[\d.]++,\d++(?![^\s;|%])")
BLOCK_BYTES = 1 << 23


def split_text(text: str, options: ReadOptions) -> Grid:
    """Return the cells of some lines."""
    # Python's reader copes with titles and uneven rows. Past the first rows Arrow's takes over
    # if it can.
    data = text.encode()
    separator = options.separator
    if hint := EXCEL_HINT.match(data):
        separator = separator or hint[1].decode()
        data = data[hint.end() - 1 :]
    head = _first_lines(data)
    separator = separator or _choose_separator(head, options)
    aligned = separator == " " and _is_aligned(head)

    records = _records(data, separator, aligned)
    parsed = list(islice(records, HEAD_ROWS))
    rest = None
    if len(parsed) == HEAD_ROWS and not aligned and parsed[-1][2] < len(data):
        _, last, end = parsed[-1]
        rest = _regular_rows(data, end, separator, len(last))
    if rest is None:
        parsed += records
    grid = Grid.from_rows([row for _, row, _ in parsed], [line for line, _, _ in parsed])
    grid.separator = separator
    return grid if rest is None else grid.followed_by(*rest)


def _first_lines(data: bytes) -> list[str]:
    """Return the lines to judge the layout by, with a few more if they end inside a quote."""
    lines = map(bytes.decode, io.BytesIO(data))
    head = list(islice(lines, HEAD_ROWS))
    quotes = "".join(head).count('"')
    while quotes % 2 and len(head) < 2 * HEAD_ROWS and (line := next(lines, "")):
        head.append(line)
        quotes += line.count('"')
    return head


def _choose_separator(head: list[str], options: ReadOptions) -> str:
    """Return the separator that gives the most lines the same number of cells."""
    lines = _without_quoted(head)
    if lines and lines[0].strip() in options.types:  # One known column, whose values hold anything.
        return "\t"
    lines = [line for line in lines if not line.startswith("# ")]
    if lines and lines[0].isalpha() and all(map(DECIMAL_COMMA.fullmatch, lines[1:])):
        return "\t"

    def bare() -> Iterator[str]:
        return (DECIMAL_COMMA.sub("", line) for line in lines)

    def score(separator: str) -> float:
        runs = separator == " " and _is_aligned(head)
        counts = [len(x.split()) - 1 if runs else x.count(separator) for x in lines]
        usual = Counter(count for count in counts if count > 0).most_common(1)
        if not usual:
            return 0
        share = usual[0][1] / len(lines)
        if separator == " " and share > 1 / 2:
            # Spaces are mostly inside values, so they must be the only thing that fits.
            punctuated = [re.search("[,;|]", line) is not None for line in bare()]
            alone = sum(punctuated) < len(lines) / 2 or (share == 1 and not punctuated[0])
            return share * alone
        if separator == "," and not any("," in line for line in bare()):
            return share / 2
        return share * (separator != " ")

    best, record, text = "\t", 0.0, "".join(lines).replace("\t", "\t ")
    for separator in SEPARATORS:
        if record < 1 and separator in text and (share := score(separator)) > record:
            best, record = separator, share
    return best


def _without_quoted(head: list[str]) -> list[str]:
    """Return the rows that hold anything, with a letter in place of each quoted value."""
    return [line for line in re.sub(QUOTED, "q", "".join(head)).split("\n") if line.strip()]


def _is_aligned(head: list[str]) -> bool:
    """Return whether runs of blanks separate the cells, so that two in a row hide no empty cell."""
    lines = _without_quoted(head)
    if len({line.count(" ") for line in lines}) != 1 or any("\t" in line for line in lines):
        return True
    return "  " in lines[0] or lines[0].endswith(" ")


def _records(data: bytes, separator: str, aligned: bool) -> Iterator[tuple[int, list[str], int]]:
    """Yield each row's first line number, its cells, and where it ends in `data`."""
    lines: Iterator[str] = map(bytes.decode, stream := io.BytesIO(data))
    if aligned:
        lines = (line.replace("\t", " ").replace("\xa0", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=aligned or separator != " ")
    mark = r" \t" if aligned else re.escape(separator)
    padding = "" if separator == " " else " *+"
    cell = rf'(?:{padding}{QUOTED}{padding}|[^"\n{mark}][^\n{mark}]*+|)'
    well_quoted = rf"{cell}(?:[{mark}]{cell})*+\n"
    number, start = 1, 0
    try:
        for row in reader:
            end = stream.tell()
            # A stray quote would quietly swallow the rows up to the next one.
            spans_lines = reader.line_num > number or (row and row[-1].endswith("\n"))
            if spans_lines and not re.fullmatch(well_quoted, data[start:end].decode()):
                raise csv.Error
            yield number, row, end
            number, start = reader.line_num + 1, end
    except csv.Error:
        raise ValueError(
            f"Line {number} opens a quote that is not closed, or has a cell of over "
            f"{csv.field_size_limit():,} characters. Close the quote, and double any inside it."
        ) from None


def _regular_rows(
    data: bytes, start: int, separator: str, width: int
) -> tuple[pa.Table, int] | None:
    """Split `data` from `start` on with Arrow, provided that each line is one whole row.

    Returns the rows, and the line number of the first.
    """
    quoted = data.find(b'"', start) >= 0
    padded = quoted and re.compile(rb' "(?<=[\n%b] ")' % re.escape(separator.encode())).search(
        data, start
    )
    if not width or padded or not separator.isascii():
        return None
    names = [str(k) for k in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            arrow_csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=quoted
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if quoted and (len(table) != data.count(b"\n", start) or "\n" in table[-1][-1].as_py()):
        return None
    return table, data.count(b"\n", 0, start) + 1
