import json
import re
import time
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import nearvoice as nv
from nearvoice.hearing.audiogram_files.vocabulary import TAGS
from tests.hearing.test_stored_formats import to_json_value
from tests.helpers import STORED_DIRECTORY

CASES = json.loads(Path(__file__).with_name("audiograms.json").read_bytes())
APPLE_XML = next(case["text"] for case in CASES if case["file"] == "apple.xml")
HUGE_JSON_TREES = {
    "long list": lambda: [{"ear": "left", "frequency": 500, "threshold": 20}] * 135_000,
    "repeated keys": lambda: {f"note {i}": "x" for i in range(3000)} | {"left": [[500, 20]] * 9000},
}


def load_text(name, text, listener=None):
    Path(name).write_bytes(text.encode())
    return nv.Audiogram.load(name, listener)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_file_is_read_correctly_or_rejected_with_its_cause(case):
    arguments = case["file"], case["text"], case.get("listener")
    if "refusal" in case:
        with pytest.raises(nv.InputError, match=re.escape(case["refusal"])):
            load_text(*arguments)
    else:
        expected = {"left": case["left"], "right": case["right"], "bone": case.get("bone", {})}
        assert to_json_value(load_text(*arguments)) == expected


@pytest.mark.parametrize("version", [1, 3])
def test_profile_file_gives_its_audiogram(version):
    profile = nv.Profile.load(STORED_DIRECTORY / f"profile-{version}.json")
    audiogram = nv.Audiogram.load(profile.save("exported.json"))
    assert to_json_value(audiogram) == to_json_value(profile.audiogram)


@pytest.mark.parametrize("tree", HUGE_JSON_TREES.values(), ids=HUGE_JSON_TREES)
def test_huge_json_is_rejected_quickly(tree):
    Path("a.json").write_text(json.dumps(tree()))
    start_s = time.process_time()
    with pytest.raises(nv.InputError, match="over the limit"):
        nv.Audiogram.load("a.json")
    assert time.process_time() - start_s < 1


@pytest.mark.parametrize("arguments", [("profile", "set"), ("enhance", "--sample")])
def test_commands_print_what_they_read_and_ignored(run_cli, arguments):
    Path("a.csv").write_text("Hz,right,right UCL,notes\n500,20,100,tired\n")
    stderr = run_cli(*arguments, "--audiogram", "a.csv").stderr
    for part in ("right ear, dB HL at Hz: 20 at 500", "not amplified", "'right UCL'", "'notes'"):
        assert part in stderr


def test_large_export_is_streamed_from_its_zip_file():
    step_records = '<Record type="HKQuantityTypeIdentifierStepCount" value="9"/>\n' * 500_000
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("health/export_cda.xml", "<ClinicalDocument/>")
        archive.writestr(
            "health/Export.xml", APPLE_XML.replace("<Audiogram", step_records + "<Audiogram")
        )
    tracemalloc.start()
    audiogram = nv.Audiogram.load("export.zip")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert audiogram == nv.Audiogram({500: 25, 2000: 45})
    assert peak < len(step_records) / 4


@pytest.mark.parametrize("offset", [-1, 4, 90, 270])
def test_audiogram_is_found_across_a_chunk_boundary(offset):
    padding = " " * (2**20 - APPLE_XML.index("<Audiogram") - offset)
    text = APPLE_XML.replace("<Audiogram", padding + "<Audiogram")
    assert load_text("export.xml", text) == nv.Audiogram({500: 25, 2000: 45})


VALID_TABLES = [
    [["frequency", "left", "right"], ["500", "20", "30"], ["2000", "40", "50"]],
    [["ear", "500", "2000"], ["left", "20", "40"], ["right", "30", "50"]],
    [
        ["ear", "test", "frequency", "threshold"],
        ["left", "air", "500", "20"],
        ["left", "air", "2000", "40"],
        ["right", "air", "500", "30"],
        ["right", "air", "2000", "50"],
    ],
]
EXPECTED = nv.Audiogram({500: 20, 2000: 40}, {500: 30, 2000: 50})
# A masked level, a response of none or a word on kilohertz correctly changes the thresholds.
_SIGNIFICANT_TAGS = {"masked", "no response", "kilo"}
_NEUTRAL_WORDS = [word for word, tags in TAGS.items() if _SIGNIFICANT_TAGS.isdisjoint(tags)]
words = st.sampled_from([*_NEUTRAL_WORDS, *["left", "right", "bone", "ear", "zork", "耳"] * 20])
phrases = st.lists(words, min_size=1, max_size=3).map(" ".join)
values = phrases | st.sampled_from(["", "5", "100", "2026-01-05"])
many_examples = settings(
    max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def assert_unchanged_or_rejected(name, text):
    """An addition that names another test may also have thresholds set aside, by name."""
    Path(name).write_bytes(text.encode())
    try:
        audiogram, notes = nv.Audiogram.load_with_notes(name)
    except nv.InputError:
        return
    assert audiogram == EXPECTED or any("not thresholds by air" in note for note in notes)
    assert audiogram.left.items() <= EXPECTED.left.items()
    assert audiogram.right.items() <= EXPECTED.right.items()


@pytest.mark.parametrize("word", ["pta", "date"])
def test_word_given_as_a_frequency_does_not_drop_an_ear(word):
    tree = {"left": {"500": 20, "frequency": word}, "right": {"500": 30}}
    Path("a.json").write_text(json.dumps(tree))
    with pytest.raises(nv.InputError, match=f"'{word}' is not the frequency of 20"):
        nv.Audiogram.load("a.json")


@pytest.mark.slow
@many_examples
@given(st.sampled_from(VALID_TABLES), st.data())
def test_extended_table_is_unchanged_or_rejected(table, data):
    rows = [list(row) for row in table]
    if data.draw(st.booleans()):
        index, title = data.draw(st.integers(0, len(rows[0]))), data.draw(phrases)
        for row in rows:
            row.insert(index, title if row is rows[0] else data.draw(values))
    else:
        index = data.draw(st.sampled_from([0, len(rows)]))
        rows.insert(index, data.draw(st.lists(phrases, min_size=1, max_size=2)))
    assert_unchanged_or_rejected("a.csv", "\n".join(map(",".join, rows)))


@pytest.mark.slow
@many_examples
@given(phrases, values | st.dictionaries(phrases | st.just("500"), values, max_size=2), st.data())
def test_extended_json_is_unchanged_or_rejected(key, value, data):
    tree = {"left": {"500": 20, "2000": 40}, "right": {"500": 30, "2000": 50}}
    data.draw(st.sampled_from([tree, tree["left"]])).setdefault(key, value)
    assert_unchanged_or_rejected("a.json", json.dumps(tree))
