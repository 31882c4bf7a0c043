"""Detection of the wearer's own speech from EEG, after paper 3."""

lazy from .api import (
    Detector,
    LoadOptions,
    SimulationConfig,
    detect_in_file,
    evaluate_continuation,
    evaluate_detectors,
    features,
    inspect_recording,
    load_dataset,
    problems,
    read,
    set_aside,
    simulate_dataset,
    write_continuation_report,
    write_detection_report,
)

__all__ = [
    "Detector",
    "LoadOptions",
    "SimulationConfig",
    "detect_in_file",
    "evaluate_continuation",
    "evaluate_detectors",
    "features",
    "inspect_recording",
    "load_dataset",
    "problems",
    "read",
    "set_aside",
    "simulate_dataset",
    "write_continuation_report",
    "write_detection_report",
]
