"""Scene labels. A scene is one noise at one SNR, and stimuli.csv stores it as text."""

import re

_SCENE_PATTERN = re.compile(r"(.+), ([-+]?\d+(?:\.\d+)?) dB")


def format_scene(noise_name: str, snr_db: float) -> str:
    """Return a label such as "babble, -5 dB"."""
    return f"{noise_name}, {snr_db:g} dB"


def parse_scene(label: str) -> tuple[str, float] | None:
    """Return the noise and the SNR in dB of a label from `format_scene`, or None for other text."""
    match = _SCENE_PATTERN.fullmatch(label)
    return (match[1], float(match[2])) if match else None
