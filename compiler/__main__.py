"""Compile the kernels into the committed binaries."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import platformdirs

from .build import build_binary, write_atomically
from .build_manifest import update_manifest
from .targets import TARGETS, Target
from .units import find_units


def rebuild_binaries(targets: list[Target]) -> None:
    units = find_units()
    cache_directory = platformdirs.user_cache_path("nearvoice") / "compiler"
    for target in targets:
        write_atomically(target.path, build_binary(target, units, cache_directory))
        update_manifest(target, units)
        print(f"Built {target.path.name}", flush=True)


def check_binaries(targets: list[Target]) -> bool:
    """Rebuild from an empty cache, and return whether every committed file is identical."""
    units = find_units()
    all_identical = True
    with tempfile.TemporaryDirectory() as cache_directory:
        for target in targets:
            binary = build_binary(target, units, Path(cache_directory))
            if target.path.exists() and target.path.read_bytes() == binary:
                print(f"{target.path.name} matches its sources", flush=True)
            else:
                print(f"{target.path.name} DIFFERS from its sources", flush=True)
                all_identical = False
    return all_identical


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m compiler", description=__doc__)
    parser.add_argument(
        "patterns",
        nargs="*",
        default=[""],
        help="substrings of file names, such as wasm or linux-x86-64-v3; default: every target",
    )
    parser.add_argument(
        "--check", action="store_true", help="rebuild and compare, without writing any file"
    )
    arguments = parser.parse_args()
    file_names = [target.path.name for target in TARGETS]
    for pattern in arguments.patterns:
        if not any(pattern in name for name in file_names):
            parser.error(f"{pattern!r} matches none of {', '.join(file_names)}")
    targets = [t for t in TARGETS if any(pattern in t.path.name for pattern in arguments.patterns)]
    # Numba reads these on import. They keep its IR unoptimised and independent of this CPU.
    os.environ.update(NUMBA_OPT="0", NUMBA_LOOP_VECTORIZE="0", NUMBA_CPU_NAME="generic")
    if not arguments.check:
        rebuild_binaries(targets)
    elif not check_binaries(targets):
        sys.exit("Rebuild with: python -m compiler")


main()
