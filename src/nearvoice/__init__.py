"""nearvoice removes noise from speech within 10 ms, and fits that to each listener.

Names load on first use, so that the command line starts without NumPy.
"""

lazy from . import gains
lazy from .errors import InputError, NearvoiceError
lazy from .hearing.audiogram import Audiogram
lazy from .hearing.profile import Profile
lazy from .processing.detection import Detection, Segment, SpeechDetector, detect_speech
lazy from .processing.enhancer import Enhancer
lazy from .processing.offline import enhance
lazy from .processing.segmentation import SpeechEvent
lazy from .realtime.live_session import listen
lazy from .settings import Settings

__version__ = "0.4.0"
__all__ = [
    "Audiogram",
    "Detection",
    "Enhancer",
    "InputError",
    "NearvoiceError",
    "Profile",
    "Segment",
    "Settings",
    "SpeechDetector",
    "SpeechEvent",
    "detect_speech",
    "enhance",
    "gains",
    "listen",
]
