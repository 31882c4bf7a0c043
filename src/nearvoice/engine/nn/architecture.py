"""The networks' sizes and input scaling, shared by the engine and by training.

The kernels are compiled for `ARCHITECTURE`. A weights file records the architecture that it was
trained with, and loads only if that is the same.
"""

from typing import NamedTuple

from ..dsp.stft_config import BAND_COUNT, HOPS_PER_SECOND

FEATURE_COUNT = 3  # per band
FEATURE_SCALE = 0.3  # of log powers in nepers
MEAN_HOPS = HOPS_PER_SECOND  # time constant of each band's running mean
LEVEL_BANDS = (6, 88)  # 219 Hz to 3.3 kHz, end exclusive: present at every sample rate
RELATIVE_POWER_FLOOR = 1e-9  # of the frame's total power
SUBBAND_CONTEXT = 2  # neighbouring bands that a subband also reads, on each side
LOG_SNR_SCALE = 2.0
LOG_SNR_LIMIT = 12.0
NETWORK_HOPS = 2  # per step of the recurrent layers
DETECTOR_HOPS = 4
SPEECH_LAGS = (0, 4, 16)  # the detector also classifies the frames this many steps ago
WEIGHTS_FORMAT = "nearvoice weights"
WEIGHTS_VERSION = 2


class Architecture(NamedTuple):
    """Layer sizes of the speech detector, and of the enhancement network that extends it."""

    subband_count: int = 16
    channel_count: int = 48
    summary_size: int = 16  # per subband, into the full-band LSTM
    fullband_hidden_size: int = 256

    @property
    def subband_width(self) -> int:
        """Bands per subband."""
        return BAND_COUNT // self.subband_count


ARCHITECTURE = Architecture()
