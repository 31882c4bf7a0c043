"""Random training scenes, mixed as one batch on the device.

A scene has eight sources: the main talker, a turn-taking partner (the wearer or a second friend),
two interfering talkers, babble, two noises, and an alarm or a cry. Convolution is circular.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nearvoice.engine.controls import ALL, DISTANT, FOCUSES, NEAR

from .audio_pool import SCENE_LENGTH, AudioPool
from .channel import draw_channel, draw_equaliser, draw_telephone_filter
from .corpus import Corpus
from .device import DEVICE, to_tensor
from .frames import (
    FRAME_COUNT,
    FRAME_TIMES_S,
    compute_frame_power,
    draw_turns,
    label_speech,
    upsample_frames,
)
from .rooms import FAR_M, NEAR_M, RIR_LENGTH, WEARER_M, draw_rirs
from .sampling import (
    db_to_gain,
    draw_bernoulli,
    draw_log_uniform,
    draw_normal,
    draw_uniform,
    normalise_rms,
)
from .synthetic import SAMPLE_RATE

EARLY_LENGTH = SAMPLE_RATE // 20
RESIDUAL_NOISE_GAIN = 0.01
# No gain exceeds 1, so a louder target makes an uncertain network keep an alert whole.
ALERT_TARGET_GAIN = 1.3
TALKER_COUNT = 4
BABBLE_TALKER_COUNT = 12

# Probability per focus of: room, wearer, second friend, interferers, far main talker, alert,
# and a room with no noise but a faint steady one.
_EVENT_PROBABILITIES = to_tensor(
    [
        [0.36, 0.22, 0.20, 0.20, 0.35, 0.22, 0.05],
        [0.92, 0.22, 0.12, 0.72, 0.12, 0.25, 0.3],
        [0.88, 0.12, 0.15, 0.08, 0.75, 0.25, 0.3],
    ]
)
_EQ_STD_DB = to_tensor([3, 3, 3, 3, 4, 6, 6, 3])[:, None]
_IMPULSE = to_tensor(np.arange(RIR_LENGTH) == 0)


class SceneBatch(NamedTuple):
    """Signals are (scenes, samples), with the main talker at about unit power."""

    mixture: Tensor
    target: Tensor
    loss_gain: Tensor  # per sample; attenuates the wearer's loud voice in the loss
    is_speech: Tensor  # per frame
    is_clean_speech: Tensor  # per frame
    nyquist_hz: Tensor


class SceneGenerator:
    """Mixes scenes from `corpus`, with the targets of `focus`."""

    def __init__(self, corpus: Corpus, focus: str) -> None:
        self.focus = FOCUSES.index(focus)
        self.speech, self.noise, self.steady_noise, self.cry, self.alarm = (
            AudioPool(corpus, name) for name in ("speech", "noise", "steady_noise", "cry", "alarm")
        )
        self.reverb_tails = to_tensor(corpus["reverb_tails"])

    def draw_batch(self, scene_count: int) -> SceneBatch:
        column = (scene_count, 1)
        focus = torch.full(column, self.focus, device=DEVICE)
        probabilities = _EVENT_PROBABILITIES[focus].unbind(-1)
        room_p, wearer_p, second_friend_p, interferer_p, far_p, alert_p, quiet_p = probabilities
        has_room, has_alert = draw_bernoulli(column, room_p), draw_bernoulli(column, alert_p)
        has_speech = draw_bernoulli(column, torch.where(has_alert, 0.65, 0.96))
        partner_draw = draw_uniform(column)
        has_partner = has_speech & (partner_draw < wearer_p + second_friend_p)
        has_wearer = has_speech & (partner_draw < wearer_p)
        is_main_far = has_room & draw_bernoulli(column, far_p)
        has_interferer = has_speech & has_room & ~is_main_far & draw_bernoulli(column, interferer_p)
        is_cry = has_alert & draw_bernoulli(column, 0.4)

        interferer_db = draw_uniform(column, -11, 2)
        partner_db = torch.where(
            has_wearer, draw_uniform(column, 5, 28), draw_uniform(column, -8, 10)
        )
        talker_db = torch.cat(
            [0 * partner_db, partner_db, interferer_db + draw_uniform((scene_count, 2), -4, 1)], 1
        )
        snr_db = torch.where(
            draw_bernoulli(column, 0.74), draw_uniform(column, -7, 14), draw_uniform(column, 10, 35)
        )
        below_interferer_db = torch.minimum(-snr_db, interferer_db + draw_uniform(column, -20, 3))
        noise_db = torch.where(has_interferer, below_interferer_db, -snr_db)

        activity = _draw_activity(has_speech, has_partner, has_interferer)
        is_high_voice = draw_bernoulli((scene_count, TALKER_COUNT), 0.07)
        voices = self._draw_voices(is_high_voice) * upsample_frames(activity)
        alert = self.draw_alert(is_cry) * has_alert
        dry = torch.cat([voices, self.draw_noises(has_room), alert[:, None]], 1)

        rirs = self._draw_scene_rirs(focus, has_room, is_main_far, has_wearer)
        received, early = _filter_sources(dry, rirs, is_high_voice)
        nyquist_hz, channel_filter = draw_channel(column)
        talker_gain = db_to_gain(talker_db)[..., None] * channel_filter[:, None]
        talkers, early = received[:, :TALKER_COUNT] * talker_gain, early * talker_gain
        noise = (received[:, 4:7] * draw_noise_gains(has_room)[..., None]).sum(1)
        noise = normalise_rms(torch.fft.irfft(noise * channel_filter))
        noise = noise * db_to_gain(noise_db) * upsample_frames(_draw_noise_envelope(column))
        # A faint tone with nothing to mask it resembles an alarm, so it needs scenes of its own.
        is_quiet_room = has_speech & ~has_alert & draw_bernoulli(column, quiet_p)
        noise = torch.where(is_quiet_room, noise * draw_log_uniform(column, 1e-5, 1e-2), noise)
        alert = torch.fft.irfft(received[:, 7] * channel_filter) * draw_log_uniform(column, 0.3, 3)

        always = torch.ones_like(has_room)
        is_rejected = torch.cat([is_main_far, ~always, always, always], 1) & (focus == NEAR)
        is_speech = (label_speech(voices) & ~is_rejected[..., None]).any(1)
        kept = torch.where((focus == ALL)[..., None], talkers, early)
        target = torch.fft.irfft((kept * ~is_rejected[..., None]).sum(1))
        rejected = torch.fft.irfft((talkers * is_rejected[..., None]).sum(1))
        target = target + alert + rejected * upsample_frames(_compute_far_return_gain(is_speech))
        is_speech = is_speech | (is_cry & label_speech(alert))

        steady_noise = self.steady_noise.draw_excerpts(torch.ones(scene_count, device=DEVICE))
        steady_noise = torch.fft.irfft(torch.fft.rfft(steady_noise) * channel_filter)
        steady_db = torch.where(
            is_quiet_room | (has_speech & draw_bernoulli(column, 0.45)),
            draw_uniform(column, torch.where(is_quiet_room, -34, -45), -14),
            draw_uniform(column, -75, -45),
        )
        mixture = (
            torch.fft.irfft(talkers.sum(1)) + alert + noise + steady_noise * db_to_gain(steady_db)
        )
        residual = mixture - target
        return SceneBatch(
            mixture,
            target + RESIDUAL_NOISE_GAIN * residual + (ALERT_TARGET_GAIN - 1) * alert,
            _compute_loss_gain(torch.fft.irfft(talkers[:, 1]) * has_wearer),
            is_speech.float(),
            (is_speech & (residual.square().mean(1, keepdim=True) < 3e-5)).float(),
            nyquist_hz,
        )

    def _draw_voices(self, is_high_voice: Tensor) -> Tensor:
        shape = is_high_voice.shape
        speed = torch.where(
            is_high_voice, draw_uniform(shape, 1.2, 1.65), draw_normal(shape, 0.09).exp()
        )
        return self.speech.draw_excerpts(speed)

    def draw_noises(self, has_room: Tensor) -> Tensor:
        """Babble and two other noises."""
        scene_count = len(has_room)
        shape = (scene_count, BABBLE_TALKER_COUNT)
        talker_count = draw_log_uniform((scene_count, 1), 3, 16) + has_room
        is_present = torch.arange(1, BABBLE_TALKER_COUNT + 1, device=DEVICE) <= talker_count
        gains = draw_uniform(shape, 0.5, 1) * is_present
        babble = gains[:, None] @ self.speech.draw_excerpts(draw_normal(shape, 0.07).exp())
        direction = torch.where(draw_bernoulli((scene_count, 2), 0.2), -1, 1)
        noises = self.noise.draw_excerpts(draw_normal((scene_count, 2), 0.18).exp() * direction)
        return torch.cat([normalise_rms(babble), noises], 1)

    def draw_alert(self, is_cry: Tensor) -> Tensor:
        speed = draw_normal((len(is_cry),), 0.1).exp()
        alert = torch.where(is_cry, self.cry.draw_excerpts(speed), self.alarm.draw_excerpts(speed))
        return alert * upsample_frames(draw_uniform(is_cry.shape, -1, 4) < FRAME_TIMES_S)

    def _draw_scene_rirs(
        self, focus: Tensor, has_room: Tensor, is_main_far: Tensor, has_wearer: Tensor
    ) -> Tensor:
        column, scene_count = focus.shape, len(focus)
        is_hall = draw_bernoulli(column, torch.where(focus == DISTANT, 0.6, 0.05))
        rt60_s = torch.where(
            is_hall, draw_log_uniform(column, 0.6, 1.9), draw_log_uniform(column, 0.18, 1)
        )
        far_m = draw_uniform(column, *FAR_M) * torch.where(is_hall, draw_uniform(column, 1, 1.8), 1)
        distance_m = torch.cat(
            [
                torch.where(is_main_far, far_m, draw_uniform(column, *NEAR_M)),
                torch.where(
                    has_wearer, draw_uniform(column, *WEARER_M), draw_uniform(column, *NEAR_M)
                ),
                draw_uniform((scene_count, 6), *FAR_M),
            ],
            1,
        )
        is_reverberant = torch.cat(
            [
                has_room.expand(-1, TALKER_COUNT),
                has_room | draw_bernoulli(column, 0.65),
                draw_bernoulli((scene_count, 3), 0.3),
            ],
            1,
        )
        rirs = draw_rirs(distance_m, rt60_s, self.reverb_tails)
        return torch.where(is_reverberant[..., None], rirs, _IMPULSE)


def _draw_activity(has_speech: Tensor, has_partner: Tensor, has_interferer: Tensor) -> Tensor:
    """(scenes, talkers, frames): when each talker is unmuted."""
    column, scene_count = has_speech.shape, len(has_speech)
    main = draw_log_uniform(column, 0.2, 3.5) * draw_bernoulli(column, 0.65) <= FRAME_TIMES_S
    is_pause = (FRAME_TIMES_S - draw_uniform(column, 0, 8)).abs() < draw_uniform(column, 0.15, 1.2)
    main = main & has_speech & ~(is_pause & draw_bernoulli(column, 0.25))
    partner = draw_turns(scene_count) & has_partner
    first, second = (
        (draw_turns(scene_count) | draw_bernoulli(column, 0.75)) & has_interferer for _ in range(2)
    )
    main = main & (~partner | draw_bernoulli(column, 0.1))
    return torch.stack([main, partner, first, second & draw_bernoulli(column, 0.45)], 1)


def _filter_sources(dry: Tensor, rirs: Tensor, is_high_voice: Tensor) -> tuple[Tensor, Tensor]:
    """Return the equalised, reverberant spectra at the dry power, and the talkers' early part."""
    shape = dry.shape[:2]
    high_voice_tilt_db = torch.where(is_high_voice, draw_uniform(is_high_voice.shape, -1, 4), 0)
    tilt_db = functional.pad(high_voice_tilt_db, (0, shape[1] - TALKER_COUNT))[..., None]
    equaliser = draw_equaliser(shape, _EQ_STD_DB, tilt_db)
    equaliser[:, 0] *= draw_telephone_filter((len(dry), 1), 0.02)
    spectra = torch.fft.rfft(dry)
    equalised = spectra * equaliser
    received = equalised * torch.fft.rfft(rirs, SCENE_LENGTH)
    early_rirs = rirs[:, :TALKER_COUNT, :EARLY_LENGTH]
    early = equalised[:, :TALKER_COUNT] * torch.fft.rfft(early_rirs, SCENE_LENGTH)
    gain = spectra.norm(dim=-1, keepdim=True) / (received.norm(dim=-1, keepdim=True) + 1e-6)
    return received * gain, early * gain[:, :TALKER_COUNT]


def draw_noise_gains(has_room: Tensor) -> Tensor:
    """Of the babble and the two noises. One of the first two dominates."""
    is_babble = draw_bernoulli(has_room.shape, torch.where(has_room, 0.38, 0.26))
    babble, first, second = (
        draw_log_uniform(has_room.shape, 0.1, 1) * draw_bernoulli(has_room.shape, probability)
        for probability in (0.14, 0.45, 0.3)
    )
    return torch.cat(
        [torch.where(is_babble, 1, babble), torch.where(is_babble, first, 1), second], 1
    )


def _draw_noise_envelope(column: tuple[int, int]) -> Tensor:
    """Per frame: slow modulation, near-silence throughout, or noise that starts in a quiet room."""
    knots = draw_normal((column[0], 1, 10), 0.4)
    modulation = functional.interpolate(knots, FRAME_COUNT, mode="linear")[:, 0]
    envelope = (modulation * draw_bernoulli(column, 0.2)).exp()
    envelope_draw = draw_uniform(column)
    is_before_onset = draw_uniform(column, 1, 7) > FRAME_TIMES_S
    is_silent = (envelope_draw < 0.12) | ((envelope_draw < 0.18) & is_before_onset)
    is_quieter = (envelope_draw > 0.96) & is_before_onset
    envelope = torch.where(is_quieter, envelope * draw_log_uniform(column, 0.03, 0.5), envelope)
    return torch.where(is_silent, envelope * draw_log_uniform(column, 1e-4, 3e-2), envelope)


def _compute_far_return_gain(is_near_speech: Tensor) -> Tensor:
    """A far talker fades back in to −2.5 dB, from 1.0 to 1.7 s after the last near speech."""
    last_speech_s = torch.where(is_near_speech, FRAME_TIMES_S, -10).cummax(1).values
    return 0.75 * ((FRAME_TIMES_S - last_speech_s - 1) / 0.7).clamp(0, 1)


def _compute_loss_gain(wearer: Tensor) -> Tensor:
    peak_power = functional.max_pool1d(compute_frame_power(wearer), 21, 1, 10)
    return upsample_frames((1 + functional.avg_pool1d(peak_power, 11, 1, 5) / 3).rsqrt())
