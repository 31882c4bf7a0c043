"""The volume of `listen` and `fit`."""

from types import SimpleNamespace

import pytest

import nearvoice as nv
from nearvoice.cli import volume
from nearvoice.cli.volume import VolumeController
from nearvoice.engine.limits import INITIAL_VOLUME_DB
from nearvoice.processing.options import Options

ONE_DEAF_EAR = nv.Audiogram({1000: 10}, {1000: 110})
WITH_AGC = Options(auto_level=True)
WITH_AUDIOGRAM = Options(audiogram=nv.Audiogram({1000: 60}), auto_level=True)
MUSIC = Options(nv.Settings.from_situation("music"), auto_level=True)


@pytest.mark.parametrize(
    ("stored_db", "options", "expected_db", "notice"),
    [
        (None, WITH_AGC, INITIAL_VOLUME_DB, "Quiet voices are made louder"),
        (None, Options(), 0, ""),
        (-6, WITH_AGC, -6, ""),
        (12, WITH_AGC, 0, "You left it high"),
        (-6, WITH_AUDIOGRAM, INITIAL_VOLUME_DB, "The amplification has changed"),
        (-30, WITH_AUDIOGRAM, -35, "The amplification has changed"),
        (-30, Options(auto_level=True, destination="call"), 0, ""),
    ],
)
def test_start_is_no_louder_than_the_stored_level(capsys, stored_db, options, expected_db, notice):
    controller = VolumeController(nv.Profile(volume_db=stored_db), options)
    controller.print_notice()
    assert controller.volume_db == expected_db
    assert capsys.readouterr().err.partition(",")[0] == notice


def test_limited_ear_is_named(capsys):
    VolumeController(nv.Profile(), Options(audiogram=ONE_DEAF_EAR)).print_notice()
    assert "the right ear is limited" in capsys.readouterr().err


@pytest.mark.parametrize("is_stored", [True, False])
def test_profile_with_no_volume_starts_no_louder_than_the_stored_ones(is_stored):
    nv.Profile(name="Ada", audiogram=ONE_DEAF_EAR, volume_db=-30).save()
    profile = nv.Profile(volume_db=None if is_stored else 0)
    assert VolumeController(profile, WITH_AGC, is_stored=is_stored).volume_db == -38


def test_requested_volume_ramps_up_until_a_key_is_pressed(monkeypatch):
    controller = VolumeController(nv.Profile(volume_db=-30), WITH_AGC, 20)
    enhancer = SimpleNamespace()
    volumes_db = []
    for now_s in (1, 1.5, 2, 60, 60.5):
        monkeypatch.setattr(volume, "time", SimpleNamespace(monotonic=lambda now_s=now_s: now_s))
        controller.handle_key("-" if now_s == 60.5 else "")
        controller.update(enhancer)
        volumes_db.append(enhancer.volume_db)
    assert volumes_db == [-30, -28.5, -27, -25.5, -28]


@pytest.mark.parametrize(
    ("options", "keys", "expected_db"),
    [
        (WITH_AGC, "+", -18),
        (WITH_AUDIOGRAM, "++++", -20),
        (WITH_AUDIOGRAM, "-", -27),
        (MUSIC, "+", -20),
        (MUSIC, "-", -22),
        (Options(destination="call"), "-" * 20, -20),
    ],
)
def test_higher_volume_is_saved_only_for_the_same_amplification(options, keys, expected_db):
    nv.Profile(volume_db=-20).save()
    controller = VolumeController(nv.Profile.load(), options)
    for key in keys:
        controller.handle_key(key)
    controller.save()
    assert nv.Profile.load().volume_db == expected_db


def test_listening_makes_the_new_amplification_the_reference():
    nv.Profile(volume_db=-20).save()
    with nv.Profile.editing() as profile:
        profile.audiogram = ONE_DEAF_EAR
    assert profile.volume_db == -25
    VolumeController(profile, Options(audiogram=ONE_DEAF_EAR, auto_level=True)).save()
    with nv.Profile.editing() as profile:
        profile.audiogram = None
    assert profile.volume_db == -33
