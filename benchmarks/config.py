"""The options of one benchmark run, which every section can read."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class RunConfig:
    """Command-line options. `python -m benchmarks --help` describes each one."""

    cache_directory: Path | None = None
    model: Path | None = None
    stride: int = 1
    system_patterns: tuple[str, ...] = ("*",)
    set_patterns: tuple[str, ...] = ("*",)
    commands: dict[str, list[str]] = field(default_factory=dict)
    output_directories: dict[str, Path] = field(default_factory=dict)


RUN_CONFIG: ContextVar[RunConfig] = ContextVar("RUN_CONFIG")


def get_config():
    """Return the active `RunConfig`, or the defaults if a section is imported as a library."""
    return RUN_CONFIG.get(RunConfig())
