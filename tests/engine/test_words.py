"""The quick coding of text equals Arrow's."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from infotree import C45Classifier
from infotree.engine import words

# Few letters and many lengths make words that differ in only one place.
WORD = st.text("ab\0é", max_size=40) | st.builds(
    lambda size, place: "x" * place + "y" + "x" * size, st.integers(0, 70), st.integers(0, 70)
)


@pytest.fixture(autouse=True, scope="module")
def every_length():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "WORTH_COMPILING", 0)
        yield


def assert_coded(chunks):
    column = pa.chunked_array(chunks, pa.large_string())
    codes, found = words.quickly_distinct(pd.arrays.ArrowStringArray(column))
    assert [found[code] if code >= 0 else None for code in codes] == column.to_pylist()
    assert sorted(found) == sorted(set(column.drop_null().to_pylist()))


@given(st.lists(st.tuples(st.lists(WORD | st.none(), max_size=30), st.integers(0, 9)), max_size=3))
def test_sliced_chunks_with_missing_values(parts):
    assert_coded([pa.array(2 * values, pa.large_string())[skip:] for values, skip in parts])


@pytest.mark.parametrize("size", range(1, 35))
def test_words_that_differ_in_one_byte(size):
    values = ["x" * place + "y" + "x" * (size - place - 1) for place in range(size)]
    for few in (values[i : i + 4] for i in range(size)):
        assert_coded([pa.array(["padding!", *few, "x" * size, *few, ""], pa.large_string())])


def test_many_words():
    values = np.random.default_rng(0).integers(3000, size=9000).astype(str).tolist()
    assert_coded([pa.array(values, pa.large_string())])


def test_a_model_is_the_same_whichever_way_its_text_is_stored():
    rng = np.random.default_rng(0)
    values = np.array(["a", "Self-emp-inc", "Self-emp-not-inc", "né", "", None], dtype=object)
    objects = pd.DataFrame(values[rng.integers(6, size=(400, 3))], dtype=object).add_prefix("c")
    y = (objects["c0"] == "Self-emp-inc") ^ (objects["c1"] == "né")
    arrow = objects.astype("string[pyarrow]")
    expected, model = C45Classifier().fit(objects, y), C45Classifier().fit(arrow, y)
    assert model.get_n_leaves() > 5
    assert model.to_text() == expected.to_text()
    np.testing.assert_array_equal(model.predict_proba(arrow), expected.predict_proba(objects))
