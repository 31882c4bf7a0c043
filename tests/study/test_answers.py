from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nearvoice as nv
from nearvoice.study import screening, summaries
from nearvoice.study.answers import read_answers
from nearvoice.study.directory import Stimulus
from nearvoice.study.prediction import cross_validate

# Two listeners prefer z to y to x, except in their first round.
CHOICES = "listener,a,b,choice\n" + "".join(
    f"{listener},{a},{b},{'a' if (a < b) == (round_index == 0) else 'b'}\n"
    for listener in ("Ann", "Bo")
    for round_index in range(4)
    for a in "xyz"
    for b in "xyz"
    if a != b
)


def parse_table(text, **options):
    Path("t.csv").write_bytes(text.encode())
    return read_answers([Path("t.csv")], **options)


def format_mushra(listener_column="session_uuid"):
    header = f"session_test_id,{listener_column},trial_id,rating_stimulus,rating_score,rating_time"
    return f"{header}\n" + "".join(
        f"demo,s{listener},t{trial},{name},{30 * rank + trial},900\n"
        for listener in range(10)
        for trial in range(4)
        for rank, name in enumerate(["low", "mid", "high"])
    )


def test_webmushra_is_read_without_options():
    choices = parse_table(format_mushra()).choices
    assert (len(choices), choices.listener.nunique(), set(choices.b_won)) == (120, 10, {1})


def test_webmushra_without_session_column_needs_listener_column():
    with pytest.raises(nv.InputError, match="--column listener=email"):
        parse_table(format_mushra("email"))
    assert len(parse_table(format_mushra("email"), columns={"listener": "email"}).choices) == 120


def test_other_webmushra_page_types():
    prefix = "session_uuid,trial_id"
    bs1116 = (
        "rating_reference,rating_non_reference,rating_reference_score,rating_non_reference_score"
    )
    ratings = parse_table(f'{prefix},{bs1116}\ns,t,ref,mp3,"5,000","3,5"\n').ratings
    assert ratings.rating.tolist() == [5, 3.5]
    ratings = parse_table(f'{prefix},stimuli_rating,stimuli\ns,t," 4 ",mp3\n').ratings
    assert ratings.rating.tolist() == [4]
    with pytest.raises(nv.InputError, match="which sound is the reference"):
        parse_table(f"{prefix},choice_reference,choice_non_reference\ns,t,ref,mp3\n")


def test_decimal_mark_of_ratings_ignores_condition_names():
    header = "listener;condition;rating\n"
    assert parse_table(f"{header}Ann;0.5;3,5\nAnn;1.0;1,000\n").ratings.rating.tolist() == [3.5, 1]
    with pytest.raises(nv.InputError, match="line 2, rating: '1,000' is ambiguous"):
        parse_table(f"{header}Ann;0.5;1,000\n")


@pytest.mark.parametrize(
    ("rows", "b_won"),
    [
        ('Ann,"SGJMAP, β 0.5",noisy,"SGJMAP, β 0.5"', [0]),
        ("Ann,0.5,2.0,2.0", [1]),
        ("Ann,B,A,A\nAnn,A,C,C", [1, 1]),  # C shows that choices name conditions
        ("Ann,B,A,A\nAnn,C,D,A", [0, 0]),  # here they name sides
    ],
)
def test_choice_may_name_condition(rows, b_won):
    assert parse_table(f"listener,a,b,choice\n{rows}\n").choices.b_won.tolist() == b_won


def test_choice_that_may_be_side_or_condition_is_rejected():
    with pytest.raises(nv.InputError, match="line 2: 'A' could be a side or a condition"):
        parse_table("listener,a,b,choice\nAnn,B,A,A\n")


@pytest.mark.parametrize(
    ("header", "missing"),
    [("who,what,score", "listener, a, b, choice"), ("who,what,rating", "listener, condition")],
)
def test_missing_columns_are_those_of_closest_layout(header, missing):
    with pytest.raises(nv.InputError, match=f"no column for {missing}. Found: who"):
        parse_table(f"{header}\nAnn,x,3\n")


def test_unknown_condition_is_rejected():
    stimuli = [Stimulus("one", name, "", "") for name in ("bright", "dull")]
    with pytest.raises(nv.InputError, match="line 2: unknown condition 'brihgt'"):
        parse_table("listener,item,a,b,choice\nAnn,one,dull,brihgt,a\n", stimuli=stimuli)


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: "\ufeffMy study\n\n" + text.replace(",", ";").replace("\n", "\r\n;;;\r\n"),
        lambda text: (
            text.replace("listener,a,b,choice", " Listener ,A,B,CHOICE")
            .replace(",a\n", ", A\n")
            .replace("Bo,x", "Bo,X")
        ),
        lambda text: (
            text.replace("choice", "a_chosen")
            .replace(",a\n", ",TRUE\n")
            .replace(",b\n", ",0.0\n")
            .replace(",", "\t")
        ),
    ],
)
def test_spreadsheet_variants_give_same_choices(reformat):
    expected = parse_table(CHOICES).choices
    pd.testing.assert_frame_equal(parse_table(reformat(CHOICES)).choices, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"listener": "subject"}}, "no column for subject"),
        ({"columns": {"sesion": "day"}}, "--column sesion= has no effect"),
        ({"columns": {"rating": "day"}}, "--column rating= has no effect"),
        ({"columns": {"group": "day", "item": "Day"}}, "cannot be both group and item"),
        ({"filters": {"week": ["1"]}}, "no column is called week"),
        ({"filters": {"day": ["1", "9"]}}, "no answer has day = '9'"),
    ],
)
def test_mapping_or_filter_without_effect_is_rejected(options, message):
    with pytest.raises(nv.InputError, match=message):
        parse_table("listener,a,b,choice,day\nAnn,x,y,a,1\n", **options)


def test_filter_keeps_each_listed_value_of_renamed_column():
    table = "who,a,b,choice\nAnn,x,y,a\nBo,x,y,a\nCy,x,y,a\n"
    answers = parse_table(table, columns={"listener": "who"}, filters={"Who": ["ann", "Cy"]})
    assert answers.choices.listener.tolist() == ["Ann", "Cy"]


def test_win_rates_and_retest_disagreement():
    choices = parse_table(CHOICES).choices.assign(scene="")
    assert summaries.compute_win_rates(choices)["wins %"].tolist() == [25, 50, 75]
    disagreement = summaries.compute_retest_disagreement(choices)
    assert disagreement.tolist() == pytest.approx([2 * 6 / 28] * 2)


def test_unfittable_listeners_are_found():
    answers = parse_table(CHOICES + "Cy,x,y,a\n" + "Di,x,y,a\n" * 30)
    assert screening.find_unfittable_listeners(answers) == {
        "Cy": "too few answers (1; a fit needs 20)",
        "Di": "one-sided answers (nearly always A)",
    }


@pytest.mark.parametrize(
    ("counts_by_group", "trial_count", "incomplete_counts"),
    [
        ([[10, 10, 9]], None, [9]),
        ([[10, 10, 1, 1, 1]], None, [1, 1, 1]),
        ([[40, *[10] * 8]], None, []),  # one listener did extra sessions
        ([[20, 17, 15, 14, 12, 3]], None, [3]),  # lengths vary by design
        ([[20, 20, 20], [10, 10, 10]], None, []),
        ([[10, 10, 10], [1]], None, [1]),
        ([[10, 6, 6, 6, 6]], 10, [6, 6, 6, 6]),
        ([[9, 9, 1]], 10, [1]),  # nobody has finished
    ],
)
def test_incomplete_listeners_are_found(counts_by_group, trial_count, incomplete_counts):
    table = "listener,group,condition,rating\n" + "".join(
        f"{group}-{index},{group},x,3\n" * count
        for group, counts in enumerate(counts_by_group)
        for index, count in enumerate(counts)
    )
    listeners = screening.count_answers(parse_table(table), trial_count)
    assert listeners.answers[~listeners.complete].tolist() == incomplete_counts


@pytest.mark.model
def test_held_out_items_hide_item_specific_preferences():
    """Each item has its own ranking, which only a leak between folds could predict."""
    rotations = [np.roll(np.arange(5), shift) for shift in range(5)]
    rankings = np.concatenate([rotations, np.fliplr(rotations)])
    table = "listener,item,condition,rating\n" + "".join(
        f"{listener},{item},{condition},{rating}\n"
        for listener in range(6)
        for (item, condition), rating in np.ndenumerate(rankings)
    )
    choices = parse_table(table).choices
    assert cross_validate(choices, None, hold_out_items=False).errors.pooled.mean() < 0.35
    assert cross_validate(choices, None, hold_out_items=True).errors.pooled.mean() >= 0.48
