"""Pulsed warning signals that resemble noise: low-pitched buzzers and reversing alarms."""

import numpy as np
from scipy import signal

ALARM_TO_NOISE_DB = 12
RAMP_S = 0.003
BUZZER_PASSBAND_HZ = (300, 4000)
# Fundamental in Hz, waveform, pulse period in s.
BUZZERS = (
    (100, "sawtooth", 1.0),
    (120, "square", 2.0),
    (180, "sawtooth", 0.6),
    (240, "square", 1.0),
)
# Passband in Hz, Butterworth order, pulse period in s. A network tends to keep an alarm whole or
# remove it whole, so one example would miss faults.
REVERSING_ALARMS = (
    ((800, 5000), 2, 0.9),
    ((1000, 4000), 8, 1.0),
    ((1000, 3000), 6, 0.8),
    ((600, 3500), 4, 1.2),
)


def generate_pulsed_alarms(sample_rate, duration_s=6):
    """Generate four buzzers of 100 to 240 Hz and four broadband reversing alarms, seeded.

    Parameters
    ----------
    sample_rate : int
        In Hz, 16,000 or more.
    duration_s : float

    Returns
    -------
    dict of str to ndarray, shape (samples,)
        Signals by name, with a duty cycle of 50% and unit power during each pulse.
    """
    time_s = np.arange(round(duration_s * sample_rate)) / sample_rate

    def shape_pulses(carrier, passband_hz, order, period_s):
        sections = signal.butter(order, passband_hz, "bandpass", fs=sample_rate, output="sos")
        filtered = signal.sosfilt(sections, carrier)
        phase_s = time_s % period_s
        gate = (np.minimum(phase_s, period_s / 2 - phase_s) / RAMP_S).clip(0, 1)
        return gate * filtered / filtered.std()

    alarms = {}
    for fundamental_hz, waveform, period_s in BUZZERS:
        harmonics = range(1, 7000 // fundamental_hz, 2 if waveform == "square" else 1)
        carrier = sum(np.sin(2 * np.pi * k * fundamental_hz * time_s) / k for k in harmonics)
        name = f"buzzer, {fundamental_hz} Hz"
        alarms[name] = shape_pulses(carrier, BUZZER_PASSBAND_HZ, 2, period_s)
    noise = np.random.default_rng(0).standard_normal(len(time_s))
    for passband_hz, order, period_s in REVERSING_ALARMS:
        name = "reversing alarm, {} to {} Hz".format(*passband_hz)
        alarms[name] = shape_pulses(noise, passband_hz, order, period_s)
    return alarms
