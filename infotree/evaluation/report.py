"""What `evaluate` returns, and how it reads in a terminal and a notebook."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Template
from rich.cells import cell_len

from infotree.model.text_table import aligned
from infotree.model.wording import amount_text, support_text, value_text, visible

CONFIDENCE = 0.95
MAX_MATRIX_CLASSES = 30  # Past this, the largest classes and the commonest errors are listed.
MAX_LISTED_ERRORS = 15
MAX_HEADING_WIDTH = 80  # Past this, the matrix's columns are numbered.
SINGULAR = {"leaves": "leaf", "rules": "rule", "trees": "tree", "coefficients": "coefficient"}

Cells = list[list[str]]

# The class names stop MathJax from taking two dollar signs for a formula.
PAGE = """<div class="tex2jax_ignore mathjax_ignore">
<p><strong>{{ title }}</strong></p>
<table cellpadding="5">{% for name, figure in summary %}
<tr><th style="text-align:left">{{ name }}</th><td style="text-align:left">{{ figure }}</td></tr>
{%- endfor %}</table>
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
    kappa: float
    log_loss: float  # In nats, as in scikit-learn.
    per_class: pd.DataFrame  # Precision, recall, F1 and rows.
    confusion: pd.DataFrame  # True classes as rows.
    size: dict[str, float]  # The mean over the folds.
    notes: tuple[str, ...]

    def to_text(self) -> str:
        """Return the report as aligned text."""
        summary = "\n".join(f"{name:<10}{visible(figure)}" for name, figure in self._summary())
        notes = "\n".join(map(visible, self.notes))
        parts = [self._title(), summary, *map(aligned, self._tables()), notes]
        return "\n\n".join(filter(None, parts))

    def to_html(self) -> str:
        """Return the report as a fragment of HTML."""
        return Template(PAGE, autoescape=True).render(
            title=self._title(), summary=self._summary(), tables=self._tables(), notes=self.notes
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the report as plain lists and numbers, with None where a figure is undefined."""
        per_class = self.per_class.reset_index().astype(object)
        return vars(self) | {
            "interval": list(self.interval),
            "kappa": None if math.isnan(self.kappa) else self.kappa,
            "classes": self.confusion.index.tolist(),
            "per_class": per_class.where(per_class.notna(), None).to_dict("records"),
            "confusion": self.confusion.to_numpy().tolist(),
            "size": dict(self.size),
            "notes": list(self.notes),
        }

    __repr__ = to_text
    _repr_html_ = to_html

    def _title(self) -> str:
        method = (
            "a test set of" if self.n_folds is None else f"{self.n_folds}-fold cross-validation on"
        )
        return f"{self.model}: {method} {support_text(self.n_rows)}"

    def _summary(self) -> Cells:
        low, high = map(_percent, self.interval)
        baseline = f"{_percent(self.baseline)} (always {value_text(self.majority)})"
        if self.interval[0] <= self.baseline:
            baseline += "; the model is not clearly better"
        rows = [
            ["Accuracy", f"{_percent(self.accuracy)} ({CONFIDENCE:.0%} interval {low} to {high})"],
            ["Baseline", baseline],
            ["Kappa", "-" if math.isnan(self.kappa) else f"{self.kappa:z.3f}"],
            ["Log loss", f"{self.log_loss:.3f} nats"],
        ]
        if self.size:
            size = ", ".join(_size_text(*item) for item in self.size.items())
            rows.append(["Size", size if self.n_folds is None else f"{size} (mean of the folds)"])
        return rows

    def _tables(self) -> list[Cells]:
        names = [value_text(label) for label in self.confusion.index]
        if len(names) <= MAX_MATRIX_CLASSES:
            return [_class_table(self.per_class, "Class"), self._matrix(names)]
        largest = self.per_class.nlargest(MAX_MATRIX_CLASSES, "rows")
        heading = f"Largest {MAX_MATRIX_CLASSES} of {len(names):,} classes"
        return [_class_table(largest, heading), self._errors(names)]

    def _matrix(self, names: list[str]) -> Cells:
        heads = names
        if (
            sum(cell_len(name) + 2 for name in names) > MAX_HEADING_WIDTH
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
        body = [[f"{names[a]} taken for {names[b]}", f"{counts[a, b]:,}"] for a, b in pairs[order]]
        return [["Commonest errors", "Rows"], *body]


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
