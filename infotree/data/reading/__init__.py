"""Reading a table from a file."""

import os
from pathlib import Path

import pandas as pd

from infotree.data.reading.arff import parse_arff

__all__ = ["read_table"]


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Return the table in an ARFF file."""
    return parse_arff(Path(path).read_text(encoding="utf-8-sig", errors="replace"))
