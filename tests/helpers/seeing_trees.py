"""Textbook models to look at, and what a rendered picture holds."""

from xml.etree import ElementTree

import infotree

SVG = "{http://www.w3.org/2000/svg}"


def textbook(name, learner=infotree.ID3Classifier):
    X, y = infotree.datasets.load(name)
    return learner().fit(X, y), X, y


def svg_of(model, **options):
    return ElementTree.fromstring(model.to_graphviz(**options).pipe("svg"))


def words(element):
    return [text for each in element.iter(SVG + "text") if (text := each.text.strip())]


def boxes_of(model, **options):
    """Return the words drawn in each Graphviz node: boxes by their id, labels as "to <id>"."""
    groups = svg_of(model, **options).iter(SVG + "g")
    return {g.find(SVG + "title").text: words(g) for g in groups if g.get("class") == "node"}
