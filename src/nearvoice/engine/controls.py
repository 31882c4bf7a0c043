"""The parameters that Python and JavaScript write. The engine reads them at every hop."""

from typing import Annotated

from .limits import AUDIOGRAM_POINTS
from .runtime.kernels import Floats, f32

# An enumerated control holds an index into its tuple of names.
ESTIMATORS = ("neural", "tracker", "vad")
NEURAL = ESTIMATORS.index("neural")
VAD = ESTIMATORS.index("vad")
RULES = ("levelled", "published", "jmap")
LEVELLED, PUBLISHED, JMAP = range(len(RULES))
FOCUSES = ("all", "near", "distant")
ALL, NEAR, DISTANT = range(len(FOCUSES))
CONTENTS = ("speech", "television", "music")
SPEECH, TELEVISION, MUSIC = range(len(CONTENTS))
DESTINATIONS = ("file", "headphones", "call")
FILE, HEADPHONES, CALL = range(len(DESTINATIONS))
CHOICES = {"estimator": ESTIMATORS, "rule": RULES, "focus": FOCUSES, "content": CONTENTS}


class Controls:
    revision: int  # incremented after each change of `audiogram`
    beta: f32
    mu: f32
    nu: f32
    max_reduction_db: f32
    estimator: int
    rule: int
    focus: int
    content: int
    volume_db: f32
    destination: int  # fixed when the stream is created
    muted: int
    match_loudness: int
    auto_level: int
    limit_to_full_scale: int  # even after the input has exceeded full scale
    test_signal: int  # the input is a generated signal at the reference level, not a microphone
    own_voice_probability: f32
    own_voice_revision: int  # incremented after each write of `own_voice_probability`
    amplify: int  # 0 disables the controls below
    tone_db: f32
    balance_db: f32
    keep_level: int  # the prescription shapes the spectrum, but adds no broadband gain to speech
    # For the left ear and then the right: (Hz, dB HL) by ascending frequency, padded with zeros.
    audiogram: Annotated[Floats, 2, AUDIOGRAM_POINTS, 2]
