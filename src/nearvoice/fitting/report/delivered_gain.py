"""The insertion gain of the live engine. app/static/hearing/delivered-gain.js is the same."""

import numpy as np
import soundfile
from numpy.typing import NDArray

from ... import bundled
from ...hearing.profile import Profile
from ...hearing.profile_schema import AMPLIFICATION_FIELDS
from ...processing.enhancer import Enhancer
from ...samples import Floats
from ...settings import Settings
from .rules import RULES


def measure_delivered_gains_db(profile: Profile) -> dict[str, list[float]]:
    """Return each ear's gain at `RULES["gain_hz"]`, against a profile with no amplification.

    The signal is recorded speech at the reference level, at a volume of 0 dB and with no noise
    reduction.
    """
    speech, _ = soundfile.read(bundled.SENTENCES, dtype="float32")
    speech *= 10 ** (RULES["speech_dbfs"] / 20) / np.sqrt(np.mean(speech**2))
    reference = _measure_output_powers(Profile(auto_level=profile.auto_level), speech)
    gains_db = 10 * np.log10(_measure_output_powers(profile, speech) / reference)
    return {"left": gains_db[0].tolist(), "right": gains_db[-1].tolist()}


def _measure_output_powers(profile: Profile, speech: Floats) -> NDArray[np.float64]:
    """Return Welch's estimate of the output spectrum, of shape (channels, frequencies)."""
    sample_rate = RULES["sample_rate"]
    frame_length = RULES["frame_length"]
    enhancer = Enhancer(
        sample_rate,
        settings=Settings(max_reduction_db=0),
        live=True,
        auto_level=profile.auto_level,
        volume_db=0,
        **{name: getattr(profile, name) for name in AMPLIFICATION_FIELDS},
    )
    output = enhancer.process(speech).reshape(len(speech), -1).T
    output = output[:, RULES["settling_s"] * sample_rate :]
    frames = np.lib.stride_tricks.sliding_window_view(output, frame_length, axis=1)
    spectra = np.fft.rfft(frames[:, :: frame_length // 2] * np.hanning(frame_length + 1)[:-1])
    bins = [hz * frame_length // sample_rate for hz in RULES["gain_hz"]]
    return np.asarray(np.sum(np.abs(spectra[..., bins]) ** 2, axis=1))
