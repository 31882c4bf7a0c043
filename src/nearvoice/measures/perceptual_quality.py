"""Wide-band PESQ (ITU-T P.862.2) for signals of any duration."""

import math
from itertools import pairwise

import numpy as np
lazy import pesq

from ..errors import InputError
from .alignment import SAMPLE_RATE
from .blocks import Signal, compute_covariance

MAX_SEGMENT_S = 18  # the C code has arrays for 50 utterances, and overflows them beyond that
MIN_PESQ = 1.0
SILENCE_THRESHOLD = 10 ** (-30 / 20)  # relative to a segment's expected RMS


def compute_pesq(clean: Signal, degraded: Signal) -> float:
    """Compute the mean PESQ over equal segments of at most `MAX_SEGMENT_S`.

    PESQ normalises the level of each segment, so it cannot detect one that was attenuated to near
    silence. Such a segment scores `MIN_PESQ`. Segments without clean speech are skipped.

    Parameters
    ----------
    clean, degraded
        Aligned mono signals of equal length, at 16 kHz.

    Returns
    -------
    float
        From 1 to 4.64.

    Raises
    ------
    InputError
        If no segment of `clean` has speech.
    """
    clean_rms, degraded_rms = np.sqrt(abs(compute_covariance(clean, degraded).diagonal()))
    segment_count = math.ceil(len(clean) / (MAX_SEGMENT_S * SAMPLE_RATE))
    boundaries = [index * len(clean) // segment_count for index in range(segment_count + 1)]
    scores = []
    for start, stop in pairwise(boundaries):
        clean_segment = clean[start:stop]
        degraded_segment = degraded[start:stop]
        if clean_segment.std() <= SILENCE_THRESHOLD * clean_rms:
            continue
        expected_rms = degraded_rms * clean_segment.std() / clean_rms
        if degraded_segment.std() <= SILENCE_THRESHOLD * expected_rms:
            scores.append(MIN_PESQ)
            continue
        score = pesq.pesq(
            SAMPLE_RATE, clean_segment, degraded_segment, "wb", pesq.PesqError.RETURN_VALUES
        )
        if score != pesq.PesqError.NO_UTTERANCES_DETECTED:
            scores.append(score if score > 0 else MIN_PESQ)
    if not scores:
        raise InputError("PESQ finds no speech in the clean signal")
    return float(np.mean(scores))
