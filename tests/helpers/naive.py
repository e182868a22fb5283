"""ID3 and C4.5 straight from their definitions: slow, recursive, and sharing no code with infotree.

A row is (values, class, weight). A value is a number, a category's position, or None.
"""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import pandas as pd
from scipy.stats import norm

EPS = 1e-6


def above(a, b):
    return a - b > EPS


def at_least(a, b):
    return b - a < EPS


def info(parts):
    def phi(x):
        return x * math.log2(x) if x >= EPS else 0

    return phi(sum(parts)) - sum(map(phi, parts))


def weight(rows):
    return sum(w for _, _, w in rows)


@dataclass
class Test:
    __test__ = False
    column: int
    n_branches: int
    threshold: float | None = None
    value: int | None = None
    gain: float = 0
    ratio: float = 0

    def branch(self, x):
        if self.threshold is not None:
            return int(x > self.threshold)
        return x if self.value is None else int(x != self.value)


@dataclass
class Node:
    rows: list
    test: Test | None = None
    children: list = field(default_factory=list)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


class Learner:
    def __init__(self, X, y, weights=None, *, max_depth=None):
        self.classes = sorted(set(y))
        weights = [1.0] * len(y) if weights is None else list(weights)
        positive = [w for w in weights if w > 0]
        scale = max(len(positive) / sum(positive), 1)
        self.declared = [
            list(X[name].cat.categories) if X[name].dtype == "category" else None for name in X
        ]
        self.rows = [
            (self.code(values), self.classes.index(label), w * scale)
            for values, label, w in zip(X.itertuples(index=False), y, weights, strict=True)
            if w > 0
        ]
        self.classes_seen = sorted({c for _, c, _ in self.rows})
        self.max_depth = max_depth

    def code(self, values):
        return [
            None if pd.isna(x) else declared.index(x) if declared else x
            for x, declared in zip(values, self.declared, strict=True)
        ]

    def counts(self, rows):
        return [sum(w for _, c, w in rows if c == each) for each in self.classes_seen]

    def errors(self, rows):
        return weight(rows) - max(self.counts(rows))

    def known_parts(self, test, rows):
        parts = [[] for _ in range(test.n_branches)]
        for row in rows:
            if row[0][test.column] is not None:
                parts[test.branch(row[0][test.column])].append(row)
        return parts

    def route(self, test, rows):
        parts = self.known_parts(test, rows)
        known = sum(map(weight, parts))
        unknown = [row for row in rows if row[0][test.column] is None]
        shares = [weight(part) / known for part in parts]
        return [
            part + [(x, c, w * share) for x, c, w in unknown if above(share, 0)]
            for part, share in zip(parts, shares, strict=True)
        ]

    def scored(self, test, rows, charge=0):
        parts, total = self.known_parts(test, rows), weight(rows)
        sizes = [weight(part) for part in parts]
        before = info(self.counts([row for part in parts for row in part]))
        d = sum(sizes) / total * (before - sum(info(self.counts(part)) for part in parts))
        test.gain = (d / sum(sizes) if abs(d) >= EPS else 0) - charge
        split = info([*sizes, total - sum(sizes)])
        test.ratio = test.gain * total / split if abs(split) >= EPS else 0
        return test

    def holds(self, test, rows, minimum):
        return sum(at_least(weight(p), minimum) for p in self.known_parts(test, rows)) >= 2

    def cuts(self, column, rows, minimum, gap=0):
        values = sorted({x[column] for x, _, _ in rows} - {None})
        tests = [Test(column, 2, (a + b) / 2) for a, b in pairwise(values) if a + gap < b]
        return [self.scored(test, rows) for test in tests if self.holds(test, rows, minimum)]

    def grow(self, rows, depth=0):
        node = Node(rows)
        if depth != self.max_depth and self.errors(rows) >= EPS:
            node.test = self.choose(rows)
        if node.test:
            node.children = [self.grow(part, depth + 1) for part in self.route(node.test, rows)]
        return node

    def proba(self, values, node=None, parent=None):
        node = node or self.root
        if not node.test:
            counts = self.counts(node.rows if weight(node.rows) >= EPS else parent.rows)
            return [count / sum(counts) for count in counts]
        if (x := values[node.test.column]) is not None:
            return self.proba(values, node.children[node.test.branch(x)], node)
        parts = [
            [weight(child.rows) / weight(node.rows) * p for p in self.proba(values, child, node)]
            for child in node.children
        ]
        return [sum(each) for each in zip(*parts, strict=True)]


def scan(tests, score, record):
    winner = None
    for test in tests:
        if above(score(test), record):
            winner, record = test, score(test)
    return winner


class ID3(Learner):
    def __init__(self, *data, criterion="gain", min_gain=0, **options):
        super().__init__(*data, **options)
        self.score = (lambda t: t.gain) if criterion == "gain" else (lambda t: t.ratio)
        self.min_gain = min_gain
        self.root = self.grow(self.rows)

    def choose(self, rows):
        one_row = min(1, *(w for _, _, w in self.rows))
        if above(one_row, weight(rows)) or above(one_row / 6, self.errors(rows)):
            return None
        offers = []
        for column, declared in enumerate(self.declared):
            if not declared:
                offers.append(scan(self.cuts(column, rows, 2 * EPS), lambda t: t.gain, -math.inf))
            elif self.holds(test := Test(column, len(declared)), rows, 2 * EPS):
                offers.append(self.scored(test, rows))
        best = scan(filter(None, offers), self.score, -math.inf)
        return best if best and not above(self.min_gain, self.score(best)) else None


class C45(Learner):
    def __init__(
        self,
        *data,
        confidence=0.25,
        min_cases=2,
        pruning=True,
        subtree_raising=True,
        binary_splits=False,
        min_gap=0,
        **options,
    ):
        super().__init__(*data, **options)
        self.cf, self.z, self.m = confidence, norm.ppf(1 - confidence), min_cases
        self.raising, self.binary, self.gap = subtree_raising, binary_splits, min_gap
        self.n_raised = 0
        self.root = self.grow(self.rows)
        self.collapse(self.root)
        if pruning:
            self.prune(self.root)

    def numeric(self, column, rows):
        known = weight([row for row in rows if row[0][column] is not None])
        minimum = max(self.m, min(0.1 * known / len(self.classes_seen), 25))
        cuts = self.cuts(column, rows, minimum, self.gap)
        if not (best := scan(cuts, lambda t: t.gain, 0)):
            return None
        self.scored(best, rows, math.log2(len(cuts)) / weight(rows))
        seen = {x[column] for x, _, _ in self.rows} - {None}
        best.threshold = max(x for x in seen if x <= best.threshold)
        return None if at_least(0, best.gain) else best

    def nominal(self, column, count, rows):
        if not self.binary:
            test = Test(column, count)
            return self.scored(test, rows) if self.holds(test, rows, self.m) else None
        tests = [Test(column, 2, value=value) for value in range(count)]
        tests = [self.scored(test, rows) for test in tests if self.holds(test, rows, self.m)]
        if tests and tests[0].value == 0:
            return scan(tests, lambda t: t.ratio, tests[0].ratio) or tests[0]
        return tests and (scan(tests, lambda t: t.ratio, 0) or Test(column, 2))

    def choose(self, rows):
        if above(2 * self.m, weight(rows)):
            return None
        offers = [
            self.nominal(column, len(declared), rows) if declared else self.numeric(column, rows)
            for column, declared in enumerate(self.declared)
        ]
        if not (offers := list(filter(None, offers))):
            return None
        many = 0.3 * weight(self.rows)
        usual = [t for t in offers if not at_least(len(self.declared[t.column] or ()), many)]
        average = sum(t.gain for t in usual or offers) / len(usual or offers)
        return scan([t for t in offers if t.gain >= average - 1e-3], lambda t: t.ratio, 0)

    def collapse(self, node):
        if sum(self.errors(leaf.rows) for leaf in node.leaves()) >= self.errors(node.rows) - 1e-3:
            node.test, node.children = None, []
        for child in node.children:
            self.collapse(child)

    def extra(self, w, e):
        if e < 1:
            return (1 - e) * w * (1 - self.cf ** (1 / w)) + e * self.extra(w, 1)
        h, z = e + 0.5, self.z
        if h >= w:
            return max(w - e, 0)
        return w * (h + z * z / 2 + z * math.sqrt(h * (1 - h / w) + z * z / 4)) / (w + z * z) - e

    def estimate(self, node):
        return sum(
            self.errors(leaf.rows) + self.extra(weight(leaf.rows), self.errors(leaf.rows))
            for leaf in node.leaves()
            if weight(leaf.rows) >= EPS
        )

    def rerouted(self, node, rows):
        parts = self.route(node.test, rows) if node.test else []
        return Node(rows, node.test, list(map(self.rerouted, node.children, parts)))

    def prune(self, node):
        if not node.test:
            return
        heaviest = node.children[0]
        for child in node.children:
            self.prune(child)
            if at_least(weight(child.rows), weight(heaviest.rows)):
                heaviest = child
        raised = self.rerouted(heaviest, node.rows)
        leaf, subtree = self.estimate(Node(node.rows)), self.estimate(node)
        as_raised = self.estimate(raised) if self.raising else math.inf
        if at_least(subtree + 0.1, leaf) and at_least(as_raised + 0.1, leaf):
            node.test, node.children = None, []
        elif at_least(subtree + 0.1, as_raised):
            node.test, node.children = raised.test, raised.children
            self.n_raised += 1
            self.prune(node)
