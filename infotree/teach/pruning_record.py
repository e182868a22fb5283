"""What pruning did with each node of the tree as grown."""

from dataclasses import dataclass, field
from functools import cached_property

from infotree.model.node import Node
from infotree.model.tree import Tree
from infotree.model.wording import support_text, value_text
from infotree.teach.lookup import branches_by_key, path_text


@dataclass(frozen=True)
class PruningRecord:
    """Nodes go by their numbers in the `grown` tree."""

    grown: Tree
    final: Tree
    cut: dict[int, str] = field(default_factory=dict)  # The tests made leaves, and by which step.
    raised: dict[int, int] = field(default_factory=dict)  # The test raised in place of each.

    @property
    def changes_tree(self) -> bool:
        """Whether the final tree differs from the grown one, if only in its leaves' classes."""
        return bool(self.cut or self.raised) or self.final.costs is not None

    @cached_property
    def origins(self) -> dict[int, int]:
        """The grown node that each of the final tree's was. Raising can also add new leaves."""
        if not self.cut and not self.raised:
            return {i: i for i in range(len(self.final))}
        origins, pending = {}, [(Node(self.final), 0)]
        for node, origin in pending:
            while origin in self.raised:
                origin = self.raised[origin]
            origins[node.id] = origin
            if not node.is_leaf:
                grown = branches_by_key(Node(self.grown, origin))
                branches = branches_by_key(node).items()
                pending += [(child, grown[key].id) for key, child in branches if key in grown]
        return origins

    @cached_property
    def survivors(self) -> dict[int, Node]:
        return {origin: Node(self.final, i) for i, origin in self.origins.items()}

    def is_final_test(self, node: Node) -> bool:
        return node.id in self.survivors and not self.survivors[node.id].is_leaf

    def remover(self, node: Node) -> int | None:
        """Return the node above whose pruning removes this one, if there is one."""
        while node.id not in self.survivors and (above := node.parent):
            lifted = self.raised.get(above.id)
            if above.id in self.cut or (lifted and node not in Node(self.grown, lifted).path):
                return above.id
            node = above
        return None

    def sentence(self, node: Node) -> str:
        """Return what became of a node."""
        if final := self.survivors.get(node.id):
            label = value_text(final.prediction)
            if node.is_leaf:
                text = f"It is in the final tree, as the leaf {label}."
            elif final.is_leaf:
                text = f"{self.cut[node.id]} later removes this test, and leaves the leaf {label}."
            else:
                text = "This test stays in the final tree."
            if final.depth < node.depth:
                rows = support_text(final.weight, weighted=self.final.weighted)
                text += f" Raising moves it up, to {path_text(final)}, where it has {rows}."
            return text
        start = "It is not in the final tree:"
        if (above := self.remover(node)) is None:
            return f"{start} pruning raises node {self.raised[node.id]} into its place."
        if above in self.cut:
            return f"{start} {self.cut[above].lower()} makes node {above}, above it, a leaf."
        return (
            f"{start} pruning raises node {self.raised[above]} into the place of node {above}, "
            "whose other branches are removed."
        )
