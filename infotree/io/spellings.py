"""Words that were typed in more than one way."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from infotree.io.grid import TEXT
from infotree.io.request import Request

SHORTEST_WORD = 3  # In shorter values, such as the genotypes AA, Aa and aa, case has a meaning.


def in_one_case(name: str, values: pa.Array, codes: pa.Array, request: Request) -> pa.Array:
    """Return a column's distinct values, with "YES" spelled as in training or in most rows."""
    spellings, trained = values.to_pylist(), request.categories.get(name, [])
    commonest_first = np.argsort(-np.bincount(codes.to_numpy()), kind="stable")
    groups = _by_letters([*trained, *filter(None, (spellings[i] for i in commonest_first))])
    varied = [group for group in groups if len(group) > 1]
    if not varied or not all(_is_word(each) for group in varied for each in group):
        return values
    usual = {each: group[0] for group in varied if group[1] not in trained for each in group[1:]}
    if not usual:
        return values
    request.notes.append(
        "In {!r}, read {!r} as {!r}, and so on for other differences of letter case alone.".format(
            name, *next(iter(usual.items()))
        )
        + ("" if trained else f" To keep them apart, set types={{{name!r}: 'text'}}.")
    )
    return pa.array([usual.get(each, each) for each in spellings], TEXT)


def _by_letters(spellings: Iterable[str]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for each in dict.fromkeys(spellings):
        groups.setdefault(each.casefold(), []).append(each)
    return list(groups.values())


def _is_word(text: str) -> bool:
    """Return whether `text` is cased as people type words, and not as codes are."""
    typed = text in (text.lower(), text.upper(), text.title(), text.capitalize())
    long = sum(map(str.isalpha, text)) >= SHORTEST_WORD or text.casefold() == "no"
    return typed and long and not any(map(str.isdigit, text))


def note_near_twins(name: str, values: pa.Array, request: Request) -> None:
    """Point out values that differ only as slips of typing do. They may be meant, so both stay."""
    seen: dict[str, str] = {}
    for value in values.drop_null().to_pylist():
        key = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
        other = seen.setdefault(key.replace("’", "'").replace("–", "-"), value)
        if other != value:
            request.notes.append(
                f"{name!r} holds both {other!r} and {value!r}, which count as two values."
            )
            return
