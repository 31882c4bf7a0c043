import copy
import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

import nearvoice as nv
from nearvoice.hearing.names import find_name
from nearvoice.hearing.profile_store import list_profile_paths
from nearvoice.io import storage
from nearvoice.settings import SITUATIONS
from tests.helpers import STORED_DIRECTORY

CAFE_VARIANTS = ["café", " CAFÉ ", unicodedata.normalize("NFD", "Café"), "Ca\u200bfé", "Ｃafé"]


def test_concurrent_edits_are_all_kept():
    def add_situation(number):
        with nv.Profile.editing() as profile:
            profile.situations[str(number)] = nv.Settings()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_situation, range(12)))
    assert len(nv.Profile.load().situations) == 13


def test_ready_made_situations_apply_unless_one_is_stored(call_javascript):
    custom = nv.Settings(beta=3)
    profile = nv.Profile(situations={"Restaurant": custom})
    assert profile.settings_for("lecture") == SITUATIONS["lecture"]
    assert profile.settings_for("restaurant") == custom
    situations = profile.list_situations()
    assert list(situations) == ["everyday", "Restaurant", "lecture", "television", "music"]
    assert call_javascript(
        "hearing/profile.js", "listSituations", [[msgspec.to_builtins(profile)]]
    ) == [[[name, msgspec.to_builtins(settings)] for name, settings in situations.items()]]
    profile.delete_situation("restaurant")
    assert profile.settings_for("restaurant") == SITUATIONS["restaurant"]
    with pytest.raises(nv.InputError, match="cannot be renamed or deleted"):
        profile.delete_situation("restaurant")


def test_names_match_across_case_spacing_and_unicode_form(call_javascript):
    cases = [(["Bar", "Café"], text, "Café") for text in CAFE_VARIANTS]
    cases += [
        (["Café", "café"], "café", "café"),
        (["Café"], "Cafe", None),
        (["Straße"], "STRASSE", "Straße"),
    ]
    expected = [name for *_, name in cases]
    assert [find_name(names, text) for names, text, _ in cases] == expected
    assert call_javascript("hearing/names.js", "findName", [case[:2] for case in cases]) == expected


@pytest.mark.parametrize("name", CAFE_VARIANTS)
def test_variant_of_a_name_opens_the_same_profile(name):
    nv.Profile(name="Café").save()
    with nv.Profile.editing(name) as profile:
        profile.tone_db = 3
    assert len(list_profile_paths()) == 1
    assert nv.Profile.load("Café").tone_db == 3


def test_names_cannot_escape_the_directory_or_collide():
    names = ["../../x", "/etc/passwd", "a", "A", "CON", "..", "x.json", "会" * 100, "a\0b"]
    directories = {nv.Profile(name=name).save().parent for name in names}
    assert directories == {storage.get_data_directory() / "profiles"}
    assert [nv.Profile.load(name).name for name in names] == names


def test_failed_write_keeps_the_old_profile(monkeypatch):
    path = nv.Profile().save()
    monkeypatch.setattr("os.fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        nv.Profile(situations={"pub": nv.Settings()}).save()
    assert list(path.parent.iterdir()) == [path]
    assert nv.Profile.load() == nv.Profile()


def test_profile_survives_copying_and_pickling():
    profile = nv.Profile.load(STORED_DIRECTORY / "profile-3.json")
    for duplicate in (copy.deepcopy(profile), pickle.loads(pickle.dumps(profile))):
        assert msgspec.json.encode(duplicate) == msgspec.json.encode(profile)
