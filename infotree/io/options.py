"""What the caller asked for, and the notes that go back."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from infotree.checking import Message, OptionError, Setting
from infotree.data.schema import Column, Kind, Schema

TYPES = ("text", "number", "datetime", "duration", "boolean")
TYPE_OF_KIND = {Kind.NUMBER: "number", Kind.INTEGER: "number"}
TYPE_OF_KIND |= {Kind.DATETIME: "datetime", Kind.DURATION: "duration"}
TYPE_OF_VALUES = dict.fromkeys(("integer", "floating", "mixed-integer-float"), "number")
TYPE_OF_VALUES |= {"boolean": "boolean", "datetime": "datetime", "timedelta": "duration"}
UNNAMED = re.compile(r"column \d+")


def type_of(values: Sequence[Any]) -> str:
    """Return the type to read a column in, so that its cells can equal these values."""
    return TYPE_OF_VALUES.get(pd.api.types.infer_dtype(values), "text")


def advice(text: str, **setting: Any) -> Message:
    """Return `text`, finished by the option that it advises, if any. `...` is for any value."""
    return Message(text, *(Setting(*each) for each in setting.items()), "." * bool(setting))


@dataclass
class ReadOptions:
    """The options of `read_table`, checked once."""

    header: bool | None = None
    index: bool | None = None
    dayfirst: bool | None = None
    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    all_text: bool = False  # Whether the columns that `types` leaves out are text.
    for_model: bool = False  # Whether the rows are to be predicted.
    literal: bool = False  # Whether that model is of format version 1, for which 12% is 12.
    trained: Mapping[str, Column] = field(default_factory=dict)  # Its columns, and its class.
    stated: frozenset[str] = frozenset()  # The names in `types` that the caller gave.
    notes: list[str] = field(default_factory=list)

    def check(self) -> None:
        for name in ("header", "index", "dayfirst"):
            # pandas' header=0 means that there is a header, so 0 must not pass for False.
            if not isinstance(value := getattr(self, name), bool | None):
                raise TypeError(f"{name} must be True, False or None, not {value!r}.")
        if self.decimal not in (None, ".", ","):
            raise OptionError(Setting("decimal"), f" must be '.' or ',', not {self.decimal!r}.")
        if self.separator in ("\\t", "tab"):  # As typed in a shell.
            self.separator = "\t"
        mark = self.separator
        if mark is not None and not (isinstance(mark, str) and len(mark) == 1):
            raise OptionError(
                Setting("separator"), f" must be one character, such as ';', not {mark!r}."
            )
        if mark in ('"', "\r", "\n", "\0"):
            raise OptionError(Setting("separator"), f" cannot be {mark!r}. Use one such as ';'.")
        if not isinstance(self.types, Mapping):
            raise TypeError("types must map column names to types, as in {'zip': 'text'}.")
        for name, kind in self.types.items():
            if kind not in TYPES:
                raise ValueError(f"types gives {name!r} the type {kind!r}. Use one of {TYPES}.")
        self.stated = frozenset(self.types)

    def note(self, text: str, **setting: Any) -> None:
        self.notes.append(advice(text, **setting))

    def follow(self, model: Any) -> None:
        """Ask for a model's column types, except where the caller named others."""
        schema = getattr(model, "schema_", None)
        if not isinstance(schema, Schema):
            raise TypeError(
                f"model must be a fitted infotree model, not {model!r}. Call fit first."
            )
        self.for_model, self.literal = True, schema.columns[0].literal
        if not schema.named:  # Its columns are known by position, so none may become the index.
            self.index = bool(self.index)
            return
        columns = schema.columns
        if schema.target is not None:
            columns = (
                Column(schema.target, Kind.NOMINAL, tuple(schema.classes.tolist())),
                *columns,
            )
        self.trained = {column.name: column for column in columns}
        types = {c.name: TYPE_OF_KIND.get(c.kind) or type_of(c.values) for c in columns}
        self.types = types | dict(self.types)
        self.all_text = True  # A column that the model never reads must not stop it.

    def type_for(self, name: str) -> str | None:
        """Return the type that a column must have, if any."""
        return self.types.get(name, "text" if self.all_text else None)

    @property
    def expects_no_names(self) -> bool:
        """Whether every column that was asked for is called as in a file with no header."""
        return bool(self.types) and all(UNNAMED.fullmatch(str(name)) for name in self.types)

    def column_names(self, names: list[str]) -> list[str]:
        """Return a file's names without repeats, and in the model's letter case."""
        counts, taken = Counter[str](), set(names)
        distinct = []
        for name in names:
            counts[name] += 1
            while counts[name] > 1 and f"{name} ({counts[name]})" in taken:
                counts[name] += 1
            distinct.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
        if repeats := [pair for pair in zip(names, distinct, strict=True) if pair[0] != pair[1]]:
            more = f", and {len(repeats) - 1:,} more likewise" if repeats[1:] else ""
            self.note("A second column named {!r} is kept as {!r}{}.".format(*repeats[0], more))
        absent = self.types.keys() - distinct if self.trained else set()
        folded = {name.casefold(): name for name in absent}
        alike = Counter(name.casefold() for name in (*distinct, *absent))
        renamed = [
            folded[key] if key in folded and alike[key] == 2 and name not in self.types else name
            for name, key in zip(distinct, map(str.casefold, distinct), strict=True)
        ]
        if renamed != distinct:
            self.note("Matched names to the model's although their letter case differs.")
        return renamed
