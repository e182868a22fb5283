"""Something to read, in any of four formats."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from infotree.files import write_atomically
from infotree.teach.blocks import Block
from infotree.teach.formats import html, latex, markdown, text


class Document:
    """Prints as text, shows itself in a notebook, and saves as text, Markdown, LaTeX or HTML."""

    FORMATS: ClassVar = {
        ".txt": "to_text",
        ".md": "to_markdown",
        ".tex": "to_latex",
        ".html": "to_html",
    }

    def __init__(self, write: Callable[[], Iterable[Block]], title: str | None = None) -> None:
        self._write, self._title = write, title  # By default, the first heading.

    @cached_property
    def _blocks(self) -> list[Block]:
        return list(self._write())

    def to_text(self) -> str:
        """Return plain text, with tables aligned for a terminal."""
        return text.write(self._blocks)

    def to_markdown(self) -> str:
        """Return Markdown, with pipe tables."""
        return markdown.write(self._blocks)

    def to_latex(self) -> str:
        """Return a whole LaTeX file. Latin scripts compile anywhere; others need xelatex."""
        return latex.write(self._blocks)

    def to_html(self) -> str:
        """Return a page that needs no other file."""
        return html.write(self._blocks, whole_page=True, title=self._title)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the format that the suffix names, such as .tex or .html, and return the path."""
        if (method := self.FORMATS.get(Path(path).suffix.lower())) is None:
            raise ValueError(
                f"Cannot write {path}: end its name with one of {', '.join(self.FORMATS)}. "
                "For a PDF, compile the .tex or print the .html."
            )
        return write_atomically(path, getattr(self, method)() + "\n")

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> Any:
        return html.write(self._blocks, whole_page=False)
