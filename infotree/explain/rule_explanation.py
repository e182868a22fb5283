"""Why a rule set gives one row its class."""

from typing import Any

import pandas as pd

from infotree.explain.explanation import framed
from infotree.explain.reasons import reason
from infotree.model.rule_set import Rule


class RuleExplanation:
    """The `prediction` and `probabilities` of one row, and the `rule` that gives them.

    It prints in plain words.
    """

    def __init__(self, rule: Rule, values: dict[str, Any]) -> None:
        self.rule, self._values = rule, values
        self.prediction = rule.prediction
        probabilities = rule.rule_set.probabilities[rule.position]
        classes = rule.rule_set.schema.classes
        self.probabilities = pd.Series(probabilities, classes, name="probability", copy=True)

    def to_text(self) -> str:
        """Return the explanation in plain words."""
        rule, rules = self.rule, self.rule.rule_set
        lines = ["because no rule holds, so it takes the default class."]
        if not rule.is_default:
            lines = [f"by rule {rule.position + 1}, the first that holds, because"]
            lines += [f"  {reason(each, self._values[each.feature])}" for each in rule.conditions]
        elif missing := [name for name, value in self._values.items() if value is None]:
            lines.append(f"Missing: {', '.join(missing)}.")
        lines.append(f"In training: {rule.record}.")
        return framed(lines, rules.schema, rules.probabilities[rule.position], rules.costs)

    __str__ = __repr__ = to_text
