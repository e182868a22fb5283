"""Redraw the pictures in docs/images: python docs/make_gallery.py"""

from pathlib import Path

import matplotlib.pyplot as plt
from sklearn import datasets

import infotree
from infotree import plots

IMAGES = Path(__file__).parent / "images"


def bundled(load, target):
    """Return one of scikit-learn's tables, with its classes by name."""
    bunch = load(as_frame=True)
    return bunch.data, bunch.target.map(dict(enumerate(bunch.target_names))).rename(target)


def main():
    IMAGES.mkdir(exist_ok=True)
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
