import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from infotree.cli import main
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


@pytest.fixture
def terminal(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        found = main(shlex.split(line))
        out, err = capsys.readouterr()
        assert found == status, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)
