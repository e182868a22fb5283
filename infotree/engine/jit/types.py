"""The annotations that tell the compiler what a kernel is given.

An argument is an int, a bool, a float, an array, a record, or a named tuple of these. Inside a
kernel an array is a `Pointer`: it has items and slices [start:stop], but no length of its own.
"""

import ctypes
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Pointer = Any
Record = Any  # One element of a structured array; assigning to a field writes to the array.

# Annotated[Any, ARRAY, dtype] is an array, and Annotated[Any, RECORD, dtype] is a `record_of` it.
ARRAY, RECORD = "array", "record"
Int8s = Annotated[Any, ARRAY, np.dtype(np.int8)]
UInt8s = Annotated[Any, ARRAY, np.dtype(np.uint8)]
Int32s = Annotated[Any, ARRAY, np.dtype(np.int32)]
Int64s = Annotated[Any, ARRAY, np.dtype(np.int64)]
Float64s = Annotated[Any, ARRAY, np.dtype(np.float64)]

OUT_OF_ROOM = -1  # A kernel's answer when the caller must enlarge an array and call again.


def record_type(**fields: Any) -> np.dtype[Any]:
    """Return a structured type whose fields read as attributes, compiled or not."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def record_of(dtype: np.dtype[Any], first_fields: tuple[Any, ...] = ()) -> Any:
    """Return one record, otherwise zero, as an array of no dimensions."""
    return np.array((*first_fields, *(0,) * (len(dtype.names or ()) - len(first_fields))), dtype)


def array_at(address: int, scalar_type: Any) -> Pointer:
    """Return the array at an address, for a kernel that reads arrays of several types."""
    return ctypes.cast(int(address), ctypes.POINTER(np.ctypeslib.as_ctypes_type(scalar_type)))


def inlined(function: Function) -> Function:
    """Compile a copy into each caller, so that constant arguments specialise it."""
    function.inlined = True  # type: ignore[attr-defined]
    return function
