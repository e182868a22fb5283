"""The small tables that the textbooks work through."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

__all__ = ["book", "load", "names", "table"]


def names() -> list[str]:
    """Return the names of the built-in tables.

    >>> names()[:3]
    ['play-tennis', 'golf', 'golf-missing']
    """
    return list(_entries())


def book(name: str) -> str:
    """Return the book that a built-in table comes from.

    >>> book("play-tennis")
    'Tom Mitchell, Machine Learning (1997), Table 3.2'
    """
    return _entry(name)["book"]


def table(name: str) -> pd.DataFrame:
    """Return a built-in table whole, with the class as its last column.

    >>> table("golf").shape
    (14, 5)
    """
    return pd.DataFrame({key: _column(value) for key, value in _entry(name)["columns"].items()})


def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Return the features and the class of a built-in table; nominal columns are categoricals.

    >>> X, y = load("play-tennis")
    >>> list(X.columns), y.name
    (['Outlook', 'Temperature', 'Humidity', 'Wind'], 'PlayTennis')
    """
    features = table(name)
    return features, features.pop(features.columns[-1])


@cache
def _entries() -> dict[str, Any]:
    return tomllib.loads(files("infotree").joinpath("datasets.toml").read_text("utf-8"))


def _entry(name: str) -> dict[str, Any]:
    if name not in _entries():
        raise ValueError(f"There is no built-in table {name!r}. Use one of: {', '.join(names())}.")
    return _entries()[name]


def _column(stored: Any) -> Any:
    if isinstance(stored, list):
        return stored
    codes = [-1 if place == "?" else int(place) for place in stored["rows"]]
    return pd.Categorical.from_codes(codes, stored["levels"])
