"""The public names. Importing this module checks that the `eeg` extra is installed."""

from ..extras import require_extra
lazy from .datasets.loader import load_dataset
lazy from .datasets.options import LoadOptions
lazy from .datasets.simulation import simulate_dataset
lazy from .datasets.simulation_config import SimulationConfig
lazy from .evaluation.continuation import evaluate_continuation
lazy from .evaluation.detection import evaluate_detectors
lazy from .evaluation.reports import write_continuation_report, write_detection_report
lazy from .inspection import inspect_recording
lazy from .io.reader import read
lazy from .models.detector import Detector
lazy from .models.file_detection import detect_in_file
lazy from .preprocessing.eeg_features import features
lazy from .quality import problems
lazy from .raw import set_aside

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
    "require_eeg_extra",
    "set_aside",
    "simulate_dataset",
    "write_continuation_report",
    "write_detection_report",
]


def require_eeg_extra() -> None:
    """Raise `MissingExtraError` if a library of the `eeg` extra is not installed."""
    require_extra("eeg", "mne", "mne_bids", "pandas", "pyxdf", "safetensors", "sklearn", "torch")


require_eeg_extra()
