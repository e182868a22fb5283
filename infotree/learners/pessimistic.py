"""TEMPORARY"""

from infotree.learners.induction import simplify as simplify
