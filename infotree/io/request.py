"""What the caller asked for, and the notes that go back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

TYPES = ("text", "number", "datetime", "duration", "boolean")


@dataclass
class Request:
    """The options of `read_table`, checked once."""

    header: bool | None
    index: bool | None
    dayfirst: bool | None
    decimal: str | None
    separator: str | None
    encoding: str | None
    sheet: str | int | None
    types: Mapping[str, str]
    other_type: str | None = None  # For the columns that `types` leaves out.
    categories: Mapping[str, list[str]] = field(default_factory=dict)  # Those that a model knows.
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name in ("header", "index", "dayfirst"):
            # pandas' header=0 means that there is a header, so 0 must not pass for False.
            if not isinstance(value := getattr(self, name), bool | None):
                raise TypeError(f"{name} must be True, False or None, not {value!r}.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.separator in ("\\t", "tab"):  # As typed in a shell.
            self.separator = "\t"
        mark = self.separator
        if mark is not None and not (isinstance(mark, str) and len(mark) == 1):
            raise ValueError(f"separator must be one character, such as ';', not {mark!r}.")
        if mark in ('"', "\r", "\n", "\0"):
            raise ValueError(f"separator cannot be {mark!r}. Use one such as ';'.")
        if not isinstance(self.types, Mapping):
            raise TypeError("types must map column names to types, as in {'zip': 'text'}.")
        for name, kind in self.types.items():
            if kind not in TYPES:
                raise ValueError(f"types gives {name!r} the type {kind!r}. Use one of {TYPES}.")
