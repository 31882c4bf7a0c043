"""Optimises LLVM bitcode for a target, and links the object files with Zig."""

import subprocess
import sys
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

import llvmlite.binding as llvm

from . import dot_product
from .targets import Target

_WASM_STACK_BYTES = 262_144


def compile_bitcode(target: Target, bitcode: bytes, exported_names: Collection[str]) -> bytes:
    """Return an object file in which only `exported_names` are visible."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(target.llvm_triple).create_target_machine(
        target.cpu,
        target.features,
        opt=3,
        reloc="default" if target.is_web else "pic",
        codemodel="small",
    )
    context = llvm.create_context()
    module = llvm.parse_bitcode(bitcode, context)
    if instruction := dot_product.INSTRUCTIONS.get(target.cpu):
        module.link_in(llvm.parse_assembly(dot_product.emit_target_ir(instruction), context))
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name.startswith("numba.dynamic.globals"):
            raise SystemExit("A kernel reads a global array that is over 1 MB or not contiguous.")
        if symbol.name in exported_names:
            symbol.storage_class = "dllexport" if "windows" in target.llvm_triple else "default"
        elif not symbol.is_declaration:
            symbol.linkage = "internal"  # enables dead code elimination
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    tuning.slp_vectorization = True
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    module.verify()
    return machine.emit_object(module)


def define_empty_functions(names: Collection[str]) -> bytes:
    """Return bitcode that defines a function with no body for each of `names`."""
    assembly = "\n".join(f"define void @{name}() nounwind {{ ret void }}" for name in names)
    return llvm.parse_assembly(assembly).as_bitcode()


def link_objects(target: Target, objects: Sequence[bytes], exported_names: Sequence[str]) -> bytes:
    """Return the shared library or WebAssembly module."""
    output_name = target.path.name
    if target.is_web:  # Zig's libc supplies memset and memcpy
        arguments = ["cc", "-O2", "-s", "-mexec-model=reactor", "-o", output_name]
        arguments += [f"-Wl,-z,stack-size={_WASM_STACK_BYTES}"]
        arguments += [f"-Wl,--export={name}" for name in exported_names]
    else:  # Zig's compiler runtime supplies them, so that no library depends on a C library
        arguments = ["build-lib", "-dynamic", "-OReleaseFast", "-fstrip", "-fno-entry"]
        arguments += [f"-femit-bin={output_name}"]
    arguments += ["-target", target.zig_triple]
    with tempfile.TemporaryDirectory() as directory:
        for index, content in enumerate(objects):
            arguments.append(f"unit{index}.o")
            Path(directory, arguments[-1]).write_bytes(content)
        subprocess.run([sys.executable, "-m", "ziglang", *arguments], check=True, cwd=directory)
        return Path(directory, output_name).read_bytes()
