"""Labelled recordings, as training and evaluation use them."""

from dataclasses import dataclass

import numpy as np

from ..samples import Floats
from .annotations import Annotation, build_mask
from .arrays import Indices, Mask, reduce_any
from .preprocessing import framing

IGNORE_INDEX = -100  # the target of a frame that is neither trained on nor scored


@dataclass(eq=False)
class Recording:
    """Filtered EEG, audio features and labels that start at the same time.

    Attributes
    ----------
    subject : str
    name : str
        The EEG's path, as the table gives it.
    sample_rate : float
        Of the EEG, in Hz.
    microvolts : ndarray, shape (channels, samples)
    audio_features : ndarray, shape (frames, 14), or None
    labels : list of Annotation
        The intervals of speech, or the trials.
    bad_sample_mask : ndarray of bool, shape (samples,)
        The samples that were dropped or marked as bad.
    """

    subject: str
    name: str
    sample_rate: float
    microvolts: Floats
    audio_features: Floats | None
    labels: list[Annotation]
    bad_sample_mask: Mask

    @property
    def frame_count(self) -> int:
        """The number of 10 ms frames that the EEG and the audio both cover."""
        eeg_frame_count = framing.count_frames(self.microvolts.shape[1], self.sample_rate)
        if self.audio_features is None:
            return eeg_frame_count
        return min(eeg_frame_count, len(self.audio_features))

    @property
    def speech_mask(self) -> Mask:
        """The frames within a label."""
        return build_mask(self.labels, self.frame_count)

    @property
    def valid_mask(self) -> Mask:
        """The frames that contain no bad sample."""
        edges = framing.get_frame_edges(0, self.frame_count, self.sample_rate)
        return ~reduce_any(self.bad_sample_mask, edges)

    @property
    def targets(self) -> Indices:
        """Each frame's class: 1 for speech, 0 for none, or `IGNORE_INDEX`."""
        return np.where(self.valid_mask, self.speech_mask, IGNORE_INDEX)


@dataclass(eq=False, kw_only=True)
class Dataset:
    """Recordings with the same channels, as `load_dataset` returns them.

    Attributes
    ----------
    recordings : list of Recording
    channels : list of str
    mains_hz : float
        The most common mains frequency. Each recording is filtered for its own.
    mains_summary : str
        A sentence that says which notch frequencies were used, and why.
    causal : bool
        Whether the filter ran forwards only.
    simulated : bool
    model_labelled : bool
        Whether the acoustic detector made any of the labels.
    warnings : list of str
        Faults and exclusions that were found while loading.
    """

    recordings: list[Recording]
    channels: list[str]
    mains_hz: float
    mains_summary: str
    causal: bool
    simulated: bool
    model_labelled: bool
    warnings: list[str]

    @property
    def has_audio(self) -> bool:
        """Whether every recording has audio."""
        return all(recording.audio_features is not None for recording in self.recordings)
