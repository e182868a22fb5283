"""Marks that several test files use."""

import pytest

from infotree.engine.compiling import Kernel

compiled_only = pytest.mark.skipif(Kernel.compiled is False, reason="compilation is switched off")
