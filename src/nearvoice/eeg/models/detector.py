"""A trained detector, with all its preprocessing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import mne
import numpy as np
import soxr
from numpy.typing import ArrayLike

from ... import __version__
from ...errors import InputError
from ...processing.detection import Detection
from ...samples import check_rate
from ...validation import check_choice
from .. import quality
from ..datasets.splits import split_validation
from ..preprocessing.acoustic_detector import AUDIO_SAMPLE_RATE, compute_fingerprint
from ..preprocessing.audio_features import AudioFeatureExtractor
from ..preprocessing.filtering import apply_filter
from ..preprocessing.mains import Mains, select_mains
from ..preprocessing.preprocessor import (
    FEATURE_GROUPS_BY_INPUTS,
    Preprocessor,
    concatenate_features,
)
from ..preprocessing.resampling import pick_and_resample
from ..raw import set_aside
from ..recording import Dataset, Recording
from .classifier import DETECTOR_ARCHITECTURES, Classifier
from .description import Description
from .detector_file import read_detector_file, write_detector_file
from .stream import DetectorStream, prepare_audio
from .training import (
    DEFAULT_DETECTION_CONFIG,
    PAPER_DETECTION_CONFIG,
    ProgressCallback,
    train_classifier,
)


@dataclass(frozen=True, eq=False)
class Detector:
    """Detects the wearer's speech from EEG. Create one with `train` or `load`.

    It holds no stream state, and may be copied, pickled and shared between threads.

    Attributes
    ----------
    description : Description
        Its inputs, channels, sample rate and training data.
    """

    description: Description
    preprocessor: Preprocessor
    classifier: Classifier

    @classmethod
    def train(
        cls,
        dataset: Dataset,
        inputs: str = "eeg",
        architecture: str = "gru1",
        *,
        remove_artefacts: bool = True,
        paper_schedule: bool = False,
        seed: int = 0,
        on_progress: ProgressCallback = lambda fraction: None,
    ) -> Self:
        """Train a detector. One recording in eight is held out to decide when to stop.

        Parameters
        ----------
        dataset : Dataset
            From `load_dataset`.
        inputs : {"eeg", "mfcc", "both", "fused"}
            "fused" is EEG with the acoustic detector's logit. All but "eeg" need audio.
        architecture : {"gru1", "gru2", "linear"}
        remove_artefacts : bool
            Remove eye, heart and muscle components by ICA.
        paper_schedule : bool
            Train for the paper's 200 epochs, on whole recordings.
        seed : int
        on_progress : callable, optional
            Called with each further fraction of the work that is complete.

        Returns
        -------
        Detector

        Raises
        ------
        InputError
            If a choice is invalid for `dataset`, or it has only one recording.
        """
        check_choice("inputs", inputs, FEATURE_GROUPS_BY_INPUTS)
        check_choice("model", architecture, DETECTOR_ARCHITECTURES)
        if inputs != "eeg" and not dataset.has_audio:
            raise InputError(f"inputs {inputs!r} needs audio for every recording; use 'eeg'")
        training, validation = split_validation(dataset.recordings, seed)
        preprocessor = Preprocessor.fit(dataset, training, remove_artefacts, seed)
        training_examples, validation_examples = (
            [
                (concatenate_features(preprocessor.transform(r, dataset.causal), inputs), r.targets)
                for r in recordings
            ]
            for recordings in (training, validation)
        )
        config = PAPER_DETECTION_CONFIG if paper_schedule else DEFAULT_DETECTION_CONFIG
        classifier = train_classifier(
            architecture,
            training_examples,
            validation_examples,
            config,
            seed,
            on_progress=on_progress,
        )
        description = Description(
            inputs=inputs,
            architecture=architecture,
            channels=dataset.channels,
            rate_hz=float(dataset.recordings[0].sample_rate),
            mains_hz=dataset.mains_hz,
            causal=dataset.causal,
            removed=preprocessor.removed_components,
            simulated=dataset.simulated,
            model_labelled=dataset.model_labelled,
            acoustic_fingerprint=compute_fingerprint() if inputs == "fused" else None,
            trained_with=__version__,
        )
        return cls(description, preprocessor, classifier)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Load a detector that `save` wrote, in this or an earlier release.

        Parameters
        ----------
        path : str or Path

        Returns
        -------
        Detector

        Raises
        ------
        InputError
            If the file is damaged, or is a `fused` detector that was trained with another acoustic
            detector than the installed one.
        """
        return cls(*read_detector_file(Path(path)))

    def save(self, path: str | Path) -> None:
        """Write the detector as one safetensors file.

        Parameters
        ----------
        path : str or Path
            An existing file is replaced.
        """
        write_detector_file(Path(path), self.description, self.preprocessor, self.classifier)

    @property
    def needs_audio(self) -> bool:
        """Whether `detect` and a stream need audio as well as EEG."""
        return self.description.needs_audio

    def detect(
        self,
        raw: mne.io.BaseRaw,
        audio: ArrayLike | None = None,
        audio_rate: int = AUDIO_SAMPLE_RATE,
        threshold: float = 0.5,
        mains_hz: float | None = None,
    ) -> Detection:
        """Detect speech in a whole recording.

        Parameters
        ----------
        raw : mne.io.BaseRaw
            EEG in volts, at any sample rate. Channels are matched by name.
        audio : array_like, shape (samples,) or (samples, channels), optional
            Audio that starts with the EEG, if `needs_audio`.
        audio_rate : int
            Its sample rate, in Hz.
        threshold : float
            The probability from which a frame is speech.
        mains_hz : {50, 60}, optional
            The notch frequency. By default it is determined from the recording.

        Returns
        -------
        Detection
            One probability for each 10 ms, which is 0 where the EEG was lost.

        Raises
        ------
        InputError
            If a channel or the audio is missing, or the EEG is not in volts.
        """
        description = self.description
        self._check_channels_kept(raw)
        volts, sample_rate = pick_and_resample(raw, description.channels, description.rate_hz)
        quality.check_unit(raw)
        audio_features = None
        if self.needs_audio:
            samples = soxr.resample(prepare_audio(audio), check_rate(audio_rate), AUDIO_SAMPLE_RATE)
            audio_features = AudioFeatureExtractor().process(samples)
        notch_hz = self.select_mains(raw, mains_hz).frequency_hz
        filtered = apply_filter(volts, sample_rate, notch_hz, description.causal)
        recording = Recording(
            subject="",
            name="",
            sample_rate=sample_rate,
            microvolts=(1e6 * filtered).astype(np.float32),
            audio_features=audio_features,
            labels=[],
            bad_sample_mask=np.isnan(volts).all(axis=0),
        )
        if not recording.frame_count:
            return Detection(np.zeros(0, np.float32), threshold)
        groups = self.preprocessor.transform(recording, description.causal)
        inputs = concatenate_features(groups, description.inputs)
        [probabilities] = self.classifier.predict_proba([inputs])
        return Detection(np.where(recording.valid_mask, probabilities[:, 1], 0), threshold)

    def select_mains(self, raw: mne.io.BaseRaw, requested_hz: float | None = None) -> Mains:
        """Return the notch that `detect` uses. It may differ from the training data's.

        Parameters
        ----------
        raw : mne.io.BaseRaw
        requested_hz : {50, 60}, optional

        Returns
        -------
        Mains
            The frequency, and the reason for it.
        """
        return select_mains(raw, requested_hz, self.description.mains_hz)

    def stream(
        self,
        audio_rate: int = AUDIO_SAMPLE_RATE,
        rate_hz: float | None = None,
        mains_hz: float | None = None,
    ) -> DetectorStream:
        """Create a stream that processes blocks, with the same result as `detect`.

        Parameters
        ----------
        audio_rate : int
            The sample rate of the audio blocks, in Hz.
        rate_hz, mains_hz : float, optional
            The EEG's sample rate and the notch frequency. By default, those of the training data.

        Returns
        -------
        DetectorStream

        Raises
        ------
        InputError
            If the detector was trained with zero-phase filters.
        """
        description = self.description
        if not description.causal:
            raise InputError(
                "this detector was trained with zero-phase filters, so it cannot process blocks"
            )
        return DetectorStream(
            self,
            rate_hz or description.rate_hz,
            check_rate(audio_rate),
            mains_hz or description.mains_hz,
        )

    def _check_channels_kept(self, raw: mne.io.BaseRaw) -> None:
        dropped_keys = {name.casefold() for name in set_aside(raw)}
        if names := [name for name in self.description.channels if name.casefold() in dropped_keys]:
            raise InputError(
                f"the detector needs the channels {', '.join(names)}, which were set aside as not "
                "EEG. Unless the file gives them another type, read it with "
                "keep_channels=detector.description.channels"
            )
