"""Compiling the kernels of one module: `python -m infotree.engine.jit.compiler MODULE > FILE`.

numba translates each function to LLVM's language, and LLVM optimises them together. Nothing else
imports numba.
"""

import gc
import importlib
import inspect
import operator
import os
import sys
from typing import Any

os.environ["NUMBA_OPT"] = "0"  # numba would optimise each function again in every caller.
os.environ["NUMBA_CPU_NAME"] = "generic"

import llvmlite.binding as llvm
from llvmlite import ir
from numba import from_dtype, njit, types
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

from infotree.engine.jit import machine_code
from infotree.engine.jit.kernel import Kernel
from infotree.engine.jit.types import RECORD, array_at

# Kernels allocate nothing and raise nothing, so they need none of numba's run-time library.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_rewrites": True}
OPTIONS |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class RecordPointer(types.CPointer):
    """The address of an array of records."""


class Bundle(types.Type):
    """The address of a named tuple's words. numba would pass it as a hundred arguments."""

    def __init__(self, kind: type) -> None:
        self.fields = {name: numba_type(each) for name, each in kind.__annotations__.items()}
        super().__init__(f"{kind.__module__}.{kind.__name__}")


def numba_type(kind: Any) -> Any:
    """Return the type that an annotation from `jit.types` stands for."""
    if kind in (int, bool, float):
        return types.float64 if kind is float else types.int64
    if inspect.isclass(kind):
        return Bundle(kind)
    role, dtype = kind.__metadata__
    if role == RECORD:
        return from_dtype(dtype)
    return (RecordPointer if dtype.names else types.CPointer)(from_dtype(dtype))


register_model(RecordPointer)(models.PointerModel)
register_model(Bundle)(models.OpaqueModel)


@infer_getattr
class _BundleFields(AttributeTemplate):
    key = Bundle

    def generic_resolve(self, bundle: Bundle, name: str) -> Any:  # type: ignore[override]
        return bundle.fields.get(name)


@lower_getattr_generic(Bundle)
def _read_field(context: Any, builder: Any, bundle: Bundle, address: Any, name: str) -> Any:
    words = builder.bitcast(address, context.get_value_type(bundle.fields[name]).as_pointer())
    value = builder.load(builder.gep(words, [ir.IntType(64)(list(bundle.fields).index(name))]))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))  # Hoist it from loops.
    return value


@lower_builtin(operator.getitem, RecordPointer, types.Integer)
def _find_record(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
    return builder.gep(arguments[0], [arguments[1]])


@lower_builtin(operator.setitem, RecordPointer, types.Integer, types.Record)
def _copy_record(_: Any, builder: Any, __: Any, arguments: Any) -> None:
    builder.store(builder.load(arguments[2]), builder.gep(arguments[0], [arguments[1]]))


@type_callable(operator.getitem)
def _slice_type(_: Any) -> Any:
    def typer(pointer: Any, part: Any) -> Any:
        is_slice = isinstance(pointer, types.CPointer) and isinstance(part, types.SliceType)
        return types.Array(pointer.dtype, 1, "C") if is_slice else None

    return typer


@lower_builtin(operator.getitem, types.CPointer, types.SliceType)
def _slice(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    part = context.make_helper(builder, signature.args[1], arguments[1])
    array = context.make_array(signature.return_type)(context, builder)
    size = context.get_abi_sizeof(context.get_data_type(signature.return_type.dtype))
    data = builder.bitcast(builder.gep(arguments[0], [part.start]), array.data.type)
    shape, strides = [builder.sub(part.stop, part.start)], [ir.IntType(64)(size)]
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return array._getvalue()


type_callable(array_at)(lambda _: lambda address, kind: types.CPointer(kind.instance_type))


@lower_builtin(array_at, types.int64, types.NumberClass)
def _cast_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))


def translated(kernels: list[Kernel]) -> Any:
    """Return an LLVM module in which only the kernels, under their own names, can be seen."""
    module, names = llvm.parse_assembly(""), {}
    module.triple = llvm.get_process_triple()
    for each in kernels:
        signature = tuple(map(numba_type, each.kinds))
        result: Any = njit(signature, **OPTIONS)(each.function).overloads[signature]
        if result.signature.return_type != {int: types.int64, float: types.float64}.get(
            each.signature.return_annotation, types.none
        ):
            raise TypeError(f"{each.function.__name__} does not return what its annotation says.")
        names[result.fndesc.mangled_name] = each.function.__name__
        module.link_in(llvm.parse_assembly(result.library.get_llvm_str()))
    for value in (*module.functions, *module.global_variables):
        if value.name in names:
            value.name, value.linkage = names[value.name], "external"
        elif not value.is_declaration:
            value.linkage = "internal"
    return module


def optimised(module: Any, features: list[str]) -> bytes:
    """Return a module's object code, for processors that have these features."""
    target = llvm.Target.from_triple(module.triple)
    relocation = "static" if target.name.startswith("x86") else "default"  # As numba's own JIT has.
    enabled = ",".join(f"+{name}" for name in features)
    machine = target.create_target_machine(features=enabled, opt=3, reloc=relocation, jit=True)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)


def compile_module(name: str) -> bytes:
    """Return the sealed machine code of a module's kernels."""
    members = vars(importlib.import_module(name)).values()
    kernels = [k for k in members if isinstance(k, Kernel) and k.function.__module__ == name]
    for other in machine_code.imported_by(name):
        for member in vars(sys.modules[other]).values() if ".jit." not in other else ():
            function = member.function if isinstance(member, Kernel) else member
            if inspect.isfunction(function) and function.__module__ == other:
                register_jitable(forceinline=hasattr(function, "inlined"), **OPTIONS)(function)
    module = translated(kernels)
    needs = [f.name for f in module.functions if f.is_declaration and "llvm." not in f.name]
    codes = [optimised(module.clone(), features) for features in machine_code.LEVELS]
    names = [each.function.__name__ for each in kernels]
    source = machine_code.KernelModule.of(name)
    return machine_code.sealed(source, names, needs, codes)


if __name__ == "__main__":
    gc.disable()  # Compiling makes millions of objects, and collecting them is slow.
    sys.stdout.buffer.write(compile_module(sys.argv[1]))
