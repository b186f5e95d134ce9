import pytest

from gazegraph import GazegraphError
from gazegraph.inputs import Mark
from gazegraph.study.periods import parse_period, parse_periods

MARKS = [
    Mark(*mark)
    for mark in [(10.5, "12"), (11, "word dog"), (12, "block-2"), (12.5, "1"), (13, "word cat")]
]


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("0.5..2", (10.5, 12, 10.5)),
        (" early = 0,5 .. 2 s ", (10.5, 12, 10.5)),
        ("500ms..", (10.5, 14, 10.5)),
        ("..word", (10, 11, 10)),
        ("word..word", (11, 13, 11)),
        ("word-0.25..word + 1", (10.75, 12, 10.75)),
        ("word (cat|cow)..9", (13, 14, 13)),
        ("word-2..word", (10, 11, 9)),
        ("block-2..block-2+1", (12, 13, 12)),
        ("(1)..", (12.5, 14, 12.5)),
    ],
)
def test_a_period_lies_where_its_ends_say(text, span):
    assert parse_period(text).within(10, 14, MARKS)[:3] == span


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("probe..", 'no marker matches "probe"'),
        ("500..2000", "the trial ends before it begins"),
        ("cat..dog", "its end comes before its start"),
        ("-2..-1", "it ends before the trial begins"),
    ],
)
def test_a_trial_says_why_it_lacks_a_period(text, reason):
    assert parse_period(text).within(10, 14, MARKS) == reason


@pytest.mark.parametrize(
    "texts", [["1-2"], ["2..1"], ["0...5"], ["1..2..3"], ["(a.."], ["a=0..1", "a=1..2"]]
)
def test_a_mistyped_period_is_refused(texts):
    with pytest.raises(GazegraphError, match="--period"):
        parse_periods(texts)
