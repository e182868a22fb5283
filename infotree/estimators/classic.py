"""Pickles of format version 1 name this module."""

from infotree import C45Classifier as C45Classifier
from infotree import ID3Classifier as ID3Classifier
