"""Learning a short, ordered rule set from a few trees."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from infotree.data.encoding import Encoded
from infotree.data.ordering import spans
from infotree.engine.grow.records import ONE_VALUE, TWO_GROUPS
from infotree.engine.grow.sorted_lists import sort_columns
from infotree.engine.predict.predictor import Predictor
from infotree.learners.induction import GrowthParams, best_first, c45_rules, grow
from infotree.learners.pessimistic import simplify
from infotree.learners.rules.bitsets import RowSets
from infotree.learners.rules.generalising import generalised, paths_of
from infotree.learners.rules.selecting import selected
from infotree.learners.training_rows import TrainingRows, with_kept_levels
from infotree.model.conditions import Condition, narrowed
from infotree.model.rule_set import Matcher, RuleSet
from infotree.model.tree import Floats, Indices, Tree
from infotree.threads import ThreadPool

TREE_RULES = c45_rules()._replace(
    side_share=0,
    missing_bits=3,
    missing_bits_per_class=0.72,
    max_depth=64,
)
# One tree each: by gain ÷ split information to this power, so by gain, gain ratio and between.
RATIO_POWERS = (0.5, 0, 1)
CONFIDENCE = 0.1  # Harder pruning than C4.5's: the twigs that it keeps seldom yield a useful rule.
FEW_NODES = 15  # A tree this small is left whole, or a small table might get no rules at all.
# Every candidate is tried on every row, so limiting both keeps the time linear in the table.
MOST_LEAVES, MOST_ROWS = 2_000, 2**17
MOST_GROUPING_STEPS = 10**6  # Grouping a column's values takes classes² × values steps at a node.
SHRINKAGE = 2  # Rows' worth of a broader estimate that is mixed into a rule's probabilities.
LEAST_COST_SHARE = 1e-3


def learn_rules(
    table: Encoded, weights: Floats | None, costs: Floats | None, rng: Generator, pool: ThreadPool
) -> RuleSet:
    """Return rules that are generalised from the paths of trees, and worth their length."""
    table = with_kept_levels(table)
    rows, stakes = TrainingRows(table), _stakes(table.labels, weights, costs)
    trees = _trees(table, stakes, pool)
    conditions, paths = paths_of(trees)
    premises = []
    if paths:
        chosen, amounts = _sample(table.labels, stakes, rng)
        # With like rows side by side, most words of a rule's cover are empty and can be skipped.
        alike = Predictor.of(trees[0]).ends(rows, pool)[chosen].argsort()
        chosen, amounts = chosen[alike], amounts[alike]
        sets = RowSets(rows, chosen, table.labels[chosen], amounts)
        holds = np.array([sets.of_condition(each) for each in conditions])
        bits = _condition_bits(table, conditions)
        for rule in selected(generalised(paths, holds, sets, pool), holds, bits, sets):
            met: dict[str, Condition] = {}
            for position in rule.premise:
                met = narrowed(met, conditions[position])
            premises.append(
                tuple(replace(c, missing=bool(c.missing), unseen=False) for c in met.values())
            )
    return _measured(tuple(premises), rows, weights, costs)


def _stakes(labels: NDArray[Any], weights: Floats | None, costs: Floats | None) -> Floats | None:
    """Return weights that also reflect what it costs to get each row wrong."""
    if costs is None:
        return weights
    regrets = costs.mean(axis=1) - costs.diagonal()
    if regrets.max() <= 0:
        return weights
    factors = np.maximum(regrets / regrets.max(), LEAST_COST_SHARE)[labels]
    return (1 if weights is None else weights) * factors / np.average(factors, weights=weights)


def _trees(table: Encoded, weights: Floats | None, pool: ThreadPool) -> list[Tree]:
    """Return pruned trees, whose different paths give the selection more to choose from."""
    lists, trees = sort_columns(table, pool, table.usable_columns), []
    steps = len(table.schema.classes) ** 2 * max(len(c.values) for c in table.schema.columns)
    nominal = TWO_GROUPS if steps <= MOST_GROUPING_STEPS else ONE_VALUE
    for power in RATIO_POWERS:
        recipe = GrowthParams(TREE_RULES._replace(ratio_power=power, nominal=nominal))
        own = replace(lists, entries=lists.entries.copy(), lists=lists.lists.copy())
        draft = grow(table, weights, recipe, pool, lists=own)
        tree = simplify(draft, CONFIDENCE if len(draft.tree) > FEW_NODES else None)
        if tree.n_leaves[0] > MOST_LEAVES:
            tree = tree.pruned(~best_first(tree, table.schema, MOST_LEAVES))
        trees.append(tree)
    return trees


def _sample(labels: NDArray[Any], weights: Floats | None, rng: Generator) -> tuple[Indices, Floats]:
    """Return the rows to judge rules on, and their weights. Only common classes are thinned."""
    weights = np.ones(len(labels)) if weights is None else weights
    if len(labels) <= MOST_ROWS:
        return np.arange(len(labels)), weights
    sizes = np.bincount(labels)
    ascending = np.sort(sizes)
    quotas = (MOST_ROWS - ascending.cumsum() + ascending) // np.arange(len(sizes), 0, -1)
    kept = np.minimum(sizes, max(quotas.max(), 1))
    shuffled = rng.permutation(len(labels))
    shuffled = shuffled[labels[shuffled].argsort(kind="stable")]
    chosen = shuffled[spans(sizes.cumsum() - sizes, kept)]
    return chosen, weights[chosen] * (sizes / kept)[labels[chosen]]


def _condition_bits(table: Encoded, conditions: list[Condition]) -> list[float]:
    """Return the bits that name each condition's column, and its value or threshold."""
    tested, bits = {each.feature for each in conditions}, {}
    for ranks, column in zip(table.ranks, table.schema.columns, strict=True):
        if column.name in tested:
            choices = math.log2(max(int(np.count_nonzero(np.bincount(ranks))), 2))
            # Neighbouring thresholds are nearly the same test, so C4.5 charges half their bits.
            value = choices if column.has_categories else 1 + choices / 2
            bits[column.name] = math.log2(len(table.columns)) + value
    return [bits[each.feature] for each in conditions]


def _measured(
    premises: tuple[tuple[Condition, ...], ...],
    rows: TrainingRows,
    weights: Floats | None,
    costs: Floats | None,
) -> RuleSet:
    """Return the rule set, with each rule's record on all the training rows."""
    labels, k = rows.table.labels, len(rows.schema.classes)
    amounts = np.ones(len(labels)) if weights is None else weights
    matcher = Matcher(rows)
    covered, decided = np.zeros((2, len(premises) + 1, k))
    undecided = amounts.copy()
    for position, conditions in enumerate(premises):
        matched = matcher.matches(conditions[1:], np.flatnonzero(matcher.satisfies(conditions[0])))
        covered[position] = np.bincount(labels[matched], amounts[matched], k)
        decided[position] = np.bincount(labels[matched], undecided[matched], k)
        undecided[matched] = 0
    covered[-1] = decided[-1] = np.bincount(labels, undecided, k)
    totals = np.bincount(labels, amounts, k).astype(np.float64)
    # The rows that reach a rule are harder than all that satisfy it, so they set its probabilities.
    broad = _shrunk(covered, totals / totals.sum())
    broad[-1] = totals / totals.sum()
    probabilities = _shrunk(decided, broad)
    return RuleSet(
        rows.schema, premises, covered, probabilities, totals, weights is not None, costs
    )


def _shrunk(class_weights: Floats, prior: Floats) -> Floats:
    weights = class_weights + SHRINKAGE * prior
    return weights / weights.sum(axis=1, keepdims=True)
