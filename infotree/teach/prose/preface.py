"""How a worked solution begins: the table, and the rules of the algorithm."""

from collections.abc import Iterator

from infotree.data.encoding import UNKNOWN
from infotree.data.schema import Kind
from infotree.model.wording import value_text
from infotree.teach.blocks import Block, Paragraph, Table
from infotree.teach.prose.formatter import MOST_ROWS, Formatter
from infotree.teach.training_table import TrainingTable

MOST_COLUMNS = 12


def data_table(fmt: Formatter, training: TrainingTable) -> Iterator[Block]:
    """Yield the training rows, if they are few enough to work by hand."""
    table = training.table
    if len(table.labels) > MOST_ROWS or len(table.columns) > MOST_COLUMNS:
        yield Paragraph(
            f"The table has {len(table.labels):,} rows and {len(table.columns):,} features."
        )
        return
    columns = [("Row", "r", list(map(str, training.row_numbers)))]
    for (column, _, levels, *_), ranks in zip(table.columns, table.ranks.tolist(), strict=True):
        decode = column.values.__getitem__ if column.has_categories else column.decode
        cells = ["?" if r == UNKNOWN else value_text(decode(levels().item(r - 1))) for r in ranks]
        columns.append((column.name, "l" if column.has_categories else "r", cells))
    columns.append((fmt.target, "l", list(map(fmt.class_name, table.labels))))
    if training.weights is not None:
        columns.append(("Weight", "r", list(map(fmt.amount, training.weights))))
    head, align, cells_by_column = zip(*columns, strict=True)
    yield Table(head, list(zip(*cells_by_column, strict=True)), "".join(align))
    if (table.ranks == UNKNOWN).any():
        yield Paragraph("A question mark is a missing value.")


def method(fmt: Formatter, training: TrainingTable) -> Iterator[Block]:
    """Yield what the figures mean and how the algorithm uses them."""
    rules = training.params
    yield Paragraph(
        "Entropy, −Σ p·log₂(p) over the shares p of the classes, says in bits how uncertain the "
        "class is. A test divides a node's rows among branches. Its conditional entropy is the "
        "mean of the branches' entropies, each weighted by its share of the rows, and its gain is "
        "the node's entropy minus that. Its split information is the entropy of the branches' "
        "sizes, and its gain ratio is gain / split information. A class or a value that no row "
        "has adds nothing to these sums, and is left out."
    )
    if training.is_c45:
        yield Paragraph(
            "At each node C4.5 takes the test with the highest gain ratio, among those that put "
            f"at least {fmt.rows(rules.min_cases)} in each of two branches and gain at least the "
            "average. Without that last rule, a test could win merely by having almost no split "
            "information."
        )
        if any(column.kind != Kind.NOMINAL for column in training.schema.columns):
            yield Paragraph(
                "A numeric column is cut where it gains most. The best of many cuts gains "
                "something by luck, so C4.5 charges it for the choice: log₂(number of allowed "
                "cuts) / rows comes off its gain before anything is compared."
            )
    elif rules.ratio_power:
        yield Paragraph("At each node ID3 takes the test with the highest gain ratio.")
    else:
        yield Paragraph(
            "At each node ID3 takes the test with the highest gain. The gain ratio plays no part, "
            "and is shown for comparison."
        )
    yield Paragraph(
        "Each branch then becomes a node, and is treated in the same way until its rows are of "
        "one class or no test is left to make. Nodes are numbered, and worked, level by level."
    )
    yield rounding(fmt)


def rounding(fmt: Formatter) -> Block:
    return Paragraph(
        f"Each figure is worked at full precision and then rounded to {fmt.decimals} decimals, so "
        "arithmetic on the rounded figures can differ in the last digit."
    )
