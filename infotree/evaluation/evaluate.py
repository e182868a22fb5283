"""Measuring a model on rows that it was not fitted to."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold, StratifiedKFold, check_cv
from sklearn.pipeline import Pipeline

from infotree.data.conforming import UnseenValueWarning
from infotree.data.labels import Labels, encode_labels, label_column
from infotree.data.tables import listed, source_of
from infotree.evaluation.report import CONFIDENCE, Report
from infotree.progress import progress_bar

Positions = NDArray[np.intp]
Fold = tuple[Positions, Positions]


class Trial(NamedTuple):
    """What one fitted model made of the rows held out from it."""

    rows: Positions
    predicted: Positions  # Positions among the report's classes.
    belief: NDArray[np.float64]  # The probability given to each row's true class.
    size: dict[str, float]


def evaluate(
    model: Any, X: Any, y: Any, *, cv: Any = 10, random_state: int = 0, verbose: bool = False
) -> Report:
    """Return how well `model` classifies rows that it has not seen.

    Parameters
    ----------
    cv : the number of shuffled, stratified folds, each tested on a fresh copy of `model` fitted
        to the others; or a scikit-learn splitter, or a list of (train, test) positions. With
        None, `X` and `y` are a test set for the fitted `model`.
    random_state : the seed that shuffles the rows into folds.
    verbose : whether to show a progress bar over the folds.

    Examples
    --------
    >>> import infotree
    >>> X, y = infotree.datasets.load("play-tennis")
    >>> report = evaluate(infotree.ID3Classifier(), X, y, cv=5)
    >>> report.n_rows, report.majority
    (14, 'Yes')
    """
    if isinstance(model, type) or not (hasattr(model, "predict_proba") and is_classifier(model)):
        raise TypeError(f"model must be a classifier such as C45Classifier(), not {model!r}.")
    table = _as_frame(X)
    if not len(table):
        raise ValueError("There are no rows to evaluate on. Give at least one.")
    labels = encode_labels(y, len(table))
    notes: list[str] = []
    name = type(_final(model)).__name__
    if cv is None:
        classes = _test_classes(model, labels, notes)
        truth = _positions(labels.classes, classes)[labels.codes]
        trial = _try(model, table, np.arange(len(table)), truth, classes)
        return _report(name, [trial], None, truth, classes, notes)

    if hasattr(model, "classes_"):
        notes.append(
            "Fresh copies of the model were fitted to these rows. "
            "To test the fitted model itself on a test set, pass cv=None."
        )
    folds = _folds(cv, table, labels, random_state, notes)
    target = pd.Series(label_column(y, len(table))[0], index=table.index, name=labels.name)
    classes, truth = labels.classes.tolist(), labels.codes.astype(np.intp)
    trials = []
    with _each_warning_once(), progress_bar("Cross-validating", len(folds), verbose) as done:
        for train, test in folds:
            copy = clone(model).fit(table.iloc[train], target.iloc[train])
            trials.append(_try(copy, table.iloc[test], test, truth, classes))
            done(len(trials))
    return _report(name, trials, len(folds), truth, classes, notes)


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    source = source_of(X)
    columns = map(source.column, range(len(source.names)))
    # Naming the type stops pandas from guessing a new one.
    frame = pd.DataFrame({j: pd.Series(c, dtype=c.dtype) for j, c in enumerate(columns)})
    return frame.set_axis(source.names, axis=1) if source.named else frame


def _final(model: Any) -> Any:
    """Return the classifier inside any pipelines and fitted searches."""
    while isinstance(model, Pipeline) or hasattr(model, "best_estimator_"):
        model = model[-1] if isinstance(model, Pipeline) else model.best_estimator_
    return model


def _test_classes(model: Any, labels: Labels, notes: list[str]) -> list[Any]:
    """Return the model's classes, then any that only the test set has."""
    if not hasattr(model, "classes_"):
        raise NotFittedError("cv=None tests a fitted model. Call fit first, or set cv=10.")
    known, found = model.classes_.tolist(), labels.classes.tolist()
    familiar = set(known)
    new = [label for label in found if label not in familiar]
    if len(new) == len(found):
        raise ValueError(
            f"The test set's classes ({listed(found)}) include none of the model's "
            f"({listed(known)}). Give the same target column, in the same type."
        )
    if new:
        notes.append(f"Training had no class {listed(new)}, so those rows count as errors.")
    root = getattr(_final(model), "root_", None)
    if root is not None and np.array_equal(root.class_weights, np.bincount(labels.codes)):
        notes.append(
            "The classes number exactly what they did in training. "
            "If these are the training rows, the figures flatter the model."
        )
    return known + new


def _folds(cv: Any, table: pd.DataFrame, labels: Labels, seed: int, notes: list[str]) -> list[Fold]:
    if isinstance(cv, Integral) and int(cv) >= 2:
        return _shuffled_folds(int(cv), labels, seed, notes)
    if isinstance(cv, str) or not (hasattr(cv, "split") or hasattr(cv, "__iter__")):
        raise ValueError(f"cv must be 2 or more folds, a splitter, or None, not {cv!r}.")
    rows = np.arange(len(table))
    folds = [(rows[train], rows[test]) for train, test in check_cv(cv).split(table, labels.codes)]
    if not folds or any(np.isin(test, train).any() for train, test in folds):
        raise ValueError("cv must give at least one fold, and never test a row that it trains on.")
    return folds


def _shuffled_folds(wanted: int, labels: Labels, seed: int, notes: list[str]) -> list[Fold]:
    codes, counts = labels.codes, np.bincount(labels.codes)
    if len(codes) < 2:
        raise ValueError("Cross-validation needs at least two rows. Give more, or a test set.")
    n_folds = min(wanted, len(codes))
    stratified = counts.max() >= n_folds
    if n_folds == len(codes):
        notes.append("Each row is a fold of its own.")
    elif not stratified:
        notes.append(f"No class has {n_folds} rows, so the folds are not stratified.")
    if lone := labels.classes[counts == 1].tolist():
        notes.append(f"A class with one row cannot be both learned and tested: {listed(lone)}.")
    splitter = (StratifiedKFold if stratified else KFold)(n_folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        # The folds are pooled before scoring, so a class need not be in every one.
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return list(splitter.split(codes, codes))


@contextmanager
def _each_warning_once() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        # A rare category is bound to be new to the copy that is tested on it.
        warnings.simplefilter("ignore", UnseenValueWarning)
        yield
    for text, category in dict.fromkeys((str(each.message), each.category) for each in caught):
        warnings.warn(text, category, stacklevel=4)


def _positions(labels: NDArray[Any], classes: list[Any]) -> Positions:
    return pd.Index(classes, dtype=object).get_indexer(pd.Index(labels, dtype=object))


def _try(
    model: Any, table: pd.DataFrame, rows: Positions, truth: Positions, classes: list[Any]
) -> Trial:
    # Misclassification costs can make the prediction differ from the likeliest class.
    predicted = _positions(model.predict(table), classes)
    column = np.full(len(classes), -1)
    column[_positions(model.classes_, classes)] = np.arange(len(model.classes_))
    true_column = column[truth[rows]]
    belief = model.predict_proba(table)[np.arange(len(rows)), true_column]
    return Trial(rows, predicted, np.where(true_column < 0, 0, belief), _size(_final(model)))


def _size(model: Any) -> dict[str, float]:
    if hasattr(model, "rules_"):
        return {"rules": len(model.rules_)}
    if hasattr(model, "estimators_"):
        trees = [member for member in model.estimators_ if hasattr(member, "get_n_leaves")]
        leaves = sum(int(tree.get_n_leaves()) for tree in trees)
        return {"trees": len(trees), "leaves": leaves} if trees else {}
    if hasattr(model, "get_n_leaves"):
        return {"leaves": int(model.get_n_leaves()), "depth": int(model.get_depth())}
    return {"coefficients": int(np.size(model.coef_))} if hasattr(model, "coef_") else {}


def _report(
    model: str,
    trials: list[Trial],
    n_folds: int | None,
    truth: Positions,
    classes: list[Any],
    notes: list[str],
) -> Report:
    rows, predicted, belief = map(np.concatenate, zip(*(t[:3] for t in trials), strict=True))
    truth, belief, codes = truth[rows], belief.clip(0, 1), np.arange(len(classes))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # With one class kappa is 0 / 0, and is reported as NaN.
        confusion = metrics.confusion_matrix(truth, predicted, labels=codes)
        kappa = metrics.cohen_kappa_score(truth, predicted, labels=codes)
        precision, recall, f1, support = metrics.precision_recall_fscore_support(
            truth, predicted, labels=codes, zero_division=np.nan
        )
    accuracy = metrics.accuracy_score(truth, predicted)
    # Testing a row again, as repeated folds do, brings no new evidence.
    n_rows = int(np.count_nonzero(np.bincount(rows)))
    interval = binomtest(round(accuracy * n_rows), n_rows).proportion_ci(CONFIDENCE, "wilson")
    if ruled_out := np.count_nonzero(belief == 0):
        notes.append(
            f"The true class had probability 0 in {ruled_out:,} of {len(rows):,} predictions; "
            "log loss charges each 36 nats in place of infinity."
        )
    index = pd.Index(classes)
    return Report(
        model=model,
        n_rows=n_rows,
        n_folds=n_folds,
        accuracy=float(accuracy),
        interval=(float(interval.low), float(interval.high)),
        baseline=float(support.max() / len(rows)),
        majority=classes[support.argmax()],
        kappa=float(kappa),
        # Only the true class's probability counts, so no rows × classes matrix is kept.
        log_loss=float(metrics.log_loss(np.ones(len(rows), dtype=int), belief, labels=[0, 1])),
        per_class=pd.DataFrame(
            {"precision": precision, "recall": recall, "f1": f1, "rows": support.astype(np.int64)},
            index.rename("class"),
        ),
        confusion=pd.DataFrame(confusion, index.rename("true"), index.rename("predicted")),
        size=pd.DataFrame([trial.size for trial in trials]).mean().to_dict(),
        notes=tuple(notes),
    )
