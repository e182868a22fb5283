"""TreeSHAP by quadrature: exact Shapley values in one walk of a tree.

The game is Lundberg's: a known column routes the row, and an unknown one shares it among the
branches as the training rows were. On the path to a leaf, let s be the part of the row that one
column's tests let through, and c the part of the training rows. If each column is known with
probability t, it lets through a(t) = c + t·(s − c), and the leaf adds to the Shapley value of i

    value · (sᵢ − cᵢ) · ∫₀¹ Π aⱼ(t) dt,  over the path's other columns j.

That is a polynomial, so Gauss–Legendre quadrature is exact with half as many points as a path has
columns. The products are shared down the tree and the sums up it, as in Linear TreeShap (Yu,
Bifet, Read and Xu 2022): the work is nodes × depth, where Lundberg's is leaves × depth².

All rows walk the whole tree, so a tile of them does so together, in loops that vectorise.
"""

from typing import NamedTuple

from infotree.engine.jit.kernel import kernel
from infotree.engine.jit.types import Float64s, Int64s
from infotree.engine.predict.routes import SPREAD, Routes, next_node
from infotree.model.node_record import LEAF

FINISHED = -1
TINY = 1e-150  # Keeps 1 ÷ a(t) finite below a branch that neither the row nor training took.


class Game(NamedTuple):
    """The rows and the trees' values, and where the Shapley values are added up."""

    columns: Float64s  # columns × rows
    shapley: Float64s  # columns × rows
    n_rows: int
    values: Float64s  # nodes × classes: what a row gets by ending there, times its factors.
    factors: Float64s  # classes × rows
    n_classes: int
    points: Float64s  # The quadrature's t, and its weights.
    weights: Float64s
    n_points: int


class OpenPath(NamedTuple):
    """The way from the root to the node in hand."""

    tile: int  # The most rows that it has room for.
    latest: Int64s  # By column: the depth just below its last test so far, or 0.
    # By depth.
    nodes: Int64s
    taken: Int64s  # How many of the node's branches are done or under way.
    earlier: Int64s  # What `latest` was for the node's column, above the node.
    cover: Float64s  # c of the column tested just above.
    # By depth and row.
    follow: Float64s  # s of the column tested just above.
    ways: Int64s  # Where the node's test sends the row.
    # By depth, point and row.
    others: Float64s  # The point's weight × Π a(t), over the columns besides the node's.
    inverse: Float64s  # 1 ÷ a(t) of the node's column, above the node.
    below: Float64s  # Σ value × (how the tests from here down change Π a(t)), over the leaves.


@kernel
def add_shapley_values(
    routes: Routes, game: Game, path: OpenPath, roots: Int64s, n_roots: int, start: int, stop: int
) -> None:
    """Add some trees' Shapley values for some rows."""
    for first in range(start, stop, path.tile):
        n, path.cover[0] = min(path.tile, stop - first), 1.0
        for r in range(n):
            path.follow[r] = 1.0
        for tree in range(n_roots):
            _walk(routes, game, path, roots[tree], first, n)


def _walk(routes: Routes, game: Game, path: OpenPath, root: int, start: int, n: int) -> None:
    """Take `n` rows round one tree, depth first."""
    node, depth = root, 0
    while True:
        if node != FINISHED and routes.steps[node].test != LEAF:
            _open(routes, game, path, node, depth, start, n)
        else:
            if node != FINISHED:
                _end(game, path, node, depth, start, n)
            if depth == 0:
                return
            depth -= 1
            _collect(routes, game, path, depth, start, n)
        node = _next_branch(routes, game, path, depth, start, n)
        depth += node != FINISHED


def _open(
    routes: Routes, game: Game, path: OpenPath, node: int, depth: int, start: int, n: int
) -> None:
    """Route the rows at a test, and take its column out of the path's product."""
    step = routes.steps[node]
    earlier, first = path.latest[step.column], step.column * game.n_rows + start
    path.nodes[depth], path.taken[depth], path.earlier[depth] = node, 0, earlier
    path.latest[step.column] = depth + 1
    for r in range(n):
        path.ways[depth * n + r] = next_node(step, routes.keys, game.columns[first + r])
    c, above = path.cover[earlier], path.cover[depth]
    for q in range(game.n_points):
        t, at = game.points[q], (depth * game.n_points + q) * n
        if depth == 0:
            for r in range(n):
                path.inverse[at + r], path.others[at + r] = 1.0, game.weights[q]
        else:
            for r in range(n):
                inverse = 1 / (c + t * (path.follow[earlier * n + r] - c) + TINY)
                product = path.others[at - game.n_points * n + r]
                product *= above + t * (path.follow[depth * n + r] - above)
                path.inverse[at + r], path.others[at + r] = inverse, product * inverse
        for r in range(n):
            path.below[at + r] = 0.0


def _end(game: Game, path: OpenPath, node: int, depth: int, start: int, n: int) -> None:
    """Note what the rows would get by ending at a node."""
    values, at = node * game.n_classes, depth * game.n_points * n
    for r in range(n):
        path.below[at + r] = game.values[values] * game.factors[start + r]
    for k in range(1, game.n_classes):
        value, first = game.values[values + k], k * game.n_rows + start
        for r in range(n):
            path.below[at + r] += value * game.factors[first + r]
    for q in range(1, game.n_points):
        for r in range(n):
            path.below[at + q * n + r] = path.below[at + r]


def _next_branch(routes: Routes, game: Game, path: OpenPath, depth: int, start: int, n: int) -> int:
    """Step into a test's next branch and return its node, or else return FINISHED."""
    node, earlier = path.nodes[depth], path.earlier[depth]
    step, ways, follow = routes.steps[node], path.ways, path.follow
    if path.taken[depth] < step.n_children:
        child = step.first_child + path.taken[depth]
        share = routes.shares[child]
        path.taken[depth] += 1
        path.cover[depth + 1] = path.cover[earlier] * share
        for r in range(n):
            way = ways[depth * n + r]
            part = (way == child) + share * (way == SPREAD)
            follow[(depth + 1) * n + r] = follow[earlier * n + r] * part
        return child
    # Rows that stop at the test take one more branch, which no training row took.
    n_stopped = 0
    for r in range(n):
        stops = ways[depth * n + r] < SPREAD
        follow[(depth + 1) * n + r] = follow[earlier * n + r] * stops
        n_stopped += stops
    if n_stopped:
        path.cover[depth + 1] = 0.0
        _end(game, path, node, depth + 1, start, n)
        _collect(routes, game, path, depth, start, n)
    path.latest[step.column] = earlier
    return FINISHED


def _collect(routes: Routes, game: Game, path: OpenPath, depth: int, start: int, n: int) -> None:
    """Credit a test's column with the branch just finished, and pass the branch's sum up.

    The branch changes (s − c) ÷ a(t) by (s′c − sc′) ÷ a(t)a′(t). Along a path these changes add up
    to the column's last (s − c) ÷ a(t), which is what the leaf owes it.
    """
    earlier = path.earlier[depth]
    first = routes.steps[path.nodes[depth]].column * game.n_rows + start
    c, new_c = path.cover[earlier], path.cover[depth + 1]
    for q in range(game.n_points):
        t, at = game.points[q], (depth * game.n_points + q) * n
        for r in range(n):
            s, new_s = path.follow[earlier * n + r], path.follow[(depth + 1) * n + r]
            term = path.below[at + game.n_points * n + r] * path.inverse[at + r]
            path.below[at + r] += term * (new_c + t * (new_s - new_c))
            game.shapley[first + r] += (new_s * c - s * new_c) * path.others[at + r] * term
