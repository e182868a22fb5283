"""Compare the learners with their peers on your own tables, by stratified cross-validation.

    python benchmarks/accuracy.py loans.csv churn.parquet --target outcome

Information is the share of the class's entropy that the predictions remove on unseen rows. AUC is
one class against the rest, averaged over classes and folds. Size counts leaves or rules. The last
table has means over the tables, geometric for size. LightGBM and CatBoost join in if installed.
"""

import argparse
import time
import warnings
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

import infotree

FLOOR = 1e-3  # On probabilities, so that one confident mistake cannot cost infinitely many bits.
OURS = ("Tree", "Rule", "C45", "Forest", "Boosted")
CART_GRID = {"max_leaf_nodes": [4, 8, 16, 32, 64, 128], "min_samples_leaf": [5, 20, 50]}


def tuned_cart():
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
    return GridSearchCV(tree, CART_GRID, scoring="neg_log_loss", cv=3)


def lightgbm():
    from lightgbm import LGBMClassifier

    return LGBMClassifier(verbose=-1)


def catboost():
    from catboost import CatBoostClassifier

    return CatBoostClassifier(verbose=0, allow_writing_files=False)


PEERS = {
    "CART": tuned_cart,
    "RandomForest": lambda: RandomForestClassifier(random_state=0),
    **({"LightGBM": lightgbm} if find_spec("lightgbm") else {}),
    **({"CatBoost": catboost} if find_spec("catboost") else {}),
}


def as_numbers(X):
    """Return the table for the peers: dates as numbers, and a column for each category."""
    times = X.select_dtypes(["datetime", "datetimetz", "timedelta"])
    X = X.assign(**{name: (each - each.min()).dt.total_seconds() for name, each in times.items()})
    return pd.get_dummies(X).to_numpy(dtype=float, na_value=np.nan)


def size_of(model):
    model = getattr(model, "best_estimator_", model)
    if hasattr(model, "rules_"):
        return len(model.rules_)
    return model.get_n_leaves() if hasattr(model, "get_n_leaves") else np.nan


def cross_validate(learner, X, labels, n_folds, seed):
    """Return a learner's figures on one table. `labels` count from 0."""
    shuffled = np.random.RandomState(seed).permutation(len(labels))
    folds = np.empty(len(labels), int)
    folds[shuffled[labels[shuffled].argsort(kind="stable")]] = np.arange(len(labels)) % n_folds
    make = PEERS.get(learner) or getattr(infotree, f"{learner}Classifier")
    X = as_numbers(X) if learner in PEERS else X
    truth = labels[:, None] == np.arange(labels.max() + 1)
    said, runs = np.zeros(truth.shape), []
    for test in (folds == fold for fold in range(n_folds)):
        model, start = make(), time.perf_counter()
        model.fit(X[~test], labels[~test])
        seconds = time.perf_counter() - start
        said[np.ix_(test, model.classes_)] = model.predict_proba(X[test])
        met = truth[test].any(axis=0) & ~truth[test].all(axis=0)
        auc = roc_auc_score(truth[test][:, met], said[test][:, met]) if met.any() else np.nan
        runs.append({"AUC": 100 * auc, "size": size_of(model), "seconds": seconds})
    bits = -np.log2(np.maximum(said[truth], FLOOR)).mean()
    return {
        "information": 100 * (1 - bits / infotree.entropy(labels=labels)),
        "accuracy": 100 * (said.argmax(axis=1) == labels).mean(),
        **pd.DataFrame(runs).mean(),
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="+", type=Path, help="any files that read_table opens")
    parser.add_argument("--target", help="the class column; by default the last")
    parser.add_argument("--learners", nargs="+", choices=[*OURS, *PEERS], default=[*OURS, *PEERS])
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    results = []
    for path in args.tables:
        X = infotree.read_table(path)
        target = args.target or X.columns[-1]
        if target not in X:
            parser.error(f"{path} has no column {target!r}; its columns are {list(X)}")
        X = X.dropna(subset=[target])
        labels = np.unique(np.asarray(X.pop(target), dtype=str), return_inverse=True)[1]
        figures = {n: cross_validate(n, X, labels, args.folds, args.seed) for n in args.learners}
        results.append(pd.DataFrame(figures).T)
        print(f"{path.name}\n{results[-1].round(2).to_string(na_rep='')}\n", flush=True)
    if len(results) > 1:
        by_learner = pd.concat(results).groupby(level=0, sort=False)
        sizes = by_learner["size"].agg(lambda each: geometric_mean(each.clip(lower=1)))
        means = by_learner.mean().assign(size=sizes)
        print(f"{len(results)} tables\n{means.round(2).to_string(na_rep='')}")


if __name__ == "__main__":
    main()
