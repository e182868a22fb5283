"""Marks that several test files use."""

import pytest

from infotree.engine.jit.kernel import Kernel

compiled_only = pytest.mark.skipif(Kernel.interpreted, reason="compilation is switched off")
