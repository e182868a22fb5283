"""Making a leaf, inside a kernel."""

from infotree.engine.jit.types import Record
from infotree.model.node_record import FRACTIONAL, LEAF


def make_leaf(node: Record) -> None:
    node.test, node.feature, node.missing_branch = LEAF, -1, FRACTIONAL
    node.first_child = node.n_children = node.first_member = node.n_members = 0
    node.gain = node.below = node.above = 0.0
