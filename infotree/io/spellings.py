"""Words that were typed in more than one way."""

import re
import unicodedata
from dataclasses import replace

import pyarrow as pa

from infotree.data.conversion import code_of
from infotree.data.schema import Column
from infotree.data.text import MISSING_MARKERS, category_key
from infotree.io.cells import Cells, as_list, tidied

CODE = re.compile(r"[^\W\d]\d")  # A digit after a letter, as in ab12 but not in 36 months.
SHORTEST_WORD = 3  # In shorter values, such as the genotypes AA, Aa and aa, case has a meaning.


def tidied_name(value: str) -> str | None:
    """Return a category tidied only as far as `predict` and the exports see no difference."""
    if (tidy := tidied(value)) in MISSING_MARKERS:
        return None
    same = tidy == value or category_key(tidy, "trim") == category_key(value, "trim")
    return tidy if same else value.strip(" ")


def trained_spellings(values: list[str], column: Column) -> dict[str, str | None]:
    """Return each value as training spelled it, if it did. "?" may have been a category."""
    version_1, column = column.literal, replace(column, literal=False)

    def spelling(value: str) -> str | None:
        for text in (value, tidied(value)) if version_1 else (value,):  # Its reader tidied all.
            if text.strip() and (code := code_of(column, text)) >= 0:
                return str(column.values[int(code)])
        name = tidied_name(value)
        return value if name in column.codes else name

    return {value: new for value in values if (new := spelling(value)) != value}


def usual_spellings(cells: Cells, text: pa.Array, values: list[str]) -> dict[str, str]:
    """Return the commonest spelling of each of `values` that most rows have in another case."""
    if len({category_key(value, "lower") for value in values}) == len(values):
        return {}
    found, counts = text.drop_null().value_counts().flatten()
    groups: dict[str, list[str]] = {}
    for value in as_list(found.take((-counts.to_numpy()).argsort(kind="stable"))):
        groups.setdefault(category_key(value, "lower"), []).append(value)
    varied = [group for group in groups.values() if len(group) > 1]
    if not all(_is_word(each) for group in varied for each in group):
        return {}
    cells.note(
        f"In {cells.name!r}, read {varied[0][1]!r} as {varied[0][0]!r}, and so on for other "
        "differences of letter case alone. To keep them apart, set ",
        types={cells.name: "text"},
    )
    return {each: group[0] for group in varied for each in group[1:]}


def _is_word(text: str) -> bool:
    """Return whether `text` is cased as people type words, and not as codes are."""
    words = re.findall(r"\w+(?:['’]\w+)?", text)
    typed = all(w in (w.lower(), w.upper(), w.title(), w.capitalize()) for w in words)
    long = sum(map(str.isalpha, text)) >= SHORTEST_WORD or text.casefold() == "no"
    return typed and long and not any(map(CODE.search, words))


def note_near_twins(cells: Cells, values: list[str]) -> None:
    """Point out values that differ only as slips of typing do. They may be meant, so both stay."""
    seen: dict[str, str] = {}
    for value in values:
        key = unicodedata.normalize("NFKC", tidied(value)).casefold().rstrip(".")
        other = seen.setdefault(key.replace("’", "'").replace("–", "-"), value)
        if other != value:
            cells.note(
                f"{cells.name!r} holds both {other!r} and {value!r}, as two values. "
                "If they are one, spell them alike in the file."
            )
            return
