"""The app's port of the audiogram reader gives the same results as Python's."""

import base64
import json
import random

import pytest

import nearvoice as nv
from nearvoice.hearing.audiogram_files.vocabulary import TAGS
from tests.hearing.test_audiogram_files import CASES, HUGE_JSON_TREES, VALID_TABLES, load_text
from tests.hearing.test_stored_formats import to_json_value
from tests.helpers import STORED_DIRECTORY


@pytest.fixture
def read_in_app(call_javascript):
    def read(files):
        arguments = [
            [{"$file": name, "base64": base64.b64encode(content).decode()}]
            for name, content in files
        ]
        return call_javascript("audiogram/reader.js", "readAudiogram", arguments)

    return read


def read_in_python(name, text):
    try:
        return to_json_value(load_text(name, text))
    except nv.InputError:
        return None


def generate_mutated_tables(count):
    """Yield valid tables, each with a word, a row or a column inserted."""
    rng = random.Random(0)
    words = [*TAGS, *["left", "bone", "masked", "yes", "NR", "5", "1000", "", "zork"] * 20]
    for _ in range(count):
        rows = [list(row) for row in rng.choice(VALID_TABLES)]
        column = rng.randrange(len(rows[0]))
        match rng.choice(["word", "row", "column"]):
            case "word":
                rng.choice(rows)[column] += f" {rng.choice(words)}"
            case "row":
                rows.insert(rng.randrange(len(rows) + 1), rng.choices(words, k=rng.randint(1, 3)))
            case _:
                title, *values = rng.choices(words, k=3)
                for row in rows:
                    row.insert(column, title if row is rows[0] else rng.choice(values))
        yield "a.csv", "\n".join(map(",".join, rows))


@pytest.mark.slow
def test_app_and_python_accept_the_same_files_with_the_same_thresholds(read_in_app):
    files = [(case["file"], case["text"]) for case in CASES if "nhanes" not in case["file"]]
    files.append(("profile.json", (STORED_DIRECTORY / "profile-3.json").read_text("utf-8")))
    files += generate_mutated_tables(600)
    results = read_in_app((name, text.encode()) for name, text in files)
    mismatches = [
        (text, result)
        for (name, text), result in zip(files, results, strict=True)
        if result.get("audiogram") != read_in_python(name, text)
    ]
    assert mismatches == []
    assert sum("audiogram" in result for result in results) > 150
    assert [result for result in results if "could not be read" in result.get("error", "")] == []


@pytest.mark.slow
def test_app_rejects_binary_and_huge_files_in_plain_words(read_in_app):
    files = [("a.xlsx", b"PK\x03\x04\x14\x00Hz,left\n500,20"), ("a.csv", b"Hz,H\xf6he\n500,20\n")]
    files += [("a.json", json.dumps(tree()).encode()) for tree in HUGE_JSON_TREES.values()]
    errors = [result["error"] for result in read_in_app(files)]
    for error, cause in zip(
        errors, ["CSV UTF-8", "CSV UTF-8", "1 MB", "over the limit"], strict=True
    ):
        assert cause in error
        assert error.isprintable()
