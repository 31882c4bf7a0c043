"""The metadata of a detector file."""

from typing import Any, override

from ...io.documents import Document
from ..preprocessing.ica import ArtefactComponent

# Version 1 did not record its acoustic input, which was the enhancement network's speech logit.
# The acoustic detector with this fingerprint replaces it; docs/benchmarks/eeg.md has the accuracy.
_VERSION_1_ACOUSTIC_FINGERPRINT = [
    -1.345, 1.057, 2.108, 1.864, 0.66, -0.7, -1.303, 2.819, 3.833, 3.635,
    1.696, 0.871, -0.66, -0.418, 4.541, 5.146, 4.65, 1.961, 1.287, -0.323,
]  # fmt: skip


class Description(Document, kw_only=True):
    """How a detector was trained. The attribute names are keys in the file.

    Attributes
    ----------
    inputs : {"eeg", "mfcc", "both", "fused"}
    architecture : {"gru1", "gru2", "linear"}
    channels : list of str
        The EEG channels, in the order of the detector's input.
    rate_hz, mains_hz : float
        The sample rate and the most common mains frequency of the training data.
    causal : bool
        Whether the filter runs forwards only.
    removed : list of ArtefactComponent
    simulated, model_labelled : bool
        Whether the training data was simulated, and whether a model labelled it.
    acoustic_fingerprint : list of float or None
        For `fused` inputs, the acoustic detector's logits for a fixed probe signal.
    trained_with : str or None
        The version of nearvoice, from 0.4.0 on.
    """

    format: str = "nearvoice EEG detector"
    version: int = 2
    inputs: str
    architecture: str
    channels: list[str]
    rate_hz: float
    mains_hz: float
    causal: bool
    removed: list[ArtefactComponent]
    simulated: bool
    model_labelled: bool
    acoustic_fingerprint: list[float] | None = None
    trained_with: str | None = None

    @property
    def needs_audio(self) -> bool:
        """Whether the inputs include audio features."""
        return self.inputs != "eeg"

    @classmethod
    @override
    def migrate(cls, data: dict[str, Any], version: int) -> dict[str, Any]:
        if version == 1 and data.get("inputs") == "fused":
            return data | {"acoustic_fingerprint": _VERSION_1_ACOUSTIC_FINGERPRINT}
        return data
