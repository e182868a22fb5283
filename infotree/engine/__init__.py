"""How rows are sorted, counted and moved: long, fast and sealed. `algorithms/` makes the decisions.

Its entry points are listed in `__init__.pyi`. They load on first use, so that compiling a kernel
needs only numpy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
