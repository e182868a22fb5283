"""C4.5 gives the trees of Weka's J48, node for node, and each rule holds at its edge."""

import re

import j48_tables
import pandas as pd
import pytest

from infotree import C45Classifier, steps
from infotree.algorithms import c45
from infotree.engine.jit.kernel import Kernel

LINE = re.compile(r"(\|*)(\w+) (\S+) ([^:]+)(?:: (\w+) \(([\d.]+)(?:/([\d.]+))?\))?")


@pytest.mark.parametrize("flags", j48_tables.SETTINGS)
@pytest.mark.parametrize("name", j48_tables.TABLES)
def test_the_tree_is_j48s(name, flags):
    model = C45Classifier(min_gap=1e-5, **j48_tables.SETTINGS[flags]).fit(*j48_tables.table(name))
    nodes = list(model.root_.walk(empty=True))[1:]
    lines = j48_tables.stored(name, flags).read_text().splitlines()
    assert len(nodes) == len(lines)
    for node, line in zip(nodes, lines, strict=True):
        bars, column, operator, value, label, weight, errors = LINE.fullmatch(line).groups()
        parent = node.parent
        assert (parent.depth, parent.feature, node.is_leaf) == (len(bars), column, bool(label))
        if parent.threshold is not None:
            assert parent.threshold == pytest.approx(float(value))
            assert (operator == "<=") == (node == parent.children[0])
        else:
            assert (value in node.condition.values) == (operator == "=")
        if label:
            assert node.weight == pytest.approx(float(weight), abs=0.006)
            wrong = node.weight - node.class_weights.max()
            assert wrong == pytest.approx(float(errors or 0), abs=0.006)
            assert node.prediction == label


def test_one_changed_line_changes_the_fit_the_working_and_dask(monkeypatch):
    pytest.importorskip("distributed")
    dask, dd = pytest.importorskip("dask"), pytest.importorskip("dask.dataframe")
    X, y = j48_tables.table("holed")
    y = pd.Series(y)

    def roots():
        worked = (
            steps(C45Classifier(max_depth=1), X, y, node=0)
            .to_frame()
            .query("chosen")
            .feature.item()
        )
        with dask.config.set({"infotree.subtree-rows": 20, "scheduler": "sync"}):
            spread = C45Classifier(max_depth=1, pruning=False).fit(
                dd.from_pandas(X, 2), dd.from_pandas(y, 2)
            )
        return {
            C45Classifier(max_depth=1, pruning=False).fit(X, y).root_.feature,
            worked,
            spread.root_.feature,
        }

    monkeypatch.setattr(Kernel, "interpreted", True)
    (usual,) = roots()
    monkeypatch.setattr(c45, "cut_penalty", lambda n_cuts, weight: 1.0)
    monkeypatch.setattr(c45, "gain_ratio", lambda gain, split_information: split_information)
    (changed,) = roots()
    assert changed != usual
