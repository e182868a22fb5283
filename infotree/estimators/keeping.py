"""The methods that save a fitted model and export it as a program."""

from infotree.estimators.base import TreeModel


class Keeping(TreeModel):
    pass
