"""Redraw the pictures in docs/images: python docs/make_gallery.py

The picture of the page needs Playwright and Chromium.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from sklearn import datasets

import infotree
from infotree import plots

IMAGES = Path(__file__).parent / "images"


def bundled(load, target):
    """Return one of scikit-learn's tables, with its classes by name."""
    bunch = load(as_frame=True)
    return bunch.data, bunch.target.map(dict(enumerate(bunch.target_names))).rename(target)


def made_up_loans(n=8000):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "interest rate": rng.integers(5, 25, n),
            "purpose": rng.choice(["car", "credit card", "house"], n),
            "paid late before": rng.choice(["no", "yes"], n, p=[0.7, 0.3]),
        }
    )
    logit = 0.13 * X["interest rate"] + 0.9 * (X["purpose"] == "credit card") - 5.8
    logit += 1.1 * (X["paid late before"] == "yes")
    return X, pd.Series(np.where(rng.logistic(size=n) < logit, "bad", "good"), name="loan")


def photograph_page(model, path, **options):
    with TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 760})
        page.goto(model.draw(Path(folder, "tree.html"), **options).as_uri())
        page.click("#list button")
        page.screenshot(path=path)


def main():
    IMAGES.mkdir(exist_ok=True)
    loans = infotree.TreeClassifier(max_leaf_nodes=7).fit(*made_up_loans())
    loans.draw(IMAGES / "risk.svg", positive="bad")
    photograph_page(loans, IMAGES / "page.png", positive="bad")

    X, y = bundled(datasets.load_breast_cancer, "diagnosis")
    infotree.C45Classifier().fit(X, y).draw(IMAGES / "folded.svg", max_leaves=7)

    X, y = infotree.datasets.load("play-tennis")
    tennis = infotree.ID3Classifier().fit(X, y)
    tennis.draw(IMAGES / "tree.png")
    row = {"Outlook": None, "Temperature": "Cool", "Humidity": "High", "Wind": "Weak"}
    tennis.draw(IMAGES / "highlight.svg", highlight=row)

    X, y = infotree.datasets.load("watermelon-2.0")
    infotree.ID3Classifier().fit(X, y).draw(IMAGES / "textbook.svg", style="textbook")

    X, y = bundled(datasets.load_wine, "cultivar")
    wine = infotree.C45Classifier().fit(X, y)
    wine.draw(IMAGES / "histograms.svg", data=(X, y), left_to_right=True)

    figure, axes = plt.subplots(2, 2, figsize=(11, 7.5), layout="constrained")
    plots.feature_importances(wine, ax=axes[0, 0])
    plots.confusion_matrix(infotree.evaluate(infotree.C45Classifier(), X, y), ax=axes[0, 1])
    plots.accuracy_by_size(infotree.ID3Classifier(), X, y, ax=axes[1, 0])
    plots.decision_regions(wine, X, y, ax=axes[1, 1])
    figure.savefig(IMAGES / "plots.png", dpi=90)


if __name__ == "__main__":
    main()
