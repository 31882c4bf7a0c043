"""Profiles that Python and the app must both accept, or both reject."""

import json

from tests.helpers import STORED_DIRECTORY


def _encode_profile(**fields):
    return json.dumps({"format": "nearvoice profile", "version": 3} | fields).encode()


def _encode_settings(**fields):
    return _encode_profile(situations={"pub": fields})


def _encode_left_ear(thresholds):
    return _encode_profile(audiogram={"left": thresholds})


def _encode_fitting(**fields):
    record = {"situation": "pub", "date": "2027-01-01", "answers": [], "result": {}} | fields
    return _encode_profile(
        fittings=[{name: value for name, value in record.items() if value is not None}]
    )


VALID_PROFILES = {
    **{path.name: path.read_bytes() for path in STORED_DIRECTORY.glob("profile-*.json")},
    "bare": _encode_profile(),
    "byte order mark": b"\xef\xbb\xbf" + _encode_profile(),
    "version as 2.0": _encode_profile(version=2.0),
    "version 1 with everyday last": _encode_profile(
        version=1, situations={"pub": {"beta": 2}, "everyday": {"beta": 3}}
    ),
    "version 1 without everyday": _encode_profile(version=1, situations={"pub": {"beta": 2}}),
    "no everyday": _encode_settings(beta=5, focus="near"),
    "names of Object.prototype": _encode_profile(situations={"__proto__": {}, "constructor": {}}),
    "longest name": _encode_profile(name="🙂" * 100),
    "one ear at the limits": _encode_left_ear({"100": -20, "20000": 130}),
    "volume": _encode_profile(volume_db=-60, auto_level=False),
    "distant focus": _encode_settings(focus="distant", content="television"),
    "bone thresholds": _encode_profile(
        audiogram={"left": {"500": 60}, "bone": {"left": {"500": 10}}}
    ),
    "version 2 with one deaf ear": _encode_profile(
        version=2, audiogram={"left": {"1000": 10}, "right": {"1000": 110}}, volume_db=-3
    ),
    "version 2 with no volume": _encode_profile(version=2, audiogram={"left": {"1000": 70}}),
    "fitting": _encode_fitting(answers=[{"a": {}, "b": {"beta": 2}, "choice": "same"}]),
}
INVALID_PROFILES = {
    "empty": b"",
    "a list": b"[]",
    "null": b"null",
    "truncated": _encode_profile()[:-1],
    "not UTF-8": _encode_profile(name="Zo@").replace(b"@", b"\xeb"),
    "lone surrogate": _encode_profile(name="\ud83d"),
    "other format": _encode_profile(format="nearvoice fitting"),
    "no version": b'{"format": "nearvoice profile"}',
    "version 0": _encode_profile(version=0),
    "version 1.5": _encode_profile(version=1.5),
    "version as text": _encode_profile(version="2"),
    "newer": _encode_profile(version=99),
    "unknown field": _encode_profile(colour="red"),
    "field of Object.prototype": _encode_profile(constructor=1),
    "no name": _encode_profile(name=""),
    "long name": _encode_profile(name="a" * 101),
    "situations as a list": _encode_profile(version=1, situations=[{}]),
    "nameless situation": _encode_profile(situations={"": {}}),
    "misspelt setting": _encode_settings(betta=2),
    "setting out of range": _encode_settings(beta=5.1),
    "setting as text": _encode_settings(beta="2"),
    "setting as a boolean": _encode_settings(beta=True),
    "setting as null": _encode_settings(beta=None),
    "infinite setting": _encode_settings(beta=7).replace(b"7", b"1e999"),
    "unknown focus": _encode_settings(focus="far"),
    "loud volume": _encode_profile(volume_db=21),
    "auto_level as a number": _encode_profile(auto_level=1),
    "tone out of range": _encode_profile(tone_db=11),
    "unknown sound": _encode_profile(preferred_sound="N8"),
    "digit test without trials": _encode_profile(
        digit_tests=[{"date": "", "settings": {}, "benefit": None}]
    ),
    "short volume reference": _encode_profile(
        volume_reference={"volume_db": 0, "speech_levels_db": [0]}
    ),
    "bone threshold out of range": _encode_profile(
        audiogram={"left": {"500": 60}, "bone": {"left": {"500": 200}}}
    ),
    "bone thresholds of no ear": _encode_profile(
        audiogram={"left": {"500": 60}, "bone": {"both": {"500": 20}}}
    ),
    "version 2 with an invalid audiogram": _encode_profile(version=2, audiogram={"left": 5}),
    "no thresholds": _encode_left_ear({}),
    "misspelt ear": _encode_profile(audiogram={"left": {"500": 20}, "rigth": {"500": 20}}),
    "low frequency": _encode_left_ear({"99": 20}),
    "padded frequency": _encode_left_ear({"0500": 20}),
    "fractional frequency": _encode_left_ear({"500.5": 20}),
    "frequency with an exponent": _encode_left_ear({"1e3": 20}),
    "threshold out of range": _encode_left_ear({"500": 131}),
    "too many thresholds": _encode_left_ear({f"{100 + hz}": 20 for hz in range(33)}),
    "fitting without a result": _encode_fitting(result=None),
    "unknown choice": _encode_fitting(answers=[{"a": {}, "b": {}, "choice": "c"}]),
}
