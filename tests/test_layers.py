"""Imports run one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import infotree

ROOT = Path(infotree.__file__).parent
LAYERS = [
    ["checking", "files", "threads", "progress", "datasets"],
    ["rendering"],
    ["measures"],
    ["algorithms"],
    ["data"],
    ["io"],
    ["model"],
    ["engine"],
    ["learners"],
    ["explain"],
    ["viz", "export", "probability"],
    ["estimators"],
    ["evaluation"],
    ["teach"],
    ["plots"],
    ["cli"],
    ["__main__"],
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield whole if whole in FILES else node.module


FILES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}
IMPORTS = {module: set(imports(path)) for module, path in FILES.items() if module != "infotree"}


def test_a_package_imports_only_from_lower_ones():
    for module, imported in IMPORTS.items():
        own = module.split(".")[1]
        for other in {name.split(".")[1] for name in imported if name.startswith("infotree.")}:
            assert other == own or HEIGHT[other] < HEIGHT[own], f"{module} imports {other}"


def test_no_modules_import_each_other():
    assert list(TopologicalSorter(IMPORTS).static_order())


def test_only_the_engine_imports_numba():
    users = {m for m, names in IMPORTS.items() if any(n.startswith("numba") for n in names)}
    assert users
    assert all(module.startswith("infotree.engine.") for module in users)


def test_every_public_name_loads():
    assert all(getattr(infotree, name) is not None for name in infotree.__all__)
    assert set(infotree.__all__) <= set(dir(infotree))
