"""Pickles of format version 1 name this module."""

from infotree import TreeClassifier as TreeClassifier
