import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.metrics import roc_auc_score

import nearvoice as nv
from nearvoice.processing.segmentation import Segmenter
from nearvoice.samples import resample
from testbed.speech_labels import label_speech_frames
from tests.helpers import SAMPLE_RATE


def test_speech_is_detected_in_a_recording_and_in_a_stream(noisy_speech, speech):
    labels = label_speech_frames(speech)
    stream = nv.Enhancer(SAMPLE_RATE)
    live = [
        (stream.process(block), stream.speech_probability)[1]
        for block in noisy_speech.reshape(-1, 160)
    ]
    assert roc_auc_score(labels, nv.detect_speech(noisy_speech, SAMPLE_RATE).probability) > 0.95
    assert roc_auc_score(labels, live) > 0.92


@pytest.mark.slow
@pytest.mark.parametrize("sample_rate", [11_025, 22_050, 44_100])
def test_times_do_not_drift_where_hops_do_not_divide_the_rate(speech, sample_rate):
    offset_s = 88  # whole hops at these rates; counting hops of 5 ms would be 0.2 s off
    early, late = (
        nv.detect_speech(
            np.pad(resample(speech, SAMPLE_RATE, sample_rate), (s * sample_rate, 0)), sample_rate
        )
        for s in (22, 22 + offset_s)
    )
    assert len(late.probability) == 100 * (22 + offset_s) + len(speech) // 160
    np.testing.assert_allclose(np.subtract(late.segments, early.segments), offset_s, atol=0.011)


@pytest.mark.parametrize("length", [0, 50, 160, 5 * SAMPLE_RATE])
def test_silence_and_noise_hold_no_speech(white_noise, length):
    for samples in (np.zeros(length), white_noise[:length]):
        detection = nv.detect_speech(samples, SAMPLE_RATE)
        assert (len(detection.probability), detection.segments) == (length // 160, [])


def test_short_pauses_are_joined_and_short_runs_dropped():
    probability = np.repeat([1, 0, 1, 0, 1, 0, 1], [10, 19, 10, 20, 7, 30, 8]).astype(np.float32)
    assert nv.Detection(probability).segments == [(0, 0.39), (0.96, 1.04)]


def test_minimum_durations_and_padding_determine_the_segments():
    probability = np.repeat([1, 0, 1, 0, 1, 0], [10, 19, 10, 40, 7, 30]).astype(np.float32)

    def get_segments(**options):
        return nv.Detection(probability, **options).segments

    assert get_segments(min_pause_s=0.1, min_speech_s=0.05) == [
        (0, 0.1),
        (0.29, 0.39),
        (0.79, 0.86),
    ]
    assert get_segments(min_pause_s=0.5) == [(0, 0.86)]
    assert get_segments(min_pause_s=0, min_speech_s=0, padding_s=0.1) == [(0, 0.49), (0.69, 0.96)]
    assert get_segments(min_speech_s=0.4) == []


@pytest.mark.parametrize("block", [7, 1600, 9999])
def test_extracted_speech_does_not_depend_on_block_size(block):
    detection = nv.Detection(np.repeat([1, 0, 1, 0], [10, 30, 20, 5]).astype(np.float32))
    ramp = np.arange(65 * 160, dtype=np.int16)
    expected = np.r_[0:1600, 6400:9600]
    blocks = detection.speech_in(np.split(ramp, range(block, len(ramp), block)), SAMPLE_RATE)
    np.testing.assert_array_equal(np.concatenate(list(blocks)), expected)
    np.testing.assert_array_equal(detection.only_speech(ramp, SAMPLE_RATE), expected)


@given(
    st.lists(st.integers(1, 30), min_size=1, max_size=20),
    st.tuples(st.integers(0, 20), st.integers(0, 20), st.integers(0, 10)),
    st.integers(1, 40),
)
def test_incremental_segments_match_their_definition(run_lengths, frame_counts, block_length):
    min_speech, min_pause, padding = frame_counts
    is_speech = np.repeat(np.arange(len(run_lengths)) % 2 == 0, run_lengths)
    segmenter = Segmenter(0.5, *(count / 100 for count in frame_counts))
    blocks = np.split(is_speech.astype(np.float32), range(0, len(is_speech), block_length))
    events = [event for block in blocks for event in segmenter.update(block)] + segmenter.flush()

    def find_runs(mask):
        return [span for (span,) in ndimage.find_objects(ndimage.label(mask)[0])]

    for pause in find_runs(~is_speech):
        is_speech[pause] = pause.stop - pause.start < min_pause and pause.stop < len(is_speech)
    expected = np.zeros_like(is_speech)
    for run in find_runs(is_speech):
        if run.stop - run.start >= min_speech:
            expected[max(run.start - padding, 0) : run.stop + padding] = True
    assert events == [
        event
        for run in find_runs(expected)
        for event in (("start", run.start / 100), ("end", run.stop / 100))
    ]


@pytest.mark.parametrize(("sample_rate", "block_length"), [(SAMPLE_RATE, 160), (22_050, 1001)])
@pytest.mark.parametrize("options", [{}, {"min_pause_s": 0.05, "padding_s": 0.03}], ids=str)
def test_streaming_events_are_prompt_and_match_the_segments(
    noisy_speech, sample_rate, block_length, options
):
    samples = resample(noisy_speech, SAMPLE_RATE, sample_rate)
    detector = nv.SpeechDetector(sample_rate, **options)
    events = []
    for start in range(0, len(samples), block_length):
        for event in detector.process(samples[start : start + block_length]):
            assert start / sample_rate - event.time < 0.6
            events.append(event)
    events += detector.flush()
    segments = nv.detect_speech(samples, sample_rate, **options).segments
    assert segments
    assert [event.time for event in events] == np.ravel(segments).tolist()
    assert [event.type for event in events] == ["start", "end"] * len(segments)


def test_flush_ends_speech_in_progress_and_restarts_the_clock(talkers):
    detector = nv.SpeechDetector(SAMPLE_RATE, 2)
    stereo = (np.outer(talkers[0][: SAMPLE_RATE // 2], [1, -1]) * 32767).astype(np.int16)
    first, second = (detector.process(stereo) + detector.flush() for _ in range(2))
    assert first == second
    assert first[-1] == nv.SpeechEvent("end", 0.5)


def test_speech_detector_rejects_invalid_arguments():
    with pytest.raises(nv.InputError, match="threshold must be a number from 0 to 1, not 50"):
        nv.SpeechDetector(SAMPLE_RATE, threshold=50)
    with pytest.raises(nv.InputError, match=r"shape \(frames, 1\)"):
        nv.SpeechDetector(SAMPLE_RATE).process(np.zeros((9, 2)))
