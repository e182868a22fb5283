"""Everything that speaks to numba, which is slow to import.

The engine's functions share named tuples of twenty arrays. numba would pass one as over a hundred
words, so two small types, made with its extension API, reduce that to a single address.
"""

import gc
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import njit, typeof, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
OPTIONS["no_rewrites"] = True  # They serve array expressions, and slow compiling.


def register(function: Callable[..., Any]) -> None:
    """Let compiled code call `function`."""
    register_jitable(**OPTIONS)(function)


def dispatcher(function: Any) -> Any:
    """Return `function` ready to be compiled, with a disk cache if any folder is writable."""
    try:
        return njit(cache=True, nogil=True, **OPTIONS)(function)
    except RuntimeError:
        return njit(nogil=True, **OPTIONS)(function)


def compile_for(jitted: Any, arguments: tuple[Any, ...]) -> None:
    """Compile a dispatcher for such arguments, or load it from the cache."""
    collecting = gc.isenabled()
    gc.disable()  # Compiling makes millions of objects, and collecting them is slow.
    try:
        jitted.compile(tuple(map(typeof, arguments)))
    finally:
        if collecting:
            gc.enable()


# CPython maps and unmaps a piece of its stack whenever calls cross the piece's edge, which a
# compiler does all the time. A huge frame gets a piece with room for all the calls above it.
compile_for.__code__ = compile_for.__code__.replace(co_stacksize=2**16)


class RecordPointer(types.CPointer):
    """The address of an array of records."""


class Bundle(types.Type):
    """The address of a named tuple whose arrays have been replaced by their addresses."""

    def __init__(self, arrays: Any) -> None:
        self.names = arrays.fields
        self.content = types.Tuple([_address_of(field) for field in arrays])
        super().__init__(arrays.instance_class.__name__)

    @property
    def key(self) -> Any:
        return self.name, self.content


def _address_of(field: Any) -> Any:
    if not isinstance(field, types.Array):
        return field
    if field.ndim == 0:
        return field.dtype
    return (RecordPointer if isinstance(field.dtype, types.Record) else types.CPointer)(field.dtype)


register_model(RecordPointer)(models.PointerModel)
register_model(Bundle)(models.OpaqueModel)


@infer_getattr
class _BundleFields(AttributeTemplate):
    key = Bundle

    def generic_resolve(self, bundle: Bundle, name: str) -> Any:  # type: ignore[override]
        return bundle.content[bundle.names.index(name)] if name in bundle.names else None


@lower_getattr_generic(Bundle)
def _read_field(context: Any, builder: Any, bundle: Bundle, address: Any, name: str) -> Any:
    fields = builder.bitcast(address, context.get_value_type(bundle.content).as_pointer())
    return builder.load(cgutils.gep_inbounds(builder, fields, 0, bundle.names.index(name)))


@lower_builtin(operator.getitem, RecordPointer, types.Integer)
def _find_record(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
    return builder.gep(arguments[0], [arguments[1]])


@lower_builtin(operator.setitem, RecordPointer, types.Integer, types.Record)
def _copy_record(_: Any, builder: Any, __: Any, arguments: Any) -> None:
    builder.store(builder.load(arguments[2]), builder.gep(arguments[0], [arguments[1]]))


@cache
def compile_as_bundle(pointers: Callable[..., Any]) -> None:
    """Make `pointers` return a `Bundle`, which lives as long as the function that called it."""
    type_callable(pointers)(lambda _: lambda arrays: Bundle(arrays))

    @lower_builtin(pointers, types.BaseTuple)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = cgutils.unpack_tuple(builder, arguments[0])
        for place, field in enumerate(signature.args[0]):
            if isinstance(field, types.Array):
                values[place] = context.make_array(field)(context, builder, values[place]).data
        content = context.make_tuple(builder, signature.return_type.content, values)
        return builder.bitcast(cgutils.alloca_once_value(builder, content), cgutils.voidptr_t)
