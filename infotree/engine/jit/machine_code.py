"""Finding, checking and loading the machine code of a module's kernels.

A wheel carries the code. In a checkout it is compiled on first need, into the user's cache. Its
file is named for a digest of the source, so stale code is never found.
"""

import hashlib
import json
import os
import platform
import re
import subprocess
import sys
import threading
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from infotree.files import write_atomically

ROOT = Path(__file__).parents[3]
BUILT = Path(__file__).with_name("built")
COMPILER = "infotree.engine.jit.compiler"
IMPORT = re.compile(rb"^from (infotree[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
PROCESSOR = platform.machine()
# Code is made for every processor of the platform, and on x86 again for those since about 2013.
AVX2 = ["ssse3", "sse4.1", "sse4.2", "popcnt", "avx", "avx2", "bmi", "bmi2", "lzcnt"]
LEVELS = [[], AVX2] if PROCESSOR in ("x86_64", "AMD64") else [[]]
DIGEST_SIZE = hashlib.sha256().digest_size

_loaded: dict["KernelModule", tuple[Any, dict[str, int] | None]] = {}


class InterpretedWarning(UserWarning):
    """Machine code cannot be had, so the engine runs as Python."""


class KernelModule(NamedTuple):
    """A module of kernels."""

    module: str
    file_name: str  # Of its machine code.

    @classmethod
    def of(cls, module: str) -> "KernelModule":
        digest = hashlib.sha256(f"{sys.platform} {PROCESSOR}".encode())
        for name in sorted({*imported_by(module), COMPILER}):
            digest.update(_text(name))
        return cls(module, f"{module}-{digest.hexdigest()[:24]}.bin")


@cache
def _text(module: str) -> bytes:
    path = ROOT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_bytes() if path.is_file() else b""


def imported_by(module: str) -> set[str]:
    """Return a module, and those of this package that it imports, directly or not."""
    found, pending = set(), [module]
    while pending:
        if (name := pending.pop()) not in found and _text(name):
            found.add(name)
            pending += _imports(name)
    return found


@cache
def _imports(module: str) -> list[str]:
    found = []
    for package, names in IMPORT.findall(_text(module)):
        # Whatever is imported from a package may be a module itself.
        found += (
            [package]
            if _text(package.decode())
            else [package + b"." + name for name in re.findall(rb"\w+", names)]
        )
    return [name.decode() for name in found]


def kernel_modules() -> list[str]:
    """Return the modules that have kernels, the slowest to compile first."""
    paths = [p for p in ROOT.glob("infotree/engine/**/*.py") if b"\n@kernel" in p.read_bytes()]
    names = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    return sorted(names, key=lambda name: -sum(len(_text(each)) for each in imported_by(name)))


def sealed(source: KernelModule, kernels: list[str], needs: list[str], codes: list[bytes]) -> bytes:
    """Return a file's contents: a checksum, a line of description, and the code for each level."""
    description = [source.file_name, kernels, needs, list(map(len, codes))]
    content = json.dumps(description).encode() + b"\n" + b"".join(codes)
    return hashlib.sha256(content).digest() + content


def _is_sound(data: bytes, source: KernelModule) -> bool:
    checksum, content = data[:DIGEST_SIZE], data[DIGEST_SIZE:]
    whole = hashlib.sha256(content).digest() == checksum
    return whole and json.loads(content.partition(b"\n")[0])[0] == source.file_name


def compiled(source: KernelModule) -> bytes:
    """Compile in a process of its own, where numba can fail or be interrupted harmlessly."""
    if not _text(source.module):
        raise RuntimeError("its source is not installed")
    environment = {name: value for name, value in os.environ.items() if "NUMBA_" not in name}
    environment["PYTHONPATH"] = os.pathsep.join([str(ROOT), *filter(None, sys.path)])
    command = [sys.executable, "-P", "-m", COMPILER, source.module]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines() or ["no reason given"]
        raise RuntimeError(f"`python -m {COMPILER} {source.module}` failed: {lines[-1]}")
    if not _is_sound(done.stdout, source):
        raise RuntimeError("its source has changed since it was imported; restart Python")
    return done.stdout


def _find_or_compile(source: KernelModule) -> bytes:
    from platformdirs import user_cache_path

    kept = user_cache_path("infotree") / source.file_name
    for path in (BUILT / source.file_name, kept):
        with suppress(OSError):
            if _is_sound(data := path.read_bytes(), source):
                return data
    if sys.stderr and sys.stderr.isatty():
        print(f"infotree: compiling {source.module}, once...", file=sys.stderr, flush=True)
    data = compiled(source)
    with suppress(OSError, ValueError):  # Then the next process compiles again.
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(kept, data)
    return data


def _load(source: KernelModule) -> tuple[Any, dict[str, int]]:
    import llvmlite.binding as llvm

    description, _, codes = _find_or_compile(source)[DIGEST_SIZE:].partition(b"\n")
    _, kernels, needs, sizes = json.loads(description)
    host = llvm.get_host_cpu_features() if len(LEVELS) > 1 else {}
    level = max(i for i, features in enumerate(LEVELS) if all(map(host.get, features)))
    code = codes[sum(sizes[:level]) :][: sizes[level]]
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.check_jit_execution()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    if lacking := [name for name in needs if not llvm.address_of_symbol(name)]:
        raise RuntimeError(f"the C library lacks {', '.join(lacking)}")  # LLVM would abort.
    linker.add_object_file(llvm.ObjectFileRef.from_data(code))
    linker.finalize_object()
    return linker, {name: linker.get_function_address(name) for name in kernels}


def addresses(source: KernelModule) -> dict[str, int] | None:
    """Return the address of each of a module's kernels, or None if they must be interpreted."""
    if source not in _loaded:
        with _lock:
            if source not in _loaded:
                try:
                    _loaded[source] = _load(source)
                except Exception as error:
                    warned = any(each is None for _, each in _loaded.values())
                    _loaded[source] = None, None
                    if not warned:
                        message = f"infotree runs interpreted, and so slowly, because: {error}"
                        warnings.warn(message, InterpretedWarning, stacklevel=2)
    return _loaded[source][1]


def _new_lock() -> None:
    global _lock
    _lock = threading.Lock()


_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child would wait for ever on a lock that a thread held.
    os.register_at_fork(after_in_child=_new_lock)
