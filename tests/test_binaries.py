"""The committed binaries match their sources, and a mismatch is refused at load time."""

import copy
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

import nearvoice as nv
from compiler import build_manifest, fingerprint, targets, units
from nearvoice import bundled
from nearvoice.app.struct_layout import describe_structs
from nearvoice.engine import exports
from nearvoice.engine.pipeline import Engine
from nearvoice.engine.runtime import abi, kernels, loader
from nearvoice.engine.runtime.kernels import Floats, f32
from tests.helpers import SAMPLE_RATE, require_executable

KERNEL_SOURCES = {
    "example_tables": """
import numpy as np
from nearvoice.engine.runtime.kernels import f32, inline

WEIGHTS = np.array([1, 2], f32)
UNUSED = 1

@inline
def weigh(x):
    '''A docstring.'''
    return x * WEIGHTS[0]  # a comment

def format_report():
    return "not a kernel"
""",
    "example_exports": """
import example_tables
from nearvoice.engine.runtime.kernels import f32, kernel

OFFSET = f32(0.5)

class State:
    level: f32
    count: int

def define_step(step):
    @kernel
    def add_step(x):
        return x + step
    return add_step

add_step = define_step(3)

def update(state: State) -> None:
    state.level = add_step(example_tables.weigh(state.level)) + OFFSET
""",
}


@pytest.mark.parametrize("target", targets.TARGETS, ids=lambda target: target.path.name)
def test_binary_matches_manifest_and_sources(target):
    expected = build_manifest.describe_binary(target, units.find_units())
    assert build_manifest.read_manifest()[target.path.name] == expected, "run: python -m compiler"


def test_every_loadable_library_is_a_target():
    built_names = {path.name for path in loader.BUILT_DIRECTORY.iterdir()}
    assert built_names - {target.path.name for target in targets.TARGETS} == {"manifest.json"}


@pytest.mark.parametrize(
    ("old", "new", "is_stale"),
    [
        ("a comment", "another comment", False),
        ("'''A docstring.'''", "", False),
        ("x * WEIGHTS[0]", "(x\n        * WEIGHTS[0])", False),
        ("not a kernel", "still not a kernel", False),
        ("UNUSED = 1", "UNUSED = 2", False),
        ("x * WEIGHTS", "x + WEIGHTS", True),
        ("[1, 2]", "[1, 3]", True),
        ("f32(0.5)", "f32(0.25)", True),
        ("define_step(3)", "define_step(4)", True),
        ("    @kernel\n", "", True),
        ("count: int", "count: f32", True),
    ],
)
def test_source_hash_changes_only_with_compiled_code(monkeypatch, tmp_path, old, new, is_stale):
    monkeypatch.setattr(kernels, "IS_INLINE", {})

    def hash_sources(directory, replacement):
        directory.mkdir()
        for name, source in KERNEL_SOURCES.items():
            path = directory / f"{name}.py"
            path.write_text(source.replace(old, replacement))
            spec = importlib.util.spec_from_file_location(name, path)
            module = importlib.util.module_from_spec(spec)
            monkeypatch.setitem(sys.modules, name, module)
            spec.loader.exec_module(module)
        return fingerprint.hash_kernels([module.update])

    assert any(old in source for source in KERNEL_SOURCES.values())
    before = hash_sources(tmp_path / "before", old)
    assert (hash_sources(tmp_path / "after", new) != before) == is_stale


def define_struct(**fields):
    return type("Struct", (), {"__annotations__": fields})


def test_abi_symbol_covers_names_order_types_shapes_and_nested_structs():
    structs = [
        define_struct(gain=f32, volume=f32),
        define_struct(volume=f32, gain=f32),
        define_struct(gain=f32, volume=int),
        define_struct(gain=f32, volume=Annotated[Floats, 2, 3]),
        define_struct(gain=f32, volume=Annotated[Floats, 3, 2]),
        define_struct(ears=Annotated[list[define_struct(gain=f32)], 2]),
        define_struct(ears=Annotated[list[define_struct(volume=f32)], 2]),
    ]
    assert len(set(map(abi.get_struct_symbol, structs))) == len(structs)


def test_python_refuses_library_built_for_another_layout():
    original = exports.process_frames.function
    changed = type(original)(original.__code__, original.__globals__)
    changed.__annotations__ = copy.copy(original.__annotations__)
    assert kernels.export(changed).bind_arguments()
    changed.__annotations__["engine"] = define_struct(extra=f32, **Engine.__annotations__)
    with pytest.raises(OSError, match=r"ABI mismatch.*python -m compiler"):
        kernels.export(changed).bind_arguments()


def test_javascript_refuses_module_built_for_another_layout():
    layouts = describe_structs(
        current=Engine, changed=define_struct(extra=f32, **Engine.__annotations__)
    )
    Path("layouts.json").write_text(json.dumps(layouts))
    Path("module.mjs").write_bytes((bundled.APP_DIRECTORY / "wasm/module.js").read_bytes())
    script = """
        import fs from "node:fs";
        import { instantiate } from "./module.mjs";
        const { current, changed } = JSON.parse(fs.readFileSync("layouts.json"));
        const wasm = fs.readFileSync(process.argv[1]);
        console.log(instantiate(wasm, [current]).views.length);
        instantiate(wasm, [changed]);
    """
    command = [require_executable("node"), "--input-type=module", "--eval", script]
    result = subprocess.run(
        [*command, bundled.APP_DIRECTORY / "engine.wasm"], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (1, "1\n")
    assert "Error: ABI mismatch" in result.stderr


@pytest.mark.parametrize("path", loader.list_usable_libraries(), ids=lambda path: path.name)
def test_libraries_agree_and_need_no_compiler_or_home_directory(noisy_speech, path):
    script = """if True:
        import sys, pathlib, soundfile, nearvoice as nv
        from nearvoice import bundled
        from nearvoice.engine.runtime import loader
        loader.list_usable_libraries = lambda: [pathlib.Path(sys.argv[1])]
        output = nv.enhance(soundfile.read(bundled.NOISY_SENTENCES, dtype="float32")[0], 16_000)
        assert not {"numba", "scipy"} & set(sys.modules)
        sys.stdout.buffer.write(output.tobytes())
    """
    Path("file").touch()
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], "file/missing")
    output = subprocess.check_output([sys.executable, "-c", script, path], env=environment)
    expected = nv.enhance(noisy_speech, SAMPLE_RATE)
    np.testing.assert_allclose(np.frombuffer(output, np.float32), expected, atol=1e-4)


def simulate_platform(monkeypatch, system, machine, interpreter, numpy_target):
    dispatch_info = {"exp": {"ff": {"current": numpy_target}}}
    monkeypatch.setattr(loader, "opt_func_info", lambda *_: dispatch_info)
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr("sysconfig.get_platform", lambda: interpreter)
    monkeypatch.setattr(loader, "sys", type("sys", (), {"platform": system, "maxsize": 2**63 - 1}))


@pytest.mark.parametrize(
    ("platform", "expected_name"),
    [
        (("darwin", "x86_64", "macosx-universal2", "baseline(X86_V2)"), "darwin-x86-64-v2.dylib"),
        (("darwin", "x86_64", "macosx-universal2", "X86_V4"), "darwin-x86-64-v3.dylib"),
        (("darwin", "arm64", "macosx-universal2", "ASIMD"), "darwin-arm64.dylib"),
        (("win32", "ARM64", "win-amd64", "baseline(X86_V2)"), "win32-x86-64-v2.dll"),
        (("win32", "AMD64", "win-amd64", "X86_V3"), "win32-x86-64-v3.dll"),
        (("linux", "aarch64", "linux-aarch64", "ASIMD"), "linux-arm64.so"),
        (("linux", "x86_64", "linux-x86_64", "X86_V4"), "linux-x86-64-v4.so"),
    ],
    ids=["Rosetta", "Intel Mac", "Apple", "x64 on Windows on ARM", "Windows", "Arm", "AVX-512"],
)
def test_library_is_selected_for_the_interpreter(monkeypatch, platform, expected_name):
    simulate_platform(monkeypatch, *platform)
    assert loader.list_usable_libraries()[0].name == expected_name


def test_unsupported_platform_is_named(monkeypatch):
    simulate_platform(monkeypatch, "linux", "riscv64", "linux-riscv64", "")
    with pytest.raises(OSError, match="no engine for linux on riscv64"):
        loader.load_library.__wrapped__()


def test_32_bit_interpreter_gets_no_64_bit_library(monkeypatch):
    simulate_platform(monkeypatch, "linux", "aarch64", "linux-aarch64", "NEON")
    loader.sys.maxsize = 2**31 - 1
    with pytest.raises(OSError, match="32-bit Python"):
        loader.load_library.__wrapped__()
