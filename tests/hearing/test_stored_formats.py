"""Every stored version loads completely, and identically in Python and in the app."""

import json
from pathlib import Path

import msgspec
import pytest

import nearvoice as nv
from nearvoice.fitting.checkpoints import FittingCheckpoint
from tests.hearing.profile_cases import INVALID_PROFILES, VALID_PROFILES
from tests.helpers import STORED_DIRECTORY

STORED_CHECKPOINTS = sorted(STORED_DIRECTORY.glob("fitting-*.json"))


def contains(document, subset):
    """Return whether the JSON value `document` has all that `subset` has."""
    if isinstance(subset, dict):
        return all(contains(document[key], value) for key, value in subset.items())
    if isinstance(subset, list):
        return all(contains(*pair) for pair in zip(document, subset, strict=True))
    return document == subset


def load_profile(content):
    Path("profile.json").write_bytes(content)
    return nv.Profile.load("profile.json")


def to_json_value(document):
    return json.loads(msgspec.json.encode(document))


# The left ear's loss made 0.3.0 attenuate the right ear, so the migration lowers the volume.
@pytest.mark.parametrize(("version", "volume_db"), [(1, -34), (2, -26), (3, -20)])
def test_profile_of_every_version_loads_completely(version, volume_db):
    path = STORED_DIRECTORY / f"profile-{version}.json"
    saved = json.loads(nv.Profile.load(path).save("copy.json").read_bytes())
    assert contains(saved, json.loads(path.read_bytes()) | {"version": 3, "volume_db": volume_db})
    assert nv.Profile.load("copy.json") == nv.Profile.load(path)


def test_version_1_profile_uses_its_first_situation_as_everyday():
    profile = nv.Profile.load(STORED_DIRECTORY / "profile-1.json")
    assert profile.settings_for() == profile.settings_for("café") != nv.Settings()


@pytest.mark.parametrize("path", STORED_CHECKPOINTS, ids=lambda path: path.name)
def test_checkpoint_of_every_version_loads_completely(path):
    loaded = to_json_value(FittingCheckpoint.read(path))
    assert contains(loaded, json.loads(path.read_bytes()) | {"version": 3})


@pytest.mark.parametrize("content", INVALID_PROFILES.values(), ids=INVALID_PROFILES)
def test_invalid_profile_is_rejected(content):
    with pytest.raises(nv.InputError, match=r"profile\.json"):
        load_profile(content)


def test_app_migrates_documents_as_python_does(call_javascript):
    arguments = [["Profile", content.decode("utf-8-sig")] for content in VALID_PROFILES.values()]
    arguments += [["FittingCheckpoint", path.read_text("utf-8")] for path in STORED_CHECKPOINTS]
    expected = [*map(load_profile, VALID_PROFILES.values())]
    expected += map(FittingCheckpoint.read, STORED_CHECKPOINTS)
    assert call_javascript("formats.js", "parseDocument", arguments) == to_json_value(expected)


def test_app_rejects_invalid_profiles(call_javascript):
    texts = {name: content for name, content in INVALID_PROFILES.items() if name != "not UTF-8"}
    arguments = [["Profile", content.decode()] for content in texts.values()]
    results = call_javascript("formats.js", "parseDocument", arguments)
    assert [
        name for name, result in zip(texts, results, strict=True) if "error" not in result
    ] == []
