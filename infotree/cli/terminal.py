"""Results to stdout and messages to stderr, as literal text."""

import io
import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# The options that do not have the name of the library's argument.
RENAMED = {"random_state": "seed", "sample_weight": "weight", "y": "target"}

_said: set[str] = set()
flags: dict[str, list[str]] = {}  # The running subcommand's, by name; a flag's opposite is second.


@contextmanager
def plain_streams() -> Iterator[None]:
    """Write results as UTF-8 whatever the locale, and show each warning as a note."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    _said.clear()
    with warnings.catch_warnings():
        warnings.showwarning = lambda warning, *_, **__: note(warning)
        yield


def emit(text: str) -> None:
    """Print a result."""
    print(text.removesuffix("\n"), flush=True)


def emit_json(result: Any) -> None:
    """Print a result as JSON."""
    emit(json_text(result))


def json_text(result: Any) -> str:
    """Return a result as JSON; a table becomes a list of rows, with null for a missing value."""
    return json.dumps(result, ensure_ascii=False, default=_plain)


def _plain(value: Any) -> Any:
    if hasattr(value, "columns"):
        return value.astype(object).where(value.notna(), None).to_dict("records")
    return value.tolist() if hasattr(value, "tolist") else str(value)


def note(message: str | Warning) -> None:
    """Tell the user something, once."""
    if str(message) not in _said:
        _said.add(str(message))
        _say("note", message)


def fail(message: str | Exception) -> None:
    """Tell the user why the command stops."""
    _say("error", message)


def flag(name: str, value: Any = ...) -> str:
    """Return how to give one of the library's arguments, with this value, to the subcommand."""
    if name == "types" and isinstance(value, dict):
        return " ".join(f"--{kind} {column!r}" for column, kind in value.items())
    spellings = flags.get(RENAMED.get(name, name))
    if spellings is None:
        setting = name if value is ... else f"{name}={value!r}"
        return f"--param {setting}" if "param" in flags else setting
    if value is ... or isinstance(value, bool):
        return spellings[-1 if value is False else 0]
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{spellings[0]} {each!r}" for each in values)


def _say(kind: str, said: str | Exception) -> None:
    from infotree.checking import Message
    from infotree.model.wording import visible

    text = said.args[0] if isinstance(said, Exception) and said.args else said
    message = text.worded(lambda each: flag(*each)) if isinstance(text, Message) else str(said)
    line = " ".join(filter(None, map(str.strip, message.split("\n"))))
    print(f"{kind}: {visible(line)}", file=sys.stderr, flush=True)


def shows_progress() -> bool:
    """Return whether someone is watching stderr."""
    return sys.stderr.isatty()
