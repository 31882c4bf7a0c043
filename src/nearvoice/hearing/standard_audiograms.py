"""The candidates for a preferred sound: no hearing loss, and ten standard audiograms.

The thresholds are the standard audiograms of Bisgaard, Vlaming and Dahlquist (2010), which
IEC 60118-15 uses. A listener who prefers one of them need not have that hearing loss.
"""

from typing import Literal, get_args

FREQUENCIES_HZ = (250, 375, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000)
# In order of increasing high-frequency emphasis.
StandardAudiogramName = Literal["plain", "N1", "N2", "S1", "N3", "N4", "N5", "N6", "N7", "S2", "S3"]
STANDARD_AUDIOGRAM_NAMES: tuple[StandardAudiogramName, ...] = get_args(StandardAudiogramName)
_THRESHOLDS_DB = {
    "plain": (0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
    "N1": (10, 10, 10, 10, 10, 10, 15, 20, 30, 40),
    "N2": (20, 20, 20, 22.5, 25, 30, 35, 40, 45, 50),
    "N3": (35, 35, 35, 35, 40, 45, 50, 55, 60, 65),
    "N4": (55, 55, 55, 55, 55, 60, 65, 70, 75, 80),
    "N5": (65, 67.5, 70, 72.5, 75, 80, 80, 80, 80, 80),
    "N6": (75, 77.5, 80, 82.5, 85, 90, 90, 95, 100, 100),
    "N7": (90, 92.5, 95, 100, 105, 105, 105, 105, 105, 105),
    "S1": (10, 10, 10, 10, 10, 10, 15, 30, 55, 70),
    "S2": (20, 20, 20, 22.5, 25, 35, 55, 75, 95, 95),
    "S3": (30, 30, 35, 47.5, 60, 70, 75, 80, 80, 85),
}


def get_thresholds(name: str) -> dict[int, float]:
    """Return the thresholds of a standard audiogram in dB HL, by frequency in Hz."""
    return dict(zip(FREQUENCIES_HZ, map(float, _THRESHOLDS_DB[name]), strict=True))
