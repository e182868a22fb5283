"""The methods that export a fitted tree as a program."""

from infotree.estimators.base import TreeModel
from infotree.export import python, sql


class ExportMixin(TreeModel):
    def to_sql(
        self, table: str | tuple[str, ...], dialect: str = "sqlite", *, output: str = "prediction"
    ) -> str:
        """Return a SELECT of the table's columns and, as `output`, the class that `predict` gives.

        `table` is a name, or a tuple such as ("schema", "table"). `dialect` is "sqlite", "duckdb"
        or "postgresql".
        """
        return sql.to_sql(self._fitted_tree(), table, dialect, output)

    def to_python(self) -> str:
        """Return a module with no dependencies whose `predict(row: dict)` gives the same class."""
        return python.to_python(self._fitted_tree())
