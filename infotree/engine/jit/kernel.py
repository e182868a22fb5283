"""Calling a kernel: as machine code, without the GIL, or else as the Python that it is."""

import ctypes
import inspect
import os
import struct
from collections.abc import Callable
from functools import cache
from typing import Any

from infotree.engine.jit import machine_code
from infotree.engine.jit.types import RECORD

C_TYPES: dict[Any, Any] = {int: ctypes.c_int64, bool: ctypes.c_int64, float: ctypes.c_double}


class Kernel:
    """A function that Python calls. It allocates nothing, and its indexing is unchecked."""

    interpreted = os.environ.get("NUMBA_DISABLE_JIT") == "1"

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.signature = function, inspect.signature(function)
        self.kinds = [each.annotation for each in self.signature.parameters.values()]
        # Taken now, so that it describes the source that this process has imported.
        self._source = machine_code.KernelModule.of(function.__module__)
        self._result = C_TYPES.get(self.signature.return_annotation, ctypes.c_void_p)
        # numba's own convention: a status is returned, and the result and any error are pointed to.
        arguments = [C_TYPES.get(kind, ctypes.c_void_p) for kind in self.kinds]
        self._prototype = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 2, *arguments)

    def __call__(self, *arguments: Any) -> Any:
        pairs = zip(self.kinds, arguments, strict=True)
        addresses = None if self.interpreted else machine_code.addresses(self._source)
        if addresses is None:
            return self.function(*(_as_python(kind, value) for kind, value in pairs))
        buffers: list[Any] = []  # They must outlive the call.
        words = [_as_word(kind, value, buffers) for kind, value in pairs]
        result, error = self._result(), ctypes.c_void_p()
        run = self._prototype(addresses[self.function.__name__])
        if run(ctypes.byref(result), ctypes.byref(error), *words) > 0:
            raise RuntimeError(f"{self.function.__name__} failed; NUMBA_DISABLE_JIT=1 shows why.")
        return None if self.signature.return_annotation is None else result.value


kernel = Kernel


class Packed:
    """A named tuple made ready for many calls, since finding its arrays' addresses takes time."""

    def __init__(self, bundle: Any) -> None:
        self.bundle = bundle
        self._buffers: list[Any] = []
        self.address = _as_word(type(bundle), bundle, self._buffers)


@cache
def _layout(bundle: type) -> tuple[list[Any], struct.Struct]:
    kinds = list(bundle.__annotations__.values())
    return kinds, struct.Struct("".join("d" if kind is float else "q" for kind in kinds))


def _checked(kind: Any, array: Any) -> Any:
    dtype = kind.__metadata__[1]
    if (array.dtype is not dtype and array.dtype != dtype) or not array.flags.c_contiguous:
        raise TypeError(f"A kernel needs a contiguous array of {dtype}, not of {array.dtype}.")
    return array


def _as_word(kind: Any, value: Any, buffers: list[Any]) -> Any:
    """Return a number, or the address of an array or of a named tuple's words."""
    if kind is int or kind is float or kind is bool:
        return kind(value)
    if type(value) is Packed and type(value.bundle) is kind:
        return value.address
    if not isinstance(value, tuple):
        return _checked(kind, value).ctypes.data
    kinds, layout = _layout(kind)
    words = layout.pack(*[_as_word(*each, buffers) for each in zip(kinds, value, strict=True)])
    buffers.append(ctypes.create_string_buffer(words))
    return ctypes.addressof(buffers[-1])


def _as_python(kind: Any, value: Any) -> Any:
    if kind is int or kind is float or kind is bool:
        return kind(value)
    value = value.bundle if isinstance(value, Packed) else value
    if isinstance(value, tuple):
        return kind(*map(_as_python, _layout(kind)[0], value))
    items = _checked(kind, value).reshape(-1)
    if not items.dtype.names:
        return items.data  # A memoryview gives Python's numbers, which are quicker than numpy's.
    items = items.view(kind.__metadata__[1])
    return items[0] if kind.__metadata__[0] == RECORD else items
