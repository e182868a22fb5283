"""Running the engine's loops as plain Python while that is quicker, and compiled after.

The loops allocate nothing and call nothing that needs the interpreter, so they release the GIL.
"""

import hashlib
import inspect
import os
import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from infotree.measures import formulas

Function = TypeVar("Function", bound=Callable[..., Any])
Pointer = Any  # An array inside a kernel: it has items, but no length and no negative indices.
Record = Any  # One element of a structured array; assigning to a field writes to the array.

STEP_SECONDS = 2e-6  # What the interpreter needs for one step of a kernel's inner loop.
IMPORT_SECONDS = 0.4  # What importing numba and loading a cached kernel takes.

_unregistered: list[Callable[..., Any]] = [
    formulas.xlog2x,
    formulas.total_bits,
    formulas.gain,
    formulas.gain_ratio,
    formulas.choice_cost,
]
_compiling = threading.RLock()


def jitable(function: Function) -> Function:
    """Mark a function that kernels call."""
    _unregistered.append(function)
    return function


def record_type(**fields: Any) -> np.dtype[Any]:
    """Return a structured type whose fields read as attributes, compiled or not."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def record_of(dtype: np.dtype[Any], first_fields: tuple[Any, ...]) -> Any:
    """Return one record, otherwise zero, as an array: numba is slow to recognise a bare record."""
    return np.array((*first_fields, *(0,) * (len(dtype.names or ()) - len(first_fields))), dtype)


def pointers(arrays: Any) -> Any:
    """Return a named tuple with its arrays as `Pointer`s, and any of no dimensions as `Record`s."""
    return type(arrays)(*map(_pointer, arrays))


def _pointer(field: Any) -> Any:
    if not isinstance(field, np.ndarray):
        return field
    return field[()] if field.dtype.names else field.data


class Kernel:
    """A function called from Python, which is compiled once that pays."""

    compiled: bool | None = False if os.environ.get("NUMBA_DISABLE_JIT") == "1" else None
    """Set it to force either way of running."""

    def __init__(self, function: Callable[..., Any], compile_seconds: float) -> None:
        self.function = function
        self.compile_seconds = compile_seconds
        self.interpreted_seconds = 0.0
        self._dispatcher: Any = None
        self._ready = False

    def runner(self, steps: float) -> Callable[..., Any]:
        """Return the quickest way to run about this many steps of the inner loop."""
        if Kernel.compiled is False:
            return self.function
        if self._ready:
            return self._dispatcher
        seconds = self.interpreted_seconds + steps * STEP_SECONDS
        if Kernel.compiled or seconds > self.compile_seconds:
            return self._compile_and_run
        if (seconds > IMPORT_SECONDS or "numba" in sys.modules) and self._is_cached():
            return self._compile_and_run
        return self._interpret

    def _interpret(self, *arguments: Any) -> Any:
        if self._ready or self.interpreted_seconds > 2 * self.compile_seconds:
            return self._compile_and_run(*arguments)  # The job was longer than it looked.
        start = time.thread_time()
        result = self.function(*arguments)
        self.interpreted_seconds += time.thread_time() - start
        return result

    def _is_cached(self) -> bool:
        folder = self._jitted().stats.cache_path
        name = f"*{self.function.__qualname__}*.py{sys.version_info[0]}{sys.version_info[1]}*.nbc"
        return folder is not None and any(Path(folder).glob(name))

    def _jitted(self) -> Any:
        with _compiling:
            from infotree.engine import lowering

            lowering.compile_as_bundle(pointers)
            while _unregistered:
                lowering.register(_unregistered.pop())
            if self._dispatcher is None:
                # numba watches only this function's file; a new name makes it notice the others.
                self.function.__qualname__ += f"_{_sources_digest()}"
                self._dispatcher = lowering.dispatcher(self.function)
            return self._dispatcher

    def _compile_and_run(self, *arguments: Any) -> Any:
        with _compiling:
            if not self._ready:
                from infotree.engine import lowering

                if not self._is_cached():
                    _announce()
                lowering.compile_for(self._jitted(), arguments)
                self._ready = True
        return self._dispatcher(*arguments)


def kernel(*, compile_seconds: float) -> Callable[[Callable[..., Any]], Kernel]:
    """Make a function a `Kernel`, given roughly how long it takes to compile."""
    return lambda function: Kernel(function, compile_seconds)


@cache
def _announce() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("infotree: compiling the engine, which happens once...", file=sys.stderr, flush=True)


@cache
def _sources_digest() -> str:
    from infotree.model import tree

    inlined = [Path(inspect.getfile(module)) for module in (formulas, tree)]
    sources = [*sorted(Path(__file__).parent.rglob("*.py")), *inlined]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
