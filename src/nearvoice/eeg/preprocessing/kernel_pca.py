"""Paper 3's reduction to 30 dimensions: kernel PCA with a cubic kernel."""

from typing import NamedTuple, Self

import numpy as np
from scipy import linalg
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.preprocessing import KernelCenterer
from threadpoolctl import threadpool_limits

from ...samples import Floats

COMPONENT_COUNT = 30
REPORTED_COMPONENT_COUNT = 4 * COMPONENT_COUNT
LANDMARK_COUNT = 1000  # the exact method is quadratic in the frames, so it is fitted on a sample
_BATCH_FRAMES = 1024


class KernelPca(NamedTuple):
    """Kernel PCA as plain arrays. The field names are keys in detector files."""

    landmarks: Floats
    projection: Floats
    bias: Floats
    explained: Floats  # the cumulative fraction of the variance, by component count

    @classmethod
    def fit(cls, frames: Floats, seed: int, landmark_count: int = LANDMARK_COUNT) -> Self:
        """Fit on `landmark_count` random rows of `frames` (frames, features)."""
        landmarks = frames[np.random.default_rng(seed).permutation(len(frames))[:landmark_count]]
        kernel = polynomial_kernel(landmarks.astype(float), degree=3)
        centred_kernel = KernelCenterer().fit_transform(kernel)
        largest = (max(len(landmarks) - REPORTED_COMPONENT_COUNT, 0), len(landmarks) - 1)
        with threadpool_limits(1, "blas"):  # BLAS threads slow its many small steps
            eigenvalues, eigenvectors = linalg.eigh(centred_kernel, subset_by_index=largest)
        eigenvalues = eigenvalues[::-1].clip(1e-6)
        projection = (eigenvectors[:, ::-1] / np.sqrt(eigenvalues))[:, :COMPONENT_COUNT]
        projection -= projection.mean(axis=0)  # includes the centring of new frames
        bias = -kernel.mean(axis=0) @ projection
        explained = np.cumsum(eigenvalues) / max(np.trace(centred_kernel), 1e-6)
        arrays = (landmarks, projection, bias, explained)
        return cls(*(np.ascontiguousarray(array, np.float32) for array in arrays))

    def transform(self, frames: Floats) -> Floats:
        """Return (frames, `COMPONENT_COUNT`) from (frames, features)."""
        output = np.empty((len(frames), len(self.bias)), np.float32)
        scaled_landmarks = self.landmarks.T / frames.shape[1]
        for first_frame in range(0, len(frames), _BATCH_FRAMES):
            batch = slice(first_frame, first_frame + _BATCH_FRAMES)
            linear = frames[batch] @ scaled_landmarks + 1
            output[batch] = (linear * linear * linear) @ self.projection + self.bias  # ** is slow
        return output
