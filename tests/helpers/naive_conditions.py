"""Whether a value meets a condition, without the engine."""

import numpy as np
import pandas as pd

from infotree.data.conversion import code_of


def holds(condition, value):
    """Return whether a value can meet a condition, judging by its public parts alone."""
    column = condition.column
    if pd.isna(value):
        return condition.missing is not False
    if condition.codes is not None or (column.values and (condition.above or condition.up_to)):
        code = code_of(column, value)
        return condition.unseen if code < 0 else column.values[int(code)] in condition.values
    value = value.item() if isinstance(value, np.generic) else value
    return (not condition.above or value > column.decode(condition.above.exact)) and (
        not condition.up_to or value <= column.decode(condition.up_to.exact)
    )
