"""Reading a file as a model's training table was read."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from infotree.data.schema import Kind, Schema
from infotree.io.grid import TEXT, tidy
from infotree.io.request import Request

TYPE_OF_KIND = {
    Kind.NUMBER: "number",
    Kind.INTEGER: "number",
    Kind.DATETIME: "datetime",
    Kind.DURATION: "duration",
}
TYPE_OF_VALUES = {
    "boolean": "boolean",
    "integer": "number",
    "floating": "number",
    "mixed-integer-float": "number",
    "datetime": "datetime",
    "timedelta": "duration",
}


def follow_model(request: Request, model: Any) -> None:
    """Make `request` ask for the model's column types, except where it names its own."""
    schema = getattr(model, "schema_", None)
    if not isinstance(schema, Schema):
        raise TypeError(f"model must be a fitted infotree model, not {model!r}. Call fit first.")
    if not schema.named:  # Its columns are known by position, so none may become the index.
        request.index = bool(request.index)
        return
    types = {c.name: TYPE_OF_KIND.get(c.kind) or type_of(c.values) for c in schema.columns}
    values = {c.name: c.values for c in schema.columns if types[c.name] == "text"}
    if schema.target is not None and schema.target not in types:
        values[schema.target] = tuple(schema.classes.tolist())
        types[schema.target] = type_of(values[schema.target])
    request.types = types | dict(request.types)
    request.categories = {name: [v for v in values[name] if isinstance(v, str)] for name in values}
    request.other_type = "text"  # A column that the model never reads must not stop it.


def type_of(values: Sequence[Any]) -> str:
    """Return the type to read a column in, so that its cells can equal these values."""
    return TYPE_OF_VALUES.get(pd.api.types.infer_dtype(values), "text")


def trained_names(names: list[str], request: Request) -> list[str]:
    """Return `names`, with the model's own for any that differs from it only in letter case."""
    absent = request.types.keys() - names if request.other_type else set()
    folded = {name.casefold(): name for name in absent}
    alike = Counter(name.casefold() for name in (*names, *absent))
    renamed = [
        folded[key] if key in folded and alike[key] == 2 and name not in request.types else name
        for name, key in zip(names, map(str.casefold, names), strict=True)
    ]
    if renamed != names:
        request.notes.append("Matched names to the model's although their letter case differs.")
    return renamed


def respelled(raw: pa.Array, values: pa.Array, categories: list[str]) -> pa.Array:
    """Return `values`, but spelled as in training, where "?" or " a" may have been a category."""
    tidied = tidy(pa.array(categories, TEXT)).to_pylist()
    if tidied == categories and "?" not in tidied:
        return values
    spellings = dict(zip(tidied, categories, strict=True)) | {c: c for c in categories}
    spellings.pop("", None)
    cells = zip(raw.to_pylist(), tidy(raw).to_pylist(), values.to_pylist(), strict=True)
    return pa.array([spellings.get(a, spellings.get(b, value)) for a, b, value in cells], TEXT)
