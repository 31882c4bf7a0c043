"""The enhancer as a stream."""

import copy
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..engine import controls, exports
from ..engine.dsp.stft_config import StftConfig
from ..engine.limits import VOLUME_RANGE_DB
from ..errors import InputError
from ..hearing.audiogram import Audiogram
from ..samples import (
    check_block,
    check_channel_count,
    check_rate,
    from_float32,
    to_float32,
)
from ..settings import RANGES, Settings
from ..validation import check_range
from . import engine_factory
from .delay_compensation import compensate_delay, make_silence
from .downmix import Downmix
from .options import Destination, Options
from .weights import load_network_weights

_FLOAT32 = np.dtype(np.float32)
_MAX_FAST_PATH_FRAMES = 4096
_SILENCE_DBFS = -200.0


class Enhancer:
    """Removes noise from a stream, block by block.

    One thread calls `process`, `flush` and `reset`, and copies or pickles the stream. Any thread
    may use the properties. A copy is an independent stream that continues from the same state.

    Parameters
    ----------
    sample_rate : int
        From 8,000 to 96,000 Hz.
    channels : int
        The input's channel count, from 1 to 8.
    settings : Settings, optional
    audiogram : Audiogram, optional
        Amplifies for the left and the right ear. The output then has two channels.
    live : bool
        The same as `destination="headphones"`, unless `destination` is given.
    match_loudness : bool
        Keeps speech equally loud under all settings, for comparisons.
    auto_level : bool
        Automatic gain control, which brings every talker to −30 dBFS before the volume.
    tone_db : float
        Spectral tilt, from −10 (duller) to 10 (brighter).
    balance_db : float
        From −20 (left) to 20 (right). Any value but 0 gives two output channels.
    preferred_sound : str, optional
        A standard prescription, such as "N2", for a listener with no `audiogram`. The output then
        has two channels.
    destination : {"headphones", "call"}, optional
        "headphones" adds a fade-in, a limiter for sudden sounds, a ceiling of −9 dBFS and the
        feedback guard. "call" is for sound that is sent to another party, and has none of these.
        Both update `levels_dbfs`.
    model : str or Path, optional
        A weights file to use instead of the bundled network.
    volume_db : float, optional
        From −60 to 20. The default is −16 for headphones with `auto_level`, `audiogram` or
        `preferred_sound`, and 0 otherwise.
    limit_to_full_scale : bool
        Without a destination, float output may exceed ±1 once the input has. True prevents that.

    Attributes
    ----------
    sample_rate, channels, output_channels : int
    latency_samples : int
        The delay of the output, at most 10 ms.

    Raises
    ------
    InputError
        If an argument is invalid.
    """

    _fast_path_shape: tuple[int, ...] | None

    def __init__(
        self,
        sample_rate: int,
        channels: int = 1,
        settings: Settings | None = None,
        audiogram: Audiogram | None = None,
        live: bool = False,
        match_loudness: bool = False,
        auto_level: bool = False,
        tone_db: float = 0.0,
        balance_db: float = 0.0,
        preferred_sound: str | None = None,
        *,
        destination: Destination | None = None,
        model: str | Path | None = None,
        volume_db: float | None = None,
        limit_to_full_scale: bool = False,
    ) -> None:
        self._options = Options(
            settings=Settings() if settings is None else settings,
            audiogram=audiogram,
            live=live,
            match_loudness=match_loudness,
            auto_level=auto_level,
            tone_db=tone_db,
            balance_db=balance_db,
            preferred_sound=preferred_sound,
            destination=destination,
            model=model,
            limit_to_full_scale=limit_to_full_scale,
        )
        self.sample_rate = check_rate(sample_rate)
        self.channels = check_channel_count(channels)
        self.output_channels = self._options.get_output_channel_count(self.channels)
        self.latency_samples = StftConfig.from_sample_rate(self.sample_rate).latency
        self.settings = self._options.settings
        self._is_mono = self.channels == self.output_channels == 1
        needs_downmix = self.channels > self.output_channels
        self._downmix = Downmix(self.sample_rate, self.channels) if needs_downmix else None
        self._model_path = None if model is None else Path(model).absolute()
        # Zero frames in the shape and dtype of the last block, for `flush`.
        self._empty_block: NDArray[Any] = np.empty(
            (0,) if self.channels == 1 else (0, self.channels), _FLOAT32
        )
        self._create_engine()
        self.volume_db = self._options.initial_volume_db if volume_db is None else volume_db

    @classmethod
    def of(cls, sample_rate: int, channels: int, options: Options) -> Self:
        """Create a stream whose remaining parameters are the fields of `options`."""
        return cls(sample_rate, channels, **vars(options))

    @property
    def settings(self) -> Settings:
        """The noise reduction settings. A change takes effect over at most 0.1 s."""
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        if not isinstance(settings, Settings):
            raise InputError(f"settings must be a nearvoice.Settings, not {settings!r}")
        self._settings = settings

    @property
    def volume_db(self) -> float:
        """The output gain, from −60 to 20 dB. Changes are slew-limited."""
        return float(self._controls.volume_db)

    @volume_db.setter
    def volume_db(self, volume_db: float) -> None:
        self._controls.volume_db = np.float32(check_range("volume_db", volume_db, VOLUME_RANGE_DB))

    @property
    def tone_db(self) -> float:
        """The spectral tilt. Higher is brighter, at the same speech level."""
        return self._options.tone_db

    @tone_db.setter
    def tone_db(self, tone_db: float) -> None:
        self._replace_options(tone_db=tone_db)

    @property
    def balance_db(self) -> float:
        """Positive values attenuate the left ear, and negative values the right."""
        return self._options.balance_db

    @balance_db.setter
    def balance_db(self, balance_db: float) -> None:
        self._replace_options(balance_db=balance_db)

    @property
    def preferred_sound(self) -> str | None:
        """The standard prescription that applies if there is no audiogram."""
        return self._options.preferred_sound

    @preferred_sound.setter
    def preferred_sound(self, name: str | None) -> None:
        self._replace_options(preferred_sound=name)

    @property
    def muted(self) -> bool:
        """Whether the output is muted. Muting takes 15 ms, and unmuting 0.4 s."""
        return bool(self._controls.muted)

    @muted.setter
    def muted(self, muted: bool) -> None:
        self._controls.muted = bool(muted)

    @property
    def own_voice_probability(self) -> float:
        """The probability, from 0 to 1, that the wearer is speaking, as an external detector gives.

        From 0.6 until it falls below 0.5, the output is attenuated by 18 dB. A value expires to 0
        after 0.3 s of input, so set it for every block.
        """
        age = self._state.own_voice_input
        has_expired = age.revision == self._controls.own_voice_revision and not age.hops_left
        return 0.0 if has_expired else float(self._controls.own_voice_probability)

    @own_voice_probability.setter
    def own_voice_probability(self, probability: float) -> None:
        probability = check_range("own_voice_probability", probability, (0, 1))
        self._controls.own_voice_probability = np.float32(probability)
        self._controls.own_voice_revision = (int(self._controls.own_voice_revision) + 1) % 2**31

    @property
    def howled(self) -> bool:
        """Whether the feedback guard detected feedback. The output is then muted until `reset`."""
        return bool(self._state.feedback_guard.feedback_detected)

    @property
    def speech_probability(self) -> float:
        """The probability of speech at the end of the last block."""
        return float(self._meters.speech_probability)

    @property
    def levels_dbfs(self) -> tuple[float, float]:
        """The input and output levels of a stream that has a destination."""
        return (
            float(self._meters.input_db or _SILENCE_DBFS),
            float(self._meters.output_db or _SILENCE_DBFS),
        )

    def reset(self) -> None:
        """Discard all signal state. The settings and the volume are kept."""
        engine_factory.get_field_bytes(self._memory, "state")[:] = 0
        self._controls.own_voice_probability = np.float32(0)
        if self._downmix:
            self._downmix.reset()

    def process(self, block: ArrayLike) -> NDArray[Any]:
        """Enhance the next block of the stream.

        Parameters
        ----------
        block : array_like of shape (frames,) or (frames, channels)
            Any number of frames: floats with a full scale of ±1, int16 or int32. NaN and infinity
            are treated as silence.

        Returns
        -------
        ndarray
            As many frames, of `output_channels` channels and the same dtype, delayed by
            `latency_samples`.

        Raises
        ------
        InputError
            If the dtype or the channel count is wrong.
        """
        if self._settings is not self._applied_settings:
            self._apply_settings(self._settings)
        if self._options is not self._applied_options:
            self._apply_options(self._options)
        # For a short mono float32 block, the general checks would cost as much as the engine.
        if (
            type(block) is np.ndarray
            and block.dtype is _FLOAT32
            and (block.shape == self._fast_path_shape or self._prepare_fast_path(block))
        ):
            self._fast_path_buffer[...] = block
            self._run_fast_path()
            return self._fast_path_buffer.copy()
        audio = check_block(block, self.channels)
        self._fast_path_shape = None
        self._empty_block = audio[:0].copy()
        source = self._downmix.process(audio) if self._downmix else to_float32(audio)
        shape = audio.shape if self._is_mono else (len(audio), self.output_channels)
        output = np.empty(shape, _FLOAT32)
        exports.process_frames(self._memory, self._weights, source, output, len(output))
        return from_float32(output, audio.dtype)

    def flush(self) -> NDArray[Any]:
        """Return the output that the delay still holds back, by processing silence.

        Returns
        -------
        ndarray
            `latency_samples` frames, in the layout and dtype of the last block's output.
        """
        return self.process(make_silence(self._empty_block, self.latency_samples))

    def aligned(self, blocks: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any]]:
        """Enhance a whole recording, with the delay compensated.

        Parameters
        ----------
        blocks : iterable of ndarray
            The recording, as `process` takes it.

        Yields
        ------
        ndarray
            Blocks that are aligned with the input, and have as many frames in total.
        """
        return compensate_delay(
            lambda padded: (self.process(block) for block in padded), self.latency_samples, blocks
        )

    def __getstate__(self) -> dict[str, Any]:
        """Replace the views of native memory by a snapshot. `copy.copy` uses this too."""
        state = {name: value for name, value in vars(self).items() if name not in _NATIVE_FIELDS}
        return state | {
            "_downmix": copy.deepcopy(self._downmix),
            "controls": engine_factory.get_field_bytes(self._memory, "controls").copy(),
            "snapshot": engine_factory.save_state(self._memory),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        control_bytes = state.pop("controls")
        snapshot = state.pop("snapshot")
        vars(self).update(state)
        self._create_engine()
        engine_factory.restore_state(self._memory, snapshot)
        engine_factory.get_field_bytes(self._memory, "controls")[:] = control_bytes

    def _create_engine(self) -> None:
        self._weights = load_network_weights(self._model_path)
        self._memory, engine = engine_factory.create_engine(
            self.sample_rate, 1 if self._downmix else self.channels, self.output_channels
        )
        self._controls = engine.controls
        self._state = engine.state
        self._meters = engine.state.meters
        self._applied_settings: Settings | None = None
        self._applied_options: Options | None = None
        self._fast_path_shape = None
        # Load the binary now, so that a failure is not raised in the caller's audio callback.
        empty = np.empty(0, _FLOAT32)
        exports.process_frames(self._memory, self._weights, empty, empty, 0)

    def _prepare_fast_path(self, block: NDArray[Any]) -> bool:
        """Bind the native call for blocks shaped like `block`, or return False."""
        if not self._is_mono or block.ndim != 1 or len(block) > _MAX_FAST_PATH_FRAMES:
            return False
        buffer = np.empty(len(block), _FLOAT32)
        # The engine reads each frame before it writes it, so it can work in place.
        self._run_fast_path = exports.process_frames.bind_arguments(
            self._memory, self._weights, buffer, buffer, len(buffer)
        )
        self._fast_path_buffer = buffer
        self._fast_path_shape = buffer.shape
        self._empty_block = buffer[:0]
        return True

    def _replace_options(self, **changes: Any) -> None:
        options = copy.replace(self._options, **changes)
        if options.requires_stereo_output and self.output_channels != 2:
            raise InputError(f"{', '.join(changes)} needs a stream whose output has two channels")
        self._options = options

    def _apply_options(self, options: Options) -> None:
        self._controls.destination = controls.DESTINATIONS.index(options.effective_destination)
        for name in ("match_loudness", "auto_level", "limit_to_full_scale"):
            setattr(self._controls, name, bool(getattr(options, name)))
        for name in ("tone_db", "balance_db"):
            setattr(self._controls, name, getattr(options, name))
        self._controls.keep_level = not options.audiogram
        # Once enabled it stays so, because a return to 0 dB is slew-limited.
        self._controls.amplify |= options.requires_stereo_output or bool(options.tone_db)
        self._controls.audiogram[:] = 0
        if audiogram := options.effective_audiogram:
            for ear, thresholds in enumerate((audiogram.left, audiogram.right)):
                points = np.reshape(list(thresholds.items()), (-1, 2))
                self._controls.audiogram[ear, : len(points)] = points
        self._controls.revision += 1
        self._applied_options = options

    def _apply_settings(self, settings: Settings) -> None:
        for name in RANGES:
            setattr(self._controls, name, getattr(settings, name))
        for name, choices in controls.CHOICES.items():
            setattr(self._controls, name, choices.index(getattr(settings, name)))
        self._applied_settings = settings


_NATIVE_FIELDS = frozenset(
    ("_weights", "_memory", "_controls", "_state", "_meters", "_run_fast_path", "_fast_path_buffer")
)
