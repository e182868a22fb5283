"""A rule set as plain data, and the checks that make such data safe to use again."""

import numpy as np

from infotree.data.schema import Kind, Schema
from infotree.model.conditions import Bound, Condition
from infotree.model.rule_set import RuleSet
from infotree.model.saved.tree_data import (
    SUM_TOLERANCE,
    Data,
    array_in,
    check_threshold,
    costs_in,
    require,
)

ENDS = ("above", "up_to")


def rules_data(rules: RuleSet) -> Data:
    """Return a rule set, without its schema, as plain data."""
    features = {name: j for j, name in enumerate(rules.schema.names)}
    return {
        "premises": [
            [{"feature": features[each.feature], **_condition_data(each)} for each in conditions]
            for conditions in rules.premises
        ],
        "class_weights": rules.class_weights,
        "probabilities": rules.probabilities,
        "totals": rules.totals,
        "weighted": rules.weighted,
        "costs": rules.costs,
        "decided": rules.decided,
        "row_counts": rules.row_counts,
    }


def _condition_data(condition: Condition) -> Data:
    data: Data = {end: list(bound) for end in ENDS if (bound := getattr(condition, end))}
    if condition.codes is not None:
        data["other_than" if condition.negated else "codes"] = sorted(condition.codes)
    return data | {"missing": condition.missing, "unseen": condition.unseen}


def rules_from(data: Data, schema: Schema) -> RuleSet:
    """Return the rule set that `rules_data` described."""
    premises = tuple(tuple(_condition_from(c, schema) for c in each) for each in data["premises"])
    require(all(premises), "'premises'")
    shape = len(premises) + 1, len(schema.classes)
    weights = np.array(array_in(data, "class_weights", np.float64, *shape))
    probabilities = np.array(array_in(data, "probabilities", np.float64, *shape))
    totals = np.array(array_in(data, "totals", np.float64, shape[1]))
    keys = [key for key in ("decided", "row_counts") if data.get(key) is not None]
    counts = {key: np.array(array_in(data, key, np.float64, *shape)) for key in keys}
    with np.errstate(all="ignore"):
        for key, each in counts.items():
            require(each.min() >= 0 and np.isfinite(each.sum()), repr(key))
        require(weights.min() >= 0 and np.isfinite(weights.sum()), "'class_weights'")
        require(totals.min() > 0 and np.isfinite(totals.sum()), "'totals'")
        whole = abs(probabilities.sum(axis=1) - 1) < SUM_TOLERANCE
        require(probabilities.min() >= 0 and whole.all(), "'probabilities'")
    require(isinstance(data["weighted"], bool), "'weighted'")
    weighted, costs = data["weighted"], costs_in(data, schema)
    return RuleSet(schema, premises, weights, probabilities, totals, weighted, costs, **counts)


def _condition_from(data: Data, schema: Schema) -> Condition:
    require(_is_index(data["feature"], len(schema.columns)), "'feature'")
    require(isinstance(data["missing"], bool), "'missing'")
    column = schema.columns[data["feature"]]
    above, up_to = (Bound(*data[end]) if end in data else None for end in ENDS)
    for bound in filter(None, (above, up_to)):
        require(column.kind != Kind.NOMINAL and isinstance(bound.text, str), "a threshold")
        check_threshold(column, bound.exact)
    negated = "other_than" in data
    if (codes := data["other_than"] if negated else data.get("codes")) is not None:
        require(all(_is_index(code, len(column.values)) for code in codes), "a category")
        codes = frozenset(codes)
    require(codes or not negated, "'other_than'")
    # In version 1, a new category satisfied only "is known".
    unseen = data.get("unseen", column.has_categories and codes is None and not (above or up_to))
    require(isinstance(unseen, bool), "'unseen'")
    return Condition(column, above, up_to, codes, negated, data["missing"], unseen)


def _is_index(value: object, size: int) -> bool:
    return type(value) is int and 0 <= value < size
