"""Everything that speaks to numba, which is slow to import."""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import njit, types
from numba.extending import lower_builtin, register_jitable, type_callable

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def register(function: Callable[..., Any]) -> None:
    """Let compiled code call `function`."""
    register_jitable(**OPTIONS)(function)


def dispatcher(function: Any) -> Any:
    """Return `function` ready to be compiled, with a disk cache if any folder is writable."""
    try:
        return njit(cache=True, nogil=True, **OPTIONS)(function)
    except RuntimeError:
        return njit(nogil=True, **OPTIONS)(function)


@cache
def compile_as_addresses(pointers: Callable[..., Any]) -> None:
    """Make `pointers` give addresses: one word to pass instead of seven, and no sign to test."""
    type_callable(pointers)(lambda _: lambda arrays: _with_addresses(arrays))

    @lower_builtin(pointers, types.BaseTuple)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = []
        for place, field in enumerate(signature.args[0]):
            value = builder.extract_value(arguments[0], place)
            plain = _holds_numbers(field)
            values.append(
                context.make_array(field)(context, builder, value).data if plain else value
            )
        return context.make_tuple(builder, signature.return_type, values)


def _holds_numbers(field: Any) -> bool:
    return isinstance(field, types.Array) and isinstance(field.dtype, types.Number)


def _with_addresses(arrays: Any) -> Any:
    fields = [types.CPointer(field.dtype) if _holds_numbers(field) else field for field in arrays]
    return types.BaseTuple.from_types(fields, arrays.instance_class)
