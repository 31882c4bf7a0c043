"""The fitted steps from filtered EEG and audio features to a classifier's inputs."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ...samples import Floats
from ..arrays import Indices
from ..recording import Dataset, Recording
from . import framing
from .audio_features import MFCC_COUNT
from .eeg_features import compute_window_features
from .ica import ArtefactComponent, fit_ica_projection
from .kernel_pca import KernelPca

type FeatureGroups = dict[str, Floats]  # (frames, features) for "eeg", "mfcc" and "acoustic"

FEATURE_GROUPS_BY_INPUTS = {
    "mfcc": ("mfcc",),
    "eeg": ("eeg",),
    "both": ("mfcc", "eeg"),
    "fused": ("acoustic", "eeg"),
}
MAX_STANDARD_SCORE = 5  # a cubic kernel would amplify outliers
MAX_FITTED_FRAMES = 100_000
_ICA_KEY = "cleaner"


@dataclass(eq=False)
class Preprocessor:
    """ICA, robust scaling and kernel PCA.

    Attributes
    ----------
    arrays : dict of str to ndarray
        The fitted parameters, by their keys in a detector file.
    removed_components : list of ArtefactComponent
    """

    arrays: dict[str, Floats]
    removed_components: list[ArtefactComponent] = field(default_factory=list)

    @classmethod
    def fit(
        cls, dataset: Dataset, training: list[Recording], remove_artefacts: bool, seed: int
    ) -> Self:
        """Fit every step on the valid frames of `training`, a subset of `dataset`."""
        projection = np.eye(len(dataset.channels))
        removed_components: list[ArtefactComponent] = []
        if remove_artefacts:
            valid_samples = [each.microvolts[:, ~each.bad_sample_mask] for each in training]
            projection, removed_components = fit_ica_projection(
                valid_samples, training[0].sample_rate, dataset.channels, seed
            )
        self = cls({_ICA_KEY: projection.astype(np.float32)}, removed_components)

        stride = math.ceil(sum(recording.frame_count for recording in training) / MAX_FITTED_FRAMES)
        eeg_features = np.concatenate(
            [
                self._compute_eeg_features(
                    recording, dataset.causal, np.flatnonzero(recording.valid_mask)[::stride]
                )
                for recording in training
            ]
        )
        self._fit_scaler("features", eeg_features)
        scaled_features = self._apply_scaler("features", eeg_features)
        kernel_pca = KernelPca.fit(scaled_features, seed)
        self.arrays |= {f"kernel_pca.{key}": array for key, array in kernel_pca._asdict().items()}
        self._fit_scaler("components", kernel_pca.transform(scaled_features))
        if dataset.has_audio:
            audio_features = [
                recording.audio_features[: recording.frame_count][recording.valid_mask]
                for recording in training
                if recording.audio_features is not None
            ]
            self._fit_scaler("audio", np.concatenate(audio_features))
        return self

    @property
    def ica_projection(self) -> Floats:
        """The (channels, channels) matrix that removes artefacts."""
        return self.arrays[_ICA_KEY]

    @property
    def kernel_pca(self) -> KernelPca:
        """The fitted kernel PCA."""
        return KernelPca(*(self.arrays[f"kernel_pca.{key}"] for key in KernelPca._fields))

    def transform(self, recording: Recording, causal: bool) -> FeatureGroups:
        """Return the feature groups for every frame of `recording`."""
        audio_features = None
        if recording.audio_features is not None and "audio.centre" in self.arrays:
            audio_features = recording.audio_features[: recording.frame_count]
        eeg_features = self._compute_eeg_features(recording, causal, slice(None))
        return self.transform_features(eeg_features, audio_features)

    def transform_features(
        self, eeg_features: Floats, audio_features: Floats | None
    ) -> FeatureGroups:
        """Return the feature groups for frames whose window features are already computed."""
        components = self.kernel_pca.transform(self._apply_scaler("features", eeg_features))
        groups = {"eeg": self._apply_scaler("components", components)}
        if audio_features is not None:
            scaled_audio = self._apply_scaler("audio", audio_features)
            groups["mfcc"] = scaled_audio[:, :MFCC_COUNT]
            groups["acoustic"] = scaled_audio[:, MFCC_COUNT:]
        return groups

    def _compute_eeg_features(
        self, recording: Recording, causal: bool, frames: Indices | slice
    ) -> Floats:
        sample_rate = recording.sample_rate
        window_ends = framing.get_window_ends(0, recording.frame_count, sample_rate, causal)
        microvolts = self.ica_projection @ recording.microvolts
        return compute_window_features(microvolts, window_ends[frames], sample_rate)

    def _fit_scaler(self, name: str, frames: Floats) -> None:
        """Fit the centre and scale by percentiles, which brief artefacts do not affect."""
        low, centre, high = np.percentile(frames, [16, 50, 84], axis=0).astype(np.float32)
        scale = np.maximum((high - low) / 2, frames.std(axis=0) / 100)
        self.arrays[f"{name}.centre"] = centre
        self.arrays[f"{name}.spread"] = np.maximum(scale, 1e-6)

    def _apply_scaler(self, name: str, frames: Floats) -> Floats:
        scores = (frames - self.arrays[f"{name}.centre"]) / self.arrays[f"{name}.spread"]
        return scores.clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)


def concatenate_features(groups: FeatureGroups, inputs: str) -> Floats:
    """Return (frames, features) for `inputs`, a key of `FEATURE_GROUPS_BY_INPUTS`."""
    return np.hstack([groups[name] for name in FEATURE_GROUPS_BY_INPUTS[inputs]])
