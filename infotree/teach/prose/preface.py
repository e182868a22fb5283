"""How a worked solution begins: the table, and the rules of the algorithm."""

from collections.abc import Iterable, Iterator

from infotree.algorithms.criteria import Criterion
from infotree.data.encoding import UNKNOWN
from infotree.data.schema import Kind
from infotree.model.wording import value_text
from infotree.teach.blocks import Block, Paragraph, Table
from infotree.teach.prose.formatter import MOST_ROWS, Formatter, NumberFormat
from infotree.teach.prose.scores import has_ratio, score_name
from infotree.teach.training_table import NodeRows, TrainingTable

MOST_COLUMNS = 12
MEANINGS = {
    Criterion.ENTROPY: "Entropy, −Σ p·log₂(p) over the shares p of the classes, says in bits how "
    "uncertain the class is. A test divides a node's rows among branches. Its conditional entropy "
    "is the mean of the branches' entropies, each weighted by its share of the rows, and its gain "
    "is the node's entropy minus that.",
    Criterion.GINI: "Gini impurity, 1 − Σ p² over the shares p of the classes, is the chance that "
    "two rows drawn at random differ in class. A test divides a node's rows among branches. The "
    "Gini after the split is the mean over the branches, each weighted by its share of the rows, "
    "and the decrease is the node's impurity minus that.",
    Criterion.ERROR: "Misclassification error, 1 minus the share of the commonest class, is how "
    "often a leaf would be wrong. A test divides a node's rows among branches. The error after the "
    "split is the mean over the branches, each weighted by its share of the rows, and the decrease "
    "is the node's error minus that.",
}


def data_table(fmt: Formatter, training: TrainingTable) -> Iterator[Block]:
    """Yield the training rows, if they are few enough to work by hand."""
    table = training.table
    if len(table.labels) > MOST_ROWS or len(table.columns) > MOST_COLUMNS:
        yield Paragraph(
            f"The table has {len(table.labels):,} rows and {len(table.columns):,} features."
        )
        return
    yield rows_table(fmt, training, training.root, range(len(table.columns)))
    if (table.ranks == UNKNOWN).any():
        yield Paragraph("A question mark is a missing value.")


def rows_table(
    fmt: Formatter,
    training: TrainingTable,
    reach: NodeRows,
    features: Iterable[int],
    *,
    class_first: bool = False,
) -> Table:
    """Return the first of some rows, with some of their columns."""
    table, rows, columns = training.table, reach.rows[:MOST_ROWS], []
    for j in features:
        column, levels = table.columns[j].column, table.columns[j].levels()
        decode = column.values.__getitem__ if column.has_categories else column.decode
        ranks = table.ranks[j, rows].tolist()
        cells = ["?" if r == UNKNOWN else value_text(decode(levels.item(r - 1))) for r in ranks]
        columns.append((column.name, "l" if column.has_categories else "r", cells))
    outcome = [(fmt.target, "l", [fmt.classes[k] for k in table.labels[rows].tolist()])]
    if (reach.weights != 1).any():
        outcome.append(("Weight", "r", list(map(fmt.amount, reach.weights[:MOST_ROWS]))))
    numbers = ("Row", "r", list(map(str, training.row_numbers[rows].tolist())))
    columns = outcome + columns if class_first else columns + outcome
    head, align, cells_by_column = zip(numbers, *columns, strict=True)
    return Table(head, list(zip(*cells_by_column, strict=True)), "".join(align))


def method(fmt: Formatter, training: TrainingTable) -> Iterator[Block]:
    """Yield what the figures mean and how the algorithm uses them."""
    params, score = training.params, score_name(fmt, training)
    ratio = (
        " Its split information is the entropy of the branches' sizes, and its gain ratio is "
        "gain / split information."
    )
    yield Paragraph(
        MEANINGS[training.criterion]
        + ratio * has_ratio(training)
        + " A class or a value that no row has adds nothing to these sums, and is left out."
    )
    if training.is_c45:
        yield Paragraph(
            "At each node C4.5 takes the test with the highest gain ratio, among those that put "
            f"at least {fmt.rows(params.min_cases)} in each of two branches and gain at least the "
            "average. Without that last rule, a test could win merely by having almost no split "
            "information."
        )
        if any(column.kind != Kind.NOMINAL for column in training.schema.columns):
            yield Paragraph(
                "A numeric column is cut where it gains most. The best of many cuts gains "
                "something by luck, so it pays a penalty for the choice: log₂(number of allowed "
                "cuts) / rows comes off its gain before anything is compared."
            )
    elif training.is_cart:
        yield Paragraph(
            f"At each node CART takes the test with the highest {score}. Every test has two "
            "branches: a number is cut, and categories are put in two groups."
        )
    else:
        aside = " The gain ratio plays no part, and is shown for comparison."
        yield Paragraph(
            f"At each node ID3 takes the test with the highest {score}."
            + aside * (has_ratio(training) and not training.by_ratio)
        )
    if params.significance < 1:
        yield Paragraph(
            "Quinlan's χ² rule first sets aside the tests that chance could explain. If a column "
            "had nothing to do with the class, each branch would be expected to have the classes "
            "in the node's own proportions. χ² adds up (observed − expected)² / expected over "
            "branches and classes, and has (branches − 1)·(classes − 1) degrees of freedom. A test "
            f"may be made only if so large a χ² has a chance of at most {params.significance:g}."
        )


def rounding(fmt: NumberFormat) -> Block:
    return Paragraph(
        f"Each figure is worked at full precision and then rounded to {fmt.decimals} decimals, so "
        "arithmetic on the rounded figures can differ in the last digit."
    )
