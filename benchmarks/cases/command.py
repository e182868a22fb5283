"""The command as a whole process, beside a script that does its job with scikit-learn."""

import subprocess
import sys
from functools import cache, partial

import joblib

from cases import Case
from cases.learning import fitted
from cases.tables import WORDS, whole

READ = "import pandas as pd; X = pd.read_csv('{table}'); y = X.pop('outcome')\n"
LOAD = "import joblib; model = joblib.load('{model}.joblib')\n"
ENCODE = f"X = pd.get_dummies(X, columns={WORDS})\n"
FIT = f"""{READ}{ENCODE}from sklearn.tree import DecisionTreeClassifier, export_text
model = DecisionTreeClassifier(criterion='entropy').fit(X, y); print(export_text(model))
"""
TEXT = f"{LOAD}from sklearn.tree import export_text; print(export_text(model[-1], max_depth=999))"
SCRIPTS = {
    "train {table} --cv 0": FIT,
    "predict {model}.json {table}": f"{READ}{LOAD}"
    "print(pd.DataFrame(model.predict_proba(X)).assign(prediction=model.predict(X)).to_csv())",
    "evaluate {model}.json {table}": f"{READ}{LOAD}from sklearn import metrics\n"
    "print(metrics.classification_report(y, model.predict(X)))",
    "explain {model}.json {table} --row 1": f"{READ}{LOAD}print(model.predict_proba(X[:1]))",
    "show {model}.json": TEXT,
    "export {model}.json --to python": TEXT,
    "gains {table}": f"{READ}{ENCODE}from sklearn.feature_selection import mutual_info_classif\n"
    "print(mutual_info_classif(X, y, discrete_features=X.dtypes == bool))",
    "steps {table}": FIT,
}


@cache
def files(rows):
    names = {"table": f"table-{rows}.csv", "model": f"model-{rows}"}
    whole(rows).to_csv(names["table"], index=False)
    ours, theirs = fitted("C45", "DataFrame", rows)
    ours.save(f"{names['model']}.json")
    joblib.dump(theirs, f"{names['model']}.joblib")
    return names


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def jobs(line, script, rows):
    return (
        partial(python, "-m", "infotree", *line.format(**files(rows)).split()),
        partial(python, "-c", script.format(**files(rows))),
    )


def cases():
    for line, script in SCRIPTS.items():
        name = f"command {line.split()[0]}"
        yield Case(name, "a scikit-learn script", partial(jobs, line, script), 100, 5_000)
