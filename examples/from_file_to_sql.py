"""Read a file, judge a model honestly, keep it, and run it inside a database."""

import sqlite3
from contextlib import closing

import pandas as pd
from sklearn.datasets import load_wine

import infotree

# A stand-in for your own file, saved as a European spreadsheet would save it.
load_wine(as_frame=True).frame.to_csv("wine.csv", sep=";", decimal=",", index=False)

X = infotree.read_table("wine.csv")
y = X.pop("target")
print(infotree.evaluate(infotree.C45Classifier(), X, y), end="\n\n")

infotree.C45Classifier().fit(X, y).save("wine.json")
model = infotree.load("wine.json")

with closing(sqlite3.connect(":memory:")) as database:
    X.to_sql("wines", database, index=False)
    answers = pd.read_sql(model.to_sql("wines", probabilities=True, leaf=True), database)
print(answers.iloc[::60, -5:])
print("SQL agrees with predict on", (answers.prediction == model.predict(X)).sum(), "of", len(X))
