import datetime
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import nearvoice as nv
from nearvoice.fitting.report.delivered_gain import measure_delivered_gains_db
from nearvoice.fitting.report.page import SOURCE_DIRECTORY, compute_report_values
from nearvoice.fitting.report.rules import RULES
from nearvoice.fitting.report.template import render_template
from testbed.levels import measure_level_db, scale_to_level
from tests.hearing.test_stored_formats import to_json_value
from tests.helpers import NO_REDUCTION, SAMPLE_RATE, STORED_DIRECTORY

TEMPLATE = (SOURCE_DIRECTORY / "report.mustache").read_text("utf-8")
SLOPING = {500: 20, 1000: 30, 2000: 45, 4000: 60}
GAINS_DB = {"left": [-50, -2.5, 0, 3.4, 9, 12, 15], "right": [0.2] * 7}
FINDINGS = {
    "Referral: asymmetry",
    "air–bone gap in the left ear",
    "the right ear is limited",
    "the right ear at",
    "asymmetry was not checked",
    "meet neither referral rule",
    "no audiogram on file",
}
CASES = {
    "none": (None, {"no audiogram on file"}),
    "one small difference": (
        nv.Audiogram(SLOPING, SLOPING | {500: 30, 1000: 45}, bone={"left": {500: 5, 1000: 20}}),
        {"meet neither referral rule"},
    ),
    "two differences": (
        nv.Audiogram(SLOPING, SLOPING | {500: 35, 1000: 45}),
        {"Referral: asymmetry"},
    ),
    "different frequencies": (nv.Audiogram(SLOPING, {750: 50, 1500: 55}), {"Referral: asymmetry"}),
    "conductive": (
        nv.Audiogram(SLOPING, SLOPING, bone={"left": {3000: 10}}),
        {"air–bone gap in the left ear"},
    ),
    "one deaf ear": (
        nv.Audiogram({1000: 10}, {1000: 100}),
        {"Referral: asymmetry", "the right ear is limited", "the right ear at"},
    ),
    "one ear": (nv.Audiogram(SLOPING), {"asymmetry was not checked", "meet neither referral rule"}),
}


def render_report(profile):
    return render_template(TEMPLATE, compute_report_values(profile, GAINS_DB, "2027-01-08"))


def read_table_row(html, title):
    row = re.search(f">{title}</th>(.*?)</tr>", html)[1]
    return re.findall("<td>(.*?)</td>", row.replace("−", "-"))


@pytest.mark.parametrize(("audiogram", "expected"), CASES.values(), ids=CASES)
def test_findings_follow_the_thresholds(audiogram, expected):
    html = render_report(nv.Profile(audiogram=audiogram))
    assert {finding for finding in FINDINGS if finding in html} == expected


def test_command_reports_the_gain_that_the_live_engine_delivers(run_cli, speech):
    audiogram = nv.Audiogram(SLOPING, {hz: level_db + 5 for hz, level_db in SLOPING.items()})
    nv.Profile(name="Ada", audiogram=audiogram).save()
    run_cli("profile", "report", "ada")
    html = Path(f"Ada-report-{datetime.date.today()}.html").read_text("utf-8")

    def measure_band_db(**options):
        enhancer = nv.Enhancer(
            SAMPLE_RATE, 1, NO_REDUCTION, live=True, auto_level=True, volume_db=0, **options
        )
        output = enhancer.process(scale_to_level(speech, -45)).reshape(len(speech), -1)[:, 0]
        return measure_level_db(
            sosfilt(butter(4, [1800, 2200], "band", output="sos", fs=SAMPLE_RATE), output)
        )

    column = RULES["gain_hz"].index(2000)
    expected_db = measure_band_db(audiogram=audiogram) - measure_band_db()
    assert int(read_table_row(html, "Delivered, left")[column]) == pytest.approx(expected_db, abs=2)
    assert int(read_table_row(html, "Prescribed, left")[column]) == pytest.approx(
        0.48 * 45 + 1, abs=2
    )
    assert "exists already" in run_cli("profile", "report", "Ada", expected_status=1).stderr
    assert ".html" in run_cli("profile", "report", "Ada", "-o", "a.pdf", expected_status=1).stderr


def test_report_lists_results_and_escapes_names():
    profile = nv.Profile.load(STORED_DIRECTORY / "profile-3.json")
    profile.situations["{{name}}<script>"] = nv.Settings()
    html = render_report(profile)
    assert "Zoë &lt;b&gt;&amp;" in html
    assert read_table_row(html, "{{name}}&lt;script&gt;")[-1] == "Set by hand"
    assert read_table_row(html, "café")[:2] == ["20 dB", "1.8"]
    assert "Fitted on 2027-01-04" in read_table_row(html, "café")[-1]
    assert read_table_row(html, "2027-01-05")[::2] == ["café", "+5.1 dB (+3 to +7.2)"]


@pytest.mark.slow
def test_app_renders_the_same_report(call_javascript):
    profiles = [nv.Profile(audiogram=audiogram) for audiogram, _ in CASES.values()]
    profiles.append(nv.Profile(preferred_sound="plain"))
    profiles += map(nv.Profile.load, sorted(STORED_DIRECTORY.glob("profile-*.json")))
    profiles.append(
        nv.Profile(name="'$&\"", preferred_sound="N3", digit_tests=profiles[-1].digit_tests * 9)
    )
    arguments = [[to_json_value(profile), GAINS_DB, "2027-01-08"] for profile in profiles]
    values = call_javascript("hearing/report-values.js", "computeReportValues", arguments)
    pages = call_javascript(
        "hearing/template.js", "renderTemplate", [[TEMPLATE, v] for v in values]
    )
    assert pages == list(map(render_report, profiles))


@pytest.mark.slow
def test_app_measures_the_same_gains(call_javascript, speech):
    profiles = [
        nv.Profile(audiogram=nv.Audiogram(SLOPING, {1000: 90}), tone_db=3, balance_db=-2),
        nv.Profile(preferred_sound="S1", auto_level=False),
    ]
    arguments = [[to_json_value(profile), {"$float32": speech.tolist()}] for profile in profiles]
    results = call_javascript("hearing/delivered-gain.js", "measureDeliveredGainsDb", arguments)
    for profile, result in zip(profiles, results, strict=True):
        for ear, expected_db in measure_delivered_gains_db(profile).items():
            np.testing.assert_allclose(result[ear], expected_db, atol=0.2)
