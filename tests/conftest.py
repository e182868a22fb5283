from pathlib import Path

import pytest
from hypothesis import settings

from infotree.engine.jit.kernel import Kernel

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of reference tables beside the checkout, which is optional."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the reference tables are not here")
    return folder


@pytest.fixture(params=[True, False], ids=["compiled", "uncompiled"])
def engine(request, monkeypatch):
    """Run a test once with the engine compiled and once with it interpreted."""
    if request.param and Kernel.interpreted:
        pytest.skip("compilation is switched off")
    monkeypatch.setattr(Kernel, "interpreted", not request.param)
