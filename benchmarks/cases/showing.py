"""Showing, explaining, teaching, keeping and exporting a model."""

import pickle
import sqlite3
from functools import partial
from pathlib import Path

import joblib
import pandas as pd
from matplotlib.figure import Figure
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.model_selection import validation_curve
from sklearn.tree import export_graphviz, export_text

import infotree
from cases import Case
from cases.learning import fitted
from cases.tables import entropy_tree, mixed, table, twin_trees
from infotree import plots
from infotree.rendering import write_picture

EXPORT_TEXT = "`export_text`"
GRAPHVIZ = "`export_graphviz` of 4 levels, same Graphviz"


def all_text(peer):
    return export_text(peer, max_depth=peer.get_depth())


def beside_text(job, leaves):
    ours, theirs, _, _ = twin_trees(leaves)
    return partial(job, ours), partial(all_text, theirs)


def explain(leaves):
    ours, theirs, X, _ = twin_trees(leaves)
    return (
        lambda: str(ours.explain(X[0])),
        lambda: (theirs.decision_path(X[:1]), theirs.predict_proba(X[:1])),
    )


def explain_dict(learner, rows):
    ours, theirs = fitted(learner, "DataFrame", rows)
    first = mixed(rows)[0][:1]
    row = first.to_dict("records")[0]
    return lambda: str(ours.explain(row)), lambda: theirs.predict_proba(first)


def draw(suffix, options, leaves):
    ours, theirs, X, y = twin_trees(leaves)
    path = f"tree.{suffix}"
    return (
        lambda: ours.draw(path, **options(X, y)),
        lambda: write_picture(export_graphviz(theirs, max_depth=3, filled=True), path),
    )


def draw_all(leaves):
    ours, theirs, _, _ = twin_trees(leaves)
    return (
        lambda: ours.draw("tree.svg", max_leaves=leaves),
        lambda: write_picture(export_graphviz(theirs, filled=True), "tree.svg"),
    )


def page(leaves):
    ours, theirs, _, _ = twin_trees(leaves)
    return lambda: ours.draw("tree.html"), lambda: export_graphviz(theirs, "tree.dot")


def save(models, size):
    ours, theirs = models(size)[:2]
    return partial(ours.save, "model.json"), partial(joblib.dump, theirs, "model.joblib")


def load(models, size):
    for job in save(models, size):
        job()
    return partial(infotree.load, "model.json"), partial(joblib.load, "model.joblib")


def pickling(models, size):
    return [lambda model=model: pickle.loads(pickle.dumps(model)) for model in models(size)[:2]]


def run_sql(rows):
    model, _ = fitted("C45", "DataFrame", 3_000)
    database, query = sqlite3.connect(":memory:"), model.to_sql("rows")
    mixed(rows)[0].to_sql("rows", database, index=False)
    return (
        lambda: pd.read_sql(query, database),
        lambda: model.predict(pd.read_sql("SELECT * FROM rows", database)),
    )


def run_python(rows):
    model, _ = fitted("C45", "DataFrame", 3_000)
    module, records = {}, mixed(rows)[0].to_dict("records")
    exec(model.to_python(), module)
    return (
        lambda: list(map(module["predict"], records)),
        lambda: model.predict(pd.DataFrame(records)),
    )


def teach(job, rows):
    X, y = mixed(rows)
    ours, theirs = fitted("C45", "DataFrame", rows)
    return partial(job, ours, X, y), lambda: all_text(theirs.fit(X, y)[-1])


def sheet(versions):
    X, y = mixed(100)
    return (
        lambda: infotree.exercise_sheet(seed=0, versions=versions).to_text(),
        lambda: [entropy_tree().fit(X.iloc[:, :5], y) for _ in range(7 * versions)],
    )


def plot(ours, theirs, rows):
    X, y = table("array", rows)
    X = X[:, :2]

    def shown(job, model):
        figure = Figure()
        job(model, X, y, ax=figure.subplots())
        figure.savefig(Path("plot.png"))

    models = infotree.C45Classifier(), entropy_tree(max_leaf_nodes=30)
    return [partial(shown, job, m.fit(X, y)) for job, m in zip((ours, theirs), models, strict=True)]


def their_regions(model, X, y, ax):
    DecisionBoundaryDisplay.from_estimator(model, X, ax=ax, response_method="predict")
    ax.scatter(*X[:3000].T, c=y[:3000])


def their_curve(model, X, y, ax):
    sizes = [2**k for k in range(1, 9)]
    for scores in validation_curve(model, X, y, param_name="max_leaf_nodes", param_range=sizes):
        ax.semilogx(sizes, scores.mean(axis=1))


def cases():
    by_leaves = partial(Case, small=10, large=500, unit="leaves")
    by_rows = partial(Case, small=100, large=300, unit="training rows")
    for name, job in {
        "to_text": lambda model: model.to_text(),
        "rules": lambda model: str(model.rules()),
        "rules as a frame": lambda model: model.rules().to_frame(),
        "walk the nodes": lambda model: [str(node.condition) for node in model.root_.walk()],
        "to_sql": lambda model: model.to_sql("rows"),
        "to_python": lambda model: model.to_python(),
    }.items():
        yield by_leaves(name, EXPORT_TEXT, partial(beside_text, job))
    yield Case("run the SQL in SQLite", "fetching the rows, and `predict`", run_sql, 100, 5_000)
    yield Case("run the Python on dicts", "a DataFrame, and `predict`", run_python, 100, 5_000)
    yield by_leaves("explain, array", "`decision_path` and `predict_proba`", explain)
    for learner in ("C45", "Rule"):
        jobs = partial(explain_dict, learner)
        yield by_rows(f"explain, dict, {learner}Classifier", "a pipeline's `predict_proba`", jobs)
    for suffix in ("svg", "png", "pdf"):
        yield by_leaves(f"draw {suffix}", GRAPHVIZ, partial(draw, suffix, lambda X, y: {}))
    yield by_leaves("draw a path", GRAPHVIZ, partial(draw, "svg", lambda X, y: {"highlight": X[0]}))
    yield by_leaves("draw with data", GRAPHVIZ, partial(draw, "svg", lambda X, y: {"data": (X, y)}))
    yield by_leaves("draw every leaf", "`export_graphviz`, same Graphviz", draw_all, large=30)
    yield by_leaves("draw the page", "`export_graphviz`, not laid out", page)
    for name, peer, jobs in [
        ("save", "`joblib.dump`", save),
        ("load", "`joblib.load`", load),
        ("pickle and unpickle", "pickling scikit-learn's", pickling),
    ]:
        yield by_leaves(f"{name} a tree", peer, partial(jobs, twin_trees))
        yield by_rows(f"{name} a forest", peer, partial(jobs, partial(fitted, "Forest", "array")))
    for name, job in {
        "steps as text": lambda *given: infotree.steps(*given).to_text(),
        "steps as a page": lambda *given: infotree.steps(*given).to_html(),
        "steps as a frame": lambda *given: infotree.steps(*given).to_frame(),
        "reduced_error_pruning": lambda *given: infotree.reduced_error_pruning(*given).to_text(),
        "TreeBuilder": lambda _, X, y: infotree.TreeBuilder(X, y).split("plan").finish().to_model(),
    }.items():
        yield Case(name, "scikit-learn's fit and `export_text`", partial(teach, job), 30, 500)
    yield Case("exercise_sheet", "a small fit for each question", sheet, 1, 2, "versions")
    for name, peer, ours, theirs in [
        ("decision_regions", "`DecisionBoundaryDisplay`", plots.decision_regions, their_regions),
        (
            "confusion_matrix",
            "`ConfusionMatrixDisplay`",
            plots.confusion_matrix,
            ConfusionMatrixDisplay.from_estimator,
        ),
        ("accuracy_by_size", "`validation_curve`", plots.accuracy_by_size, their_curve),
        (
            "feature_importances",
            "matplotlib's `barh`",
            lambda model, X, y, ax: plots.feature_importances(model, ax=ax),
            lambda model, X, y, ax: ax.barh(["x0", "x1"], model.feature_importances_),
        ),
    ]:
        yield Case(f"plot {name}", peer, partial(plot, ours, theirs), 100, 1_000)
