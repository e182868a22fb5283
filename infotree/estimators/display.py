"""The methods that draw a fitted tree. They import `viz` when used: fitting needs none of it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from infotree.data.labels import class_positions
from infotree.data.rows import Rows
from infotree.engine import Predictor
from infotree.estimators.explain import ExplainMixin
from infotree.files import write_atomically
from infotree.model.node import Node
from infotree.model.positive import positive_of
from infotree.rendering import FORMATS, ONE_AT_A_TIME, write_picture
from infotree.threads import ThreadPool

if TYPE_CHECKING:
    from infotree.viz.histograms import Sample
    from infotree.viz.picture import Picture


class DisplayMixin(ExplainMixin):
    def to_graphviz(
        self,
        *,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        root: Node | int = 0,
        left_to_right: bool = False,
        font: str | None = None,
        style: str = "default",
        positive: Any = None,
        highlight: Any = None,
        data: tuple[Any, Any] | None = None,
    ) -> "Picture":
        """Return the tree's picture as a `graphviz.Digraph`, folded to suit a slide.

        Parameters
        ----------
        max_leaves : Show this many ends of branches, however large the picture grows.
        max_depth : Show this many levels of questions, as far as 3,000 points allow.
        root : The node, or the id of the node, to start from.
        left_to_right : Grow sideways instead of downwards.
        font : The name of a font.
        style : "textbook" shows every branch, with counts, entropy and gain.
        positive : A class, whose rate every box then shows on one scale of colour.
        highlight : A row whose path to show.
        data : `(X, y)`, to chart the classes at each question.
        """
        with ONE_AT_A_TIME:
            from infotree.viz.picture import to_graphviz

            return to_graphviz(
                self._fitted_tree(),
                max_leaves=max_leaves,
                max_depth=max_depth,
                root=root,
                left_to_right=left_to_right,
                font=font,
                style=style,
                **self._overlays(positive, highlight, data),
            )

    def draw(
        self,
        path: str | os.PathLike[str],
        *,
        positive: Any = None,
        highlight: Any = None,
        data: tuple[Any, Any] | None = None,
        **options: Any,
    ) -> Path:
        """Write a picture (.svg, .png, .pdf, .dot) or a page to explore (.html); return its path.

        The options are those of `to_graphviz`.
        """
        suffix = Path(path).suffix.lower()[1:]
        if suffix in FORMATS:
            picture = self.to_graphviz(positive=positive, highlight=highlight, data=data, **options)
            return write_picture(picture.source, path)
        if suffix != "html":
            raise ValueError(
                f"Cannot draw {path}: end its name with .svg, .png, .pdf, .dot or .html."
            )
        with ONE_AT_A_TIME:
            from infotree.viz.page import to_page

            page = to_page(
                self._fitted_tree(), **self._overlays(positive, highlight, data), **options
            )
        return write_atomically(path, page)

    def _overlays(self, positive: Any, highlight: Any, data: Any) -> dict[str, Any]:
        return {
            "positive": None if positive is None else positive_of(self.tree_, positive),
            "trace": None if highlight is None else self._trace(highlight),
            "sample": None if data is None else self._sample(data),
        }

    def _sample(self, data: Any) -> "Sample":
        from infotree.viz.histograms import Sample

        if not isinstance(data, tuple | list) or len(data) != 2:
            raise TypeError("data must be the pair (X, y): a table and its classes.")

        def sample(predictor: Predictor, rows: Rows, pool: ThreadPool) -> Sample:
            classes = class_positions(data[1], len(rows), self.classes_)
            return Sample(rows, classes, predictor.paths(rows, pool).tocsc())

        return self._routed(data[0], sample)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        picture = self.to_graphviz().pipe("svg", encoding="utf-8")
        return {"text/plain": repr(self), "image/svg+xml": picture}

    @property
    def _repr_html_(self) -> Any:
        if self.__sklearn_is_fitted__():
            # Notebooks would prefer scikit-learn's table of parameters to the picture.
            raise AttributeError("A fitted tree shows itself as SVG.")
        return super()._repr_html_
