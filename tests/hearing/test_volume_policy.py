"""No change of amplification makes speech louder, and none lowers the volume needlessly."""

import copy
import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import nearvoice as nv
from nearvoice.engine.limits import INITIAL_VOLUME_DB
from nearvoice.hearing import volume_policy
from nearvoice.hearing.standard_audiograms import get_thresholds
from testbed.levels import measure_level_db, scale_to_level
from tests.hearing.test_stored_formats import to_json_value
from tests.helpers import NO_REDUCTION, SAMPLE_RATE

NORMAL = {500: 10, 4000: 10}
SLOPING = {500: 20, 1000: 30, 2000: 45, 4000: 60}
AUDIOGRAMS = {
    "none": None,
    "N1": nv.Audiogram(*[get_thresholds("N1")] * 2),
    "N3": nv.Audiogram(*[get_thresholds("N3")] * 2),
    "right deaf": nv.Audiogram(NORMAL, {1000: 110}),
    "left sloping": nv.Audiogram(SLOPING, NORMAL),
    "left only": nv.Audiogram({1000: 70}),
}


def change_profile(**changes):
    with nv.Profile.editing() as profile:
        for field, value in changes.items():
            setattr(profile, field, value)
    return nv.Profile.load().volume_db


def measure_ear_levels_db(speech, audiogram, auto_level=True):
    """Return the live level in each ear at a volume of 0 dB, for a talker at −45 dBFS."""
    enhancer = nv.Enhancer(
        SAMPLE_RATE, 1, NO_REDUCTION, audiogram, live=True, auto_level=auto_level, volume_db=0
    )
    output = enhancer.process(scale_to_level(speech, -45)).reshape(len(speech), -1)
    return np.array([measure_level_db(output[2 * SAMPLE_RATE :, ear]) for ear in (0, -1)])


@pytest.mark.slow
def test_cut_matches_the_increase_that_the_engine_produces(speech):
    levels_db = {
        (name, auto_level): measure_ear_levels_db(speech, audiogram, auto_level)
        for name, audiogram in AUDIOGRAMS.items()
        for auto_level in (True, False)
    }
    for before, after in itertools.permutations(levels_db, 2):
        profiles = [
            nv.Profile(audiogram=AUDIOGRAMS[name], auto_level=auto_level)
            for name, auto_level in (before, after)
        ]
        cut_db = -20 - volume_policy.limit_volume_db(-20, *profiles)
        increase_db = max(*(levels_db[after] - levels_db[before]), 0)
        assert cut_db >= increase_db - 3, (before, after)
        if before[1] and after[1]:
            assert cut_db <= increase_db + 8, (before, after)


def test_small_corrections_leave_the_volume_nearly_unchanged():
    nv.Profile(audiogram=nv.Audiogram(SLOPING, SLOPING), volume_db=-6).save()
    for level_db in (65, 55, 65, 60, 70, 60) * 3:
        volume_db = change_profile(audiogram=nv.Audiogram(SLOPING | {4000: level_db}, SLOPING))
    assert -8 <= volume_db <= -6


def test_cuts_do_not_accumulate_until_the_volume_is_chosen_again():
    quiet, loud = AUDIOGRAMS["right deaf"], AUDIOGRAMS["N3"]
    nv.Profile(audiogram=quiet, volume_db=-6).save()
    assert [change_profile(audiogram=audiogram) for audiogram in (loud, quiet) * 2] == [-19] * 4
    assert volume_policy.get_start_volume(nv.Profile.load()) == (-19, "lowered")
    assert change_profile(volume_db=-10) == -10
    assert volume_policy.get_start_volume(nv.Profile.load()) == (-10, None)
    assert change_profile(audiogram=loud) == -23


def test_reverting_a_quieter_typing_error_costs_no_volume():
    nv.Profile(audiogram=AUDIOGRAMS["N3"], volume_db=-6).save()
    change_profile(audiogram=nv.Audiogram(get_thresholds("N3"), {1000: 4}))
    assert change_profile(audiogram=AUDIOGRAMS["N3"]) == -6


@pytest.mark.parametrize(
    ("stored_db", "expected_db"), [(None, -24), (12, -16), (-10, -18), (-55, -60)]
)
@pytest.mark.parametrize("change", ["set --no-audiogram", "import plain.json --overwrite"])
def test_commands_lower_the_volume_when_the_better_ear_returns(
    run_cli, change, stored_db, expected_db
):
    nv.Profile(volume_db=20).save("plain.json")
    nv.Profile(audiogram=AUDIOGRAMS["right deaf"], volume_db=stored_db).save()
    assert f"to {expected_db} dB" in run_cli("profile", *change.split()).stderr
    assert nv.Profile.load().volume_db == expected_db


def test_save_applies_the_policy_without_editing():
    nv.Profile(audiogram=AUDIOGRAMS["right deaf"], volume_db=-10).save()
    copy.replace(nv.Profile.load(), audiogram=None).save()
    assert nv.Profile.load().volume_db == -18


def test_only_amplification_affects_the_volume():
    nv.Profile(volume_db=12).save()
    assert change_profile(situations={"pub": nv.Settings(beta=3)}, preferred_sound="S1") == 12
    assert change_profile(auto_level=False) == INITIAL_VOLUME_DB
    assert change_profile(volume_db=-20) == -20
    assert change_profile(auto_level=True) == -36


def test_set_names_a_limited_ear(run_cli):
    Path("a.csv").write_text("Hz,left,right\n1000,10,70\n")
    assert "the right ear is limited" in run_cli("profile", "set", "--audiogram", "a.csv").stderr
    assert nv.Profile.load().volume_db is None
    assert volume_policy.find_limited_ear(nv.Profile(audiogram=AUDIOGRAMS["N3"])) is None


# The levels of `measure_ear_levels_db` from release 0.3.0, relative to no audiogram.
RELEASE_3_LEVELS_DB = {
    "N1": (2.6, 2.6),
    "N3": (4.5, 4.5),
    "right deaf": (-29.9, 5.0),
    "left sloping": (4.0, -9.9),
    "left only": (4.7, -29.0),
}


@pytest.mark.parametrize(("name", "old_levels_db"), RELEASE_3_LEVELS_DB.items())
@pytest.mark.slow
def test_upgrade_makes_neither_ear_louder(speech, name, old_levels_db):
    document = {"format": "nearvoice profile", "version": 2, "volume_db": -5}
    document["audiogram"] = to_json_value(AUDIOGRAMS[name])
    Path("old.json").write_text(json.dumps(document))
    cut_db = -5 - nv.Profile.load("old.json").volume_db
    levels_db = measure_ear_levels_db(speech, AUDIOGRAMS[name]) - measure_ear_levels_db(
        speech, None
    )
    increase_db = max(levels_db - old_levels_db)
    assert increase_db - 2 <= cut_db <= increase_db + 8
    assert (cut_db == 0) == (name in ("N1", "N3"))


@pytest.mark.slow
def test_app_applies_the_same_policy(call_javascript):
    profiles = [
        nv.Profile(audiogram=audiogram, auto_level=auto_level, volume_db=volume_db)
        for audiogram in AUDIOGRAMS.values()
        for auto_level, volume_db in (
            (True, None),
            (True, 6),
            (True, -50),
            (False, None),
            (False, -9),
        )
    ]
    edits = [
        (before, copy.replace(before, audiogram=other.audiogram, auto_level=other.auto_level))
        for before, other in itertools.product(profiles, profiles[::3])
    ]

    def apply_edit(before, after):
        volume_db, reference = volume_policy.update_stored_volume(before, after)
        return copy.replace(after, volume_db=volume_db, volume_reference=reference)

    def call(function, arguments):
        return call_javascript("hearing/volume-policy.js", function, to_json_value(arguments))

    edited = list(itertools.starmap(apply_edit, edits))
    edits += [(before, copy.replace(before, audiogram=AUDIOGRAMS["N3"])) for before in edited]
    assert call("applyVolumePolicy", edits) == to_json_value([apply_edit(*edit) for edit in edits])

    switches = list(zip(edited, itertools.cycle(profiles[::-1])))
    arguments = [
        (profile, {"profile": previous, "volumeDb": volume_policy.get_volume_db(previous)})
        for profile, previous in switches
    ]
    assert [tuple(start.values()) for start in call("getStartVolume", arguments)] == [
        volume_policy.get_start_volume(profile, None, [previous]) for profile, previous in switches
    ]
    limited_ears = call("getLimitedEar", [[profile] for profile in profiles])
    assert [ear and tuple(ear.values()) for ear in limited_ears] == [
        volume_policy.find_limited_ear(profile) for profile in profiles
    ]
