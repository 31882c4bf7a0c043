"""Label files, and the selection of speech by name."""

import datetime
from pathlib import Path

import mne
import numpy as np
import pytest

import nearvoice as nv
from nearvoice.eeg.annotations import Annotation, build_mask
from nearvoice.eeg.arrays import find_runs
from nearvoice.eeg.datasets.speech_labels import select_speech
from nearvoice.eeg.io.labels import read_labels

WORD_LABELS = "0\t2\tRest 1\n2\t4\thello\n4\t6\tRest 2\n6\t8\tgoodbye\n"
EVENTS_HEADER = "onset\tduration\ttrial_type\n"
MNE_HEADER = "# MNE-Annotations\n# onset, duration, description\n"


def read_speech_intervals(raw, text, patterns=()):
    Path("labels.txt").write_text(text)
    speech = select_speech(read_labels(Path("labels.txt"), raw), patterns)
    return [(start_s, end_s) for start_s, end_s, _ in speech]


@pytest.mark.parametrize(
    ("text", "patterns", "expected"),
    [
        ("1,5\t2,5\tSpeech\n\\\t100\t900\n\n3\t4\tcough\n", [], [(1.5, 2.5)]),
        (EVENTS_HEADER + "0\tn/a\tstart\n1.5\t1\tSpeech\n3\t1\tcough\n", [], [(1.5, 2.5)]),
        ("onset\tduration\tvalue\n1\t2\tspeech\n4\t3\trest\n8\t2\tspeech\n", [], [(1, 3), (8, 10)]),
        ("onset\tduration\ttrial_type\tphase\n1\t2\tcue\tspeech\n4\t3\tcue\trest\n", [], [(1, 3)]),
        (MNE_HEADER + "0,2,rest\n2,2,speech\nnan,0,response\n", [], [(2, 4)]),
        (WORD_LABELS, ["HELLO", "good*"], [(2, 4), (6, 8)]),
        ("1\t2\n3\t5\n6\t9\tBAD_blink\n", ["*"], [(1, 2), (3, 5)]),
        ('"1.5"\t"2.5"\t"speech"\n"3"\t"4"\t"rest"\n', [], [(1.5, 2.5)]),
        ('1\t2\t"say ""yes"", please"\n3\t4\tno\n', ['say "yes", please'], [(1, 2)]),
        ('1\t2\t"open quote\n3\t4\tspeech\n', [], [(3, 4)]),
        ("1\t2\tonset and duration\n3\t4\tspeech\n", [], [(3, 4)]),
        (EVENTS_HEADER + "1,000\t2.5\tspeech\n", [], [(1000, 1002.5)]),
        (EVENTS_HEADER + "1,000\t2,5\tspeech\n", [], [(1, 3.5)]),
    ],
)
def test_only_speech_labels_are_selected(raw, text, patterns, expected):
    assert read_speech_intervals(raw, text, patterns) == expected


@pytest.mark.parametrize("missing", ["n/a", "NaN", "nan", "NA", ""])
def test_events_without_onset_or_duration_are_skipped(raw, missing):
    rows = f"1\t2\tspeech\n4\t{missing}\tcue\n{missing}\t0\tresponse\n6\t2\tspeech\n"
    assert read_speech_intervals(raw, EVENTS_HEADER + rows) == [(1, 3), (6, 8)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WORD_LABELS, "'Rest 1', 'hello', 'Rest 2', 'goodbye'. Give them with --speech"),
        ("1\t2\n3\t5\n", "no name. Give them with --speech"),
        ("1\t2\tspeech\n3\t5\timagined speech\n", "'speech', 'imagined speech'. Give them"),
        ("onset\tduration\tvalue\n1\t2\t11\n4\t3\t12\n", "'11', '12' in column value. Give them"),
        ("1,000\t2,000\tspeech\n", "'1,000' is ambiguous"),
        (EVENTS_HEADER + "1,000\t2\tspeech\n", "'1,000' is ambiguous"),
        (EVENTS_HEADER + "soon\t2\tspeech\n", "'soon' is not a number"),
        ("onset\toffset\tlabel\n1\t2\tspeech\n", "no column for duration"),
        ("1\t2\tspeech\nthe end\n", "line 2: expected an Audacity label"),
        ("start,end,label\n1,2,speech\n", "not a recognised label file"),
        ('File type = "ooTextFile"\nObject class = "TextGrid"\n', "not a recognised label file"),
        ("1 2 speech\n", "not a recognised label file"),
        ("1\t2\t1\t0.5\n", "not a recognised label file"),
    ],
)
def test_ambiguous_or_unrecognised_labels_are_refused(raw, text, message):
    with pytest.raises(nv.InputError, match=message):
        read_speech_intervals(raw, text)


@pytest.mark.parametrize("file_name", ["a.txt", "a.csv", "a-annot.fif"])
@pytest.mark.parametrize("has_date", [False, True])
def test_mne_annotation_files_keep_their_times(raw, file_name, has_date):
    if has_date:
        raw.set_meas_date(datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)).crop(1)
    raw.set_annotations(mne.Annotations([1.5, 4], [2, 1], ["speech", "rest"]))
    raw.annotations.save(file_name, verbose="error")
    [label] = select_speech(read_labels(Path(file_name), raw))
    assert label == (pytest.approx(1.5), pytest.approx(3.5), "speech")


@pytest.mark.parametrize("first_frame", [0, 2387, 700_000])
def test_edges_on_frame_centres_survive_float32_storage(first_frame):
    frames = first_frame + np.arange(0, 1000, 10)
    starts_s = (frames + 0.5) / 100
    expected = np.column_stack([frames, frames + 5])
    for dtype in (np.float64, np.float32):
        stored_s = (np.column_stack([starts_s, starts_s + 0.05]) + 0.4).astype(dtype)
        labels = [Annotation(start - 0.4, end - 0.4) for start, end in stored_s.tolist()]
        np.testing.assert_array_equal(find_runs(build_mask(labels, frames[-1] + 10)), expected)
