"""The methods that export a fitted tree or rule set as a program."""

from infotree.estimators.base import Model, TreeModel
from infotree.model.rule_set import RuleSet
from infotree.model.tree import Tree


class Exportable(Model):
    """A model that can be written as SQL or Python. A subclass writes `_exported`."""

    def _exported(self) -> Tree | RuleSet:
        raise NotImplementedError

    def to_sql(
        self,
        table: str | tuple[str, ...],
        dialect: str = "sqlite",
        *,
        output: str = "prediction",
        probabilities: bool = False,
        leaf: bool = False,
    ) -> str:
        """Return a SELECT of the table's columns and, as `output`, the class that `predict` gives.

        `table` is a name, or a tuple such as ("schema", "table"). `dialect` is "sqlite", "duckdb",
        "postgresql", "mysql", "spark", "bigquery" or "snowflake". `leaf` adds a column of that
        name, as `apply` gives it, and `probabilities` then adds `p(CLASS)` for each class.
        """
        from infotree.export.sql import to_sql

        return to_sql(self._exported(), table, dialect, output, probabilities, leaf)

    def to_python(self) -> str:
        """Return a module with no dependencies: `predict`, `predict_proba` and `leaf` of a dict."""
        from infotree.export.python import to_python

        return to_python(self._exported())


class ExportMixin(Exportable, TreeModel):
    def _exported(self) -> Tree:
        return self._fitted_tree()
