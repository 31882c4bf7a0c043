#!/usr/bin/env python3
"""Install the core package outside the checkout, and smoke-test it.

The optional argument is a wheel or a URL. By default, a wheel is built from the checkout.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENGINE_SMOKE_TEST = """
import numpy as np, soundfile, nearvoice as nv
from nearvoice import bundled, fitting, measures

noisy, sample_rate = soundfile.read(bundled.NOISY_SENTENCES)
clean, _ = soundfile.read(bundled.SENTENCES)
enhanced = nv.enhance(noisy, sample_rate)
assert np.std(enhanced - clean) < 0.6 * np.std(noisy - clean)
assert measures.csii(clean, enhanced, sample_rate).q3 > measures.csii(clean, noisy, sample_rate).q3
assert len(set(fitting.Fitting(seed=0).next_pair())) == 2
"""
CORE_COMMANDS = ("enhance --sample -o clear.m4a --plot", "detect clear.m4a", "app --export site")
REQUIRED_EXTRAS = {
    "score clear.m4a clear.m4a": "study",
    "study simulate study": "study",
    "eeg inspect recording.edf": "eeg",
    "app --lan --host 127.0.0.1": "lan",
    "enhance --sample --cluster tcp://127.0.0.1:1": "cluster",
}


def check_install(work_directory: Path, sources: list[str]) -> None:
    def run(*command: object, **options: object) -> subprocess.CompletedProcess:
        return subprocess.run(
            [*map(str, command)], cwd=work_directory, **{"check": True, **options}
        )

    scripts = work_directory / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    run(sys.executable, "-m", "venv", "venv")
    if not sources:
        run(scripts / "pip", "wheel", "--quiet", "--no-deps", ROOT)
        sources = [str(path) for path in work_directory.glob("nearvoice-*.whl")]
    run(scripts / "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:", *sources)

    # This PATH has no compiler, and the caches are empty.
    environment = os.environ | {
        "PATH": str(scripts),
        "XDG_CACHE_HOME": str(work_directory / "cache"),
    }
    environment.pop("PYTHONPATH", None)
    run(scripts / "python", "-c", ENGINE_SMOKE_TEST, env=environment)
    for arguments in CORE_COMMANDS:
        run(scripts / "nearvoice", *arguments.split(), env=environment)
    for arguments, extra in REQUIRED_EXTRAS.items():
        result = run(
            scripts / "nearvoice",
            *arguments.split(),
            env=environment,
            check=False,
            capture_output=True,
            text=True,
            timeout=120,
        )
        if result.returncode != 1 or f"pip install '.[{extra}]'" not in result.stderr:
            sys.exit(f"`nearvoice {arguments}` does not name the extra {extra}:\n{result.stderr}")
    print("The installed package works.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        check_install(Path(directory), sys.argv[1:])
