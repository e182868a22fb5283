"""What `evaluate` returns, and how it reads in a terminal and a notebook."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from infotree.explain.reasons import joined
from infotree.measures.intervals import CONFIDENCE
from infotree.model.text_table import aligned
from infotree.model.wording import amount_text, percent_text, support_text, value_text, visible

if TYPE_CHECKING:  # `train --cv 0` needs `weakness`, and should not wait for sklearn.metrics.
    from infotree.evaluation.metrics import Predictions

MAX_MATRIX_CLASSES = 30  # Past this, the largest classes and the commonest errors are listed.
MAX_LISTED_ERRORS = 15
MAX_HEADING_WIDTH = 80  # Past this, the matrix's columns are numbered.
SINGULAR = {"leaves": "leaf", "rules": "rule", "trees": "tree", "coefficients": "coefficient"}
# Learners that follow a textbook's definition, where TreeClassifier would usually do better.
TEXTBOOK_LEARNERS = ("C45Classifier", "ID3Classifier", "CARTClassifier")
NEGLIGIBLE = 5e-4  # Of information or AUC: less than the report shows.

Cells = list[list[str]]

# The class names stop MathJax from taking two dollar signs for a formula.
PAGE = """<div class="tex2jax_ignore mathjax_ignore">
<p><strong>{{ title }}</strong></p>
<table cellpadding="5">{% for name, figure in summary %}
<tr><th style="text-align:left">{{ name }}</th><td style="text-align:left">{{ figure }}</td></tr>
{%- endfor %}</table>
<p>{{ verdict }}</p>
{% for rows in tables %}<table cellpadding="5" style="margin-top:1em">
<thead><tr>{% for cell in rows[0] %}
<th style="text-align:{{ 'left' if loop.first else 'right' }}">{{ cell }}</th>
{%- endfor %}</tr></thead>
<tbody>{% for row in rows[1:] %}<tr><th style="text-align:left">{{ row[0] }}</th>
{%- for cell in row[1:] %}<td style="text-align:right">{{ cell }}</td>{% endfor %}</tr>
{% endfor %}</tbody></table>{% endfor %}
{% for note in notes %}<p>{{ note }}</p>{% endfor %}
</div>"""


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A model's results on rows that it was not fitted to, pooled over the folds."""

    model: str
    n_rows: int
    n_folds: int | None  # None for a test set.
    accuracy: float
    interval: tuple[float, float]  # Wilson's 95% interval for the accuracy.
    baseline: float  # The accuracy of always answering `majority`.
    majority: Any
    information: float  # 1 − cross-entropy ÷ the class's entropy.
    information_interval: tuple[float, float]
    auc: float  # With more than two classes, the mean of each against the rest.
    auc_interval: tuple[float, float]
    mean_cost: float | None  # This and the next two are None unless the model has costs.
    cost_interval: tuple[float, float] | None
    baseline_cost: float | None  # That of the cheapest constant answer.
    kappa: float
    log_loss: float  # In nats, as in scikit-learn.
    positive: Any  # None if there are more than two classes, and none was named.
    thresholds: pd.DataFrame  # What flagging `positive` at or above each probability gives.
    per_class: pd.DataFrame  # Precision, recall, F1 and rows.
    confusion: pd.DataFrame  # True classes as rows.
    size: dict[str, float]  # The mean over the folds.
    single_leaf: bool
    notes: tuple[str, ...]
    predictions: "Predictions"  # What the plots are drawn from.

    @property
    def verdict(self) -> str:
        """Whether the model beats a constant answer, by which measures, and what to try next."""
        better = {
            "accuracy": self.interval[0] > self.baseline,
            "information": self.information_interval[0] > NEGLIGIBLE,
            "AUC": self.auc_interval[0] > 0.5 + NEGLIGIBLE,
        }
        if self.cost_interval and self.baseline_cost is not None:
            better["cost"] = self.cost_interval[1] < self.baseline_cost
        lines = ["The model is not clearly better than guessing from the base rate."]
        if wins := [name for name, clear in better.items() if clear]:
            lines = [f"The model is clearly better than guessing, by {joined(wins, 'and')}."]
        if better["AUC"] and not better["accuracy"] and len(self.thresholds):
            useful = self.thresholds[self.thresholds["recall"] >= 0.5]
            row = useful.iloc[0] if len(useful) else self.thresholds.iloc[-1]
            lines.append(
                f"Accuracy hides this: at a threshold of {row['threshold']:g} it flags "
                f"{percent_text(row['flagged'])} of the rows and finds "
                f"{percent_text(row['recall'])} of the class {value_text(self.positive)}."
            )
        lines += weakness(self.model, self.single_leaf, self.information)
        return "\n".join(map(visible, lines))

    def to_text(self) -> str:
        """Return the report as aligned text."""
        notes = "\n".join(map(visible, self.notes))
        summary = aligned(self._summary(), "ll")
        parts = [self._title(), summary, self.verdict, *map(aligned, self._tables()), notes]
        return "\n\n".join(filter(None, parts))

    def to_html(self) -> str:
        """Return the report as a fragment of HTML."""
        from jinja2 import Template

        return Template(PAGE, autoescape=True).render(
            title=self._title(),
            summary=self._summary(),
            verdict=self.verdict,
            tables=self._tables(),
            notes=self.notes,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the report as plain lists and numbers, with None where a figure is undefined."""
        fields = vars(self) | {
            "verdict": self.verdict,
            "classes": self.confusion.index.tolist(),
            "thresholds": self.thresholds.to_dict("records"),
            "per_class": self.per_class.reset_index().to_dict("records"),
            "confusion": self.confusion.to_numpy().tolist(),
        }
        del fields["predictions"]
        return _plain(fields)

    __repr__ = to_text
    _repr_html_ = to_html

    def _title(self) -> str:
        method = (
            "a test set of" if self.n_folds is None else f"{self.n_folds}-fold cross-validation on"
        )
        return f"{self.model}: {method} {support_text(self.n_rows)}"

    def _summary(self) -> Cells:
        averaged = ", mean of the classes" * (len(self.per_class) > 2 and not math.isnan(self.auc))
        rows = [
            ["Accuracy", _estimate(_percent, self.accuracy, self.interval)],
            ["Baseline", f"{_percent(self.baseline)} (always {value_text(self.majority)})"],
            [
                "Information",
                _estimate("{:z.1%}".format, self.information, self.information_interval),
            ],
            ["AUC", _estimate("{:.3f}".format, self.auc, self.auc_interval) + averaged],
        ]
        if self.mean_cost is not None and self.cost_interval:
            cost = _estimate(_cost_text, self.mean_cost, self.cost_interval)
            constant = f"the cheapest constant answer costs {_cost_text(self.baseline_cost)}"
            rows.append(["Mean cost", f"{cost}; {constant}"])
        rows.append(["Kappa", "-" if math.isnan(self.kappa) else f"{self.kappa:z.3f}"])
        rows.append(["Log loss", f"{self.log_loss:.3f} nats"])
        if self.size:
            size = ", ".join(_size_text(*item) for item in self.size.items())
            rows.append(["Size", size if self.n_folds is None else f"{size} (mean of the folds)"])
        return rows

    def _tables(self) -> list[Cells]:
        names = [value_text(label) for label in self.confusion.index]
        tables = [self._threshold_table()] if len(self.thresholds) else []
        if len(names) <= MAX_MATRIX_CLASSES:
            return [*tables, _class_table(self.per_class, "Class"), self._matrix(names)]
        largest = self.per_class.nlargest(MAX_MATRIX_CLASSES, "rows")
        heading = f"Largest {MAX_MATRIX_CLASSES} of {len(names):,} classes"
        return [*tables, _class_table(largest, heading), self._errors(names)]

    def _threshold_table(self) -> Cells:
        body = [
            [f"{level:g}", *map(_percent, shares), f"{lift:.2f}", *map(_cost_text, cost)]
            for level, shares, lift, cost in (
                (row[0], row[1:4], row[4], row[5:]) for row in self.thresholds.to_numpy()
            )
        ]
        heads = map(str.capitalize, self.thresholds.columns[1:])
        return [[f"Flag if p({value_text(self.positive)}) ≥", *heads], *body]

    def _matrix(self, names: list[str]) -> Cells:
        from wcwidth import wcswidth

        heads = names
        if (
            sum(wcswidth(visible(name)) + 2 for name in names) > MAX_HEADING_WIDTH
            and max(map(len, names)) > 3
        ):
            heads = [f"#{k + 1}" for k in range(len(names))]
            names = [f"{head:<3} {name}" for head, name in zip(heads, names, strict=True)]
        counts = self.confusion.to_numpy().tolist()
        body = [[name, *map(amount_text, row)] for name, row in zip(names, counts, strict=True)]
        return [["True ↓ Predicted →", *heads], *body]

    def _errors(self, names: list[str]) -> Cells:
        counts = self.confusion.to_numpy()
        pairs = np.argwhere(counts)
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        order = np.argsort(-counts[tuple(pairs.T)], kind="stable")[:MAX_LISTED_ERRORS]
        body = [
            [f"{names[a]} taken for {names[b]}", amount_text(counts[a, b])] for a, b in pairs[order]
        ]
        return [["Commonest errors", "Rows"], *body]


def weakness(model: str, single_leaf: bool, information: float = math.nan) -> list[str]:
    """Return the sentences, if any, that say why a model's probabilities are of no use."""
    if single_leaf:
        lines = ["The tree is a single leaf, so it gives every row the same answer."]
    elif information < -NEGLIGIBLE:
        lines = ["Its probabilities are worse than the base rate."]
    else:
        return []
    if model in TEXTBOOK_LEARNERS:
        lines.append("Try --algorithm tree (TreeClassifier), which is made for noisy tables.")
    return lines


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and math.isnan(value):
        return None
    return value if isinstance(value, str | int | float | None) else str(value)


def _estimate(text: Callable[[float], str], figure: float, interval: tuple[float, float]) -> str:
    if math.isnan(figure):
        return "-"
    low, high = map(text, interval)
    return f"{text(figure)} ({CONFIDENCE:.0%} interval {low} to {high})"


def _cost_text(cost: Any) -> str:
    return f"{cost:#.3g}" if cost < 99.95 else f"{cost:,.0f}"


def _class_table(per_class: pd.DataFrame, heading: str) -> Cells:
    body = [
        [value_text(label), *map(_percent, shares), f"{rows:,}"]
        for label, *shares, rows in per_class.itertuples()
    ]
    return [[heading, "Precision", "Recall", "F1", "Rows"], *body]


def _percent(share: float) -> str:
    """Return a share with enough digits that only all is 100% and only none is 0%."""
    if math.isnan(share):
        return "-"
    gap = round(min(share, 1 - share), 9)
    return f"{share:z.{max(1, -2 - math.floor(math.log10(gap))) if gap > 0 else 1}%}"


def _size_text(unit: str, amount: float) -> str:
    if unit == "depth":
        return f"depth {amount_text(amount)}"
    return f"{amount_text(amount)} {SINGULAR[unit] if amount == 1 else unit}"
