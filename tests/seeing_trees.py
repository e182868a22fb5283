"""Models to look at, and what a rendered picture holds."""

from xml.etree import ElementTree

import numpy as np
from random_trees import A_LEAF, COLUMNS, build

import infotree
from infotree.data.schema import Schema
from infotree.tree.structure import CUT, FRACTIONAL

SVG = "{http://www.w3.org/2000/svg}"


def model_of(tree):
    return infotree.C45Classifier()._adopt_tree(tree)


def textbook(name, learner=infotree.ID3Classifier):
    X, y = infotree.datasets.load(name)
    return learner().fit(X, y), X, y


def bushy(n_leaves):
    """Return a balanced tree whose leaves have uneven weights."""
    tests = [(CUT, 0, float(i), FRACTIONAL) for i in range(n_leaves - 1)] + [A_LEAF] * n_leaves
    weights = np.random.default_rng(0).integers(1, 20, (len(tests), 2))
    return build(Schema(COLUMNS[:1], np.array(["no", "yes"], dtype=object)), tests, weights)


def svg_of(model, **options):
    return ElementTree.fromstring(model.to_graphviz(**options).pipe("svg"))


def words(element):
    return [text for each in element.iter(SVG + "text") if (text := each.text.strip())]


def boxes_of(model, **options):
    """Return the words drawn in each Graphviz node: boxes by their id, labels as "to <id>"."""
    groups = svg_of(model, **options).iter(SVG + "g")
    return {g.find(SVG + "title").text: words(g) for g in groups if g.get("class") == "node"}
