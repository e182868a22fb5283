"""The form of the modules."""

import datetime as dt
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_trees import (
    model_of,
    naive_classes,
    random_tree,
)

from infotree import (
    C45Classifier,
    ID3Classifier,
    datasets,
)
from infotree.export import python_runtime

pytestmark = pytest.mark.filterwarnings("ignore:Values not seen", "ignore:The column")


def test_a_small_tree_reads_as_nested_conditions():
    source = C45Classifier().fit(*datasets.load("golf")).to_python().lower()
    assert re.search(r"\n        if x\['humidity'\] <= 75.0:\n +return \d  # 'play'", source)


def test_the_module_runs_without_any_package(tmp_path):
    tree = random_tree(0, 60)
    call = f"print(ascii(predict(dict.fromkeys({tree.schema.names!a}))))"
    (tmp_path / "model.py").write_text(model_of(tree).to_python() + call, encoding="utf-8")
    run = subprocess.run([sys.executable, "-IS", tmp_path / "model.py"], capture_output=True)
    expected = naive_classes(tree, dict.fromkeys(tree.schema.names))[0]
    assert run.stdout.decode().strip() == ascii(expected), run.stderr


def test_the_module_takes_every_missing_marker_and_names_an_absent_column():
    module = {}
    exec(ID3Classifier().fit(pd.DataFrame({"a": [1, 2, 2]}), [0, 1, 1]).to_python(), module)
    for gap in None, np.nan, pd.NA, pd.NaT, np.float32("nan"):
        assert module["predict"]({"a": gap}) == 1
    with pytest.raises(ValueError, match="lacks 'a'"):
        module["predict"]({"b": 1})


@given(st.integers(-(2**62), 2**62))
def test_the_module_reads_moments_and_durations_as_pandas_does(ticks):
    moment, span = pd.Timestamp(ticks), pd.Timedelta(ticks)
    for form in moment, moment.isoformat(), moment.asm8:
        assert python_runtime._moment(form, None) == ticks
    for form in span, str(span), span.asm8:
        assert python_runtime._duration(form) == ticks
    assert (
        python_runtime._duration(dt.timedelta(microseconds=ticks // 1000)) == ticks // 1000 * 1000
    )
