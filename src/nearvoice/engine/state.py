"""The engine's memory. It is one struct without pointers, so it can be copied as bytes."""

from typing import Annotated

from .controls import Controls
from .dsp import fft
from .dsp.agc import Agc
from .dsp.background_floor import BackgroundFloor
from .dsp.binaural import BinauralState
from .dsp.compressor import Compressor
from .dsp.distance_compensation import DistanceCompensation
from .dsp.estimate import Estimate
from .dsp.feedback_guard import FeedbackGuard
from .dsp.filterbank import MAX_HOP, Scratch, Tables
from .dsp.loudness_matching import LoudnessMatcher
from .dsp.meters import Meters
from .dsp.noise_reduction import NoiseReduction, RuleParameters
from .dsp.output_level import OutputLevel
from .dsp.output_stage import Limiter, VolumeState
from .dsp.own_voice_ducker import ExternalProbability, OwnVoiceDucker
from .dsp.periodicity import PeriodicityDetector
from .dsp.probe import FeedbackPathEstimate, Probe
from .dsp.speech_level import SpeechLevel
from .dsp.statistical_estimators import StatisticalEstimator
from .dsp.stft_config import BAND_COUNT, MAX_CHANNELS
from .dsp.treble_reduction import TrebleReduction
from .nn import detector, network
from .runtime.kernels import Floats, f32

HISTORY_LENGTH = 2 * fft.MAX_SIZE


class InputChannel:
    history: Annotated[Floats, HISTORY_LENGTH]
    spectrum: fft.Spectrum
    power: Annotated[Floats, BAND_COUNT]
    network: network.NetworkState
    statistical_estimator: StatisticalEstimator
    estimate: Estimate
    loudness_matcher: LoudnessMatcher
    background_floor: BackgroundFloor
    distance: DistanceCompensation
    reduction: NoiseReduction
    treble: TrebleReduction
    feedback_path: FeedbackPathEstimate


class OutputChannel:
    samples: Annotated[Floats, MAX_HOP]
    overlap: Annotated[Floats, MAX_HOP]
    compressor: Compressor
    limiter: Limiter
    ceiling: f32  # of the current hop
    smoothed_power: f32
    periodicity: PeriodicityDetector


class State:
    """The signal state. All zeros is the initial state."""

    has_started: int
    revision: int  # of the controls, when they were last applied
    estimator: int
    frame_start: int  # index into each input's history
    buffered_count: int  # frames received of the next hop
    has_exceeded_full_scale: int
    television_fraction: f32  # 1 for content "television"
    adapts_spectrum: int  # this hop is speech whose spectrum the compressors should track
    rule_parameters: RuleParameters
    meters: Meters
    speech_level: SpeechLevel
    agc: Agc
    output_level: OutputLevel
    own_voice_input: ExternalProbability
    ducker: OwnVoiceDucker
    binaural: BinauralState
    volume: VolumeState
    feedback_guard: FeedbackGuard
    probe: Probe
    scratch: Scratch
    activations: network.Activations
    detector: detector.DetectorState
    outputs: Annotated[list[OutputChannel], MAX_CHANNELS]
    inputs: Annotated[list[InputChannel], MAX_CHANNELS]


class Engine:
    input_channels: int
    output_channels: int
    controls: Controls
    tables: Tables
    state: State
