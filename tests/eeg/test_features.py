"""Filters, features, ICA and kernel PCA, against reference implementations."""

import librosa
import mne
import numpy as np
import pytest
from sklearn.decomposition import KernelPCA

import nearvoice as nv
from nearvoice import eeg
from nearvoice.eeg.preprocessing import framing
from nearvoice.eeg.preprocessing.audio_features import AudioFeatureExtractor
from nearvoice.eeg.preprocessing.eeg_features import compute_window_features
from nearvoice.eeg.preprocessing.filtering import apply_filter
from nearvoice.eeg.preprocessing.ica import fit_ica_projection
from nearvoice.eeg.preprocessing.kernel_pca import KernelPca
from testbed.eeg_reference import compute_reference_features


@pytest.mark.parametrize(("sample_rate", "stop_frame"), [(128, 2000), (250, 31), (1000, 200)])
def test_window_features_match_scipy(raw, sample_rate, stop_frame):
    microvolts = 1e6 * raw.get_data() + 7
    length = framing.get_window_length(sample_rate)
    window_ends = framing.get_window_ends(30, stop_frame, sample_rate, causal=True)
    windows = microvolts[:, window_ends[:, None] - length + np.arange(length)]
    np.testing.assert_allclose(
        compute_window_features(microvolts, window_ends, sample_rate),
        compute_reference_features(windows, sample_rate),
        rtol=1e-3,
        atol=1e-4,
    )


@pytest.mark.parametrize(
    ("frequency_hz", "mains_hz", "expected_gain"),
    [(10, 60, 1), (50, 60, 1), (60, 60, 0), (50, 50, 0), (200, 60, 0), (0, 60, 0)],
)
def test_filter_passes_its_band_and_rejects_mains(frequency_hz, mains_hz, expected_gain):
    tone = np.cos(2 * np.pi * frequency_hz * np.arange(120_000) / 1000)
    [filtered] = apply_filter(tone[None], 1000, mains_hz, causal=True)
    assert abs(filtered[-1000:]).max() == pytest.approx(expected_gain, abs=0.05)


def test_features_are_causal_by_default(raw):
    first_half = raw.copy().crop(0, 5)
    assert eeg.features(raw).shape == (1000, 15)
    np.testing.assert_array_equal(eeg.features(raw)[:500], eeg.features(first_half))
    zero_phase = eeg.features(raw, causal=False)
    assert not np.allclose(zero_phase[:500], eeg.features(first_half, causal=False))


def test_bad_channels_are_reported_and_nan_does_not_spread(raw):
    volts = raw.get_data()
    volts[0, 500:550] = np.nan
    volts[1] = 3e-3
    volts[2] = volts[2].clip(-1e-5, 1e-5)
    with pytest.warns(UserWarning, match="channel") as caught:
        features = eeg.features(mne.io.RawArray(volts, raw.info, verbose="error"))
    assert [str(warning.message).split()[1:4] for warning in caught] == [
        ["TP9", "lacks", "0.195"],
        ["AF7", "is", "flat"],
        ["Cz", "is", "saturated"],
    ]
    assert np.isfinite(features).all()
    np.testing.assert_allclose(features[600:, 0], eeg.features(raw)[600:, 0], rtol=0.1)


def test_low_sample_rate_is_reported(raw):
    with pytest.warns(UserWarning, match="too low for 70 Hz"):
        eeg.features(raw.copy().resample(100, verbose="error"))
    with pytest.raises(nv.InputError, match="20 Hz is too low"):
        eeg.features(raw.resample(20, verbose="error"))


@pytest.mark.slow
def test_mfccs_match_librosa(speech):
    mel_power = librosa.feature.melspectrogram(
        y=np.pad(speech, (240, 0)), sr=16_000, n_fft=400, hop_length=160, n_mels=40, center=False
    )
    expected = librosa.feature.mfcc(S=librosa.power_to_db(mel_power, top_db=None), n_mfcc=13).T
    np.testing.assert_allclose(AudioFeatureExtractor().process(speech)[:, :13], expected, atol=0.01)


def test_audio_features_are_causal_and_independent_of_block_size(noisy_speech):
    samples = noisy_speech[:32_000]
    extractor = AudioFeatureExtractor()
    blocks = [extractor.process(block) for block in np.split(samples, [0, 159, 160, 500, 16_160])]
    assert [len(block) for block in blocks] == [0, 0, 1, 2, 98, 99]
    expected = AudioFeatureExtractor().process(samples)
    np.testing.assert_allclose(np.concatenate(blocks), expected, atol=1e-3)


@pytest.mark.model
def test_kernel_pca_equals_scikit_learn_and_landmarks_approximate_it():
    frames = np.random.default_rng(0).standard_normal((1500, 40)) * np.geomspace(3, 0.1, 40) ** 2
    frames = (frames / 4).astype(np.float32)
    reference = KernelPCA(30, kernel="poly", degree=3, random_state=0)
    expected = reference.fit_transform(frames.astype(float))
    exact = KernelPca.fit(frames, 0, 1500).transform(frames)
    np.testing.assert_allclose(abs(exact), abs(expected), atol=0.01)
    approximate = np.column_stack([KernelPca.fit(frames, 0, 600).transform(frames), np.ones(1500)])
    assert np.linalg.lstsq(approximate, expected)[1].sum() < 0.1 * np.sum(expected**2)


@pytest.mark.model
def test_ica_identifies_the_simulated_artefacts(dataset):
    recordings = [recording.microvolts for recording in dataset.recordings]
    _, removed = fit_ica_projection(recordings, 250, dataset.channels, 0)
    assert {component.artefact_type for component in removed} == {"eye", "heart", "muscle"}
    assert len(removed) <= 6
