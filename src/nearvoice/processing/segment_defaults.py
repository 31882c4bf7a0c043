"""Default segmentation parameters. A separate module, so that `--help` does not import NumPy."""

THRESHOLD = 0.5
MIN_SPEECH_S = 0.08
MIN_PAUSE_S = 0.2
MAX_DURATION_S = 3600
