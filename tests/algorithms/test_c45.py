"""C4.5 gives the trees of Weka's J48, node for node, and each rule holds at its edge."""

import re

import j48_tables
import pytest

from infotree import C45Classifier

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
