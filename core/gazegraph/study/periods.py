"""Periods of a trial, as `--period` names them: by time, or by markers."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gazegraph.errors import GazegraphError
from gazegraph.inputs import Mark
from gazegraph.io.markers import find_in_marker
from gazegraph.pipeline.trial import Trial

_TIME = r"(\d+(?:[.,]\d*)?|[.,]\d+)\s*(ms|s)?"
_FORM = 'Write [NAME=]START..END in seconds or by markers, as in "early=0..0.5" or "word+0.2..".'
_SAMPLE_S = 0.05
"""A trial may miss a period's edge by this much, as its samples do not fall on it."""


class Span(NamedTuple):
    """Where a period lies in one trial, on the input's time axis."""

    start_s: float
    end_s: float
    origin_s: float
    """Its time 0, which is before `start_s` if the trial began later than the period."""
    whole: bool = True
    """False where the trial's edge cuts it short."""


@dataclass(frozen=True)
class Edge:
    text: str
    pattern: re.Pattern[str] | None
    """None counts from the trial's start."""
    shift_s: float

    def times_s(self, zero_s: float, marks: Sequence[Mark]) -> list[float]:
        """Return each time in a trial at which it may lie."""
        if self.pattern is None:
            return [zero_s + self.shift_s]
        if self.shift_s:  # "block-2" may be a marker's own name
            whole = re.compile(re.escape(self.text))
            if named := [m.time_s for m in marks if find_in_marker(whole, m.text)]:
                return named
        found = (m.time_s for m in marks if find_in_marker(self.pattern, m.text.strip()))
        return [time_s + self.shift_s for time_s in found]


@dataclass(frozen=True)
class Period:
    name: str
    start: Edge
    end: Edge

    @property
    def text(self) -> str:
        return f"{self.start.text}..{self.end.text}"

    def of(self, trial: Trial, early: bool = False) -> Span | str:
        return self.within(trial.start_s, trial.end_s, trial.marks, early, trial.origin_s)

    def within(
        self,
        start_s: float,
        end_s: float,
        marks: Sequence[Mark],
        early: bool = False,
        zero_s: float | None = None,
    ) -> Span | str:
        """Return its place in a trial, or what that trial lacks. With `early`, it may lie before.

        Its times count from `zero_s`, if that is not the trial's start.

        >>> parse_period("word+0.25..").within(10.0, 14.0, [Mark(11.0, "word")])
        Span(start_s=11.25, end_s=14.0, origin_s=11.25, whole=True)
        """
        marks = sorted(marks, key=lambda mark: mark.time_s)
        zero_s = start_s if zero_s is None else zero_s
        starts, ends = (edge.times_s(zero_s, marks) for edge in (self.start, self.end))
        for edge, found in ((self.start, starts), (self.end, ends)):
            if edge.pattern and not found:
                return f'no marker matches "{edge.pattern.pattern}"'
        origin_s = starts[0]
        from_s = origin_s if self.start.text else start_s
        if from_s >= end_s:
            return "the trial ends before it begins"
        to_s = next((time_s for time_s in ends if time_s > from_s), None)
        if to_s is None:
            return "its end comes before its start"
        if early:
            return Span(from_s, min(to_s, end_s), origin_s)
        if to_s <= start_s:
            return "it ends before the trial begins"
        whole = from_s >= start_s - _SAMPLE_S and (to_s == math.inf or to_s <= end_s + _SAMPLE_S)
        return Span(max(from_s, start_s), min(to_s, end_s), origin_s, whole)


def parse_period(text: str, option: str = "--period") -> Period:
    """Read `[NAME=]START..END`. An end that is left empty is the trial's own."""
    named = re.fullmatch(r"(?s)\s*(?:([\w -]+?)\s*=)?\s*(.*?)\s*", text)
    assert named is not None
    ends = re.split(r"(?<!\\)\.\.", named[2])
    if len(ends) != 2 or "..." in text:
        raise GazegraphError(f'{option} is "{text}". {_FORM}')
    try:
        start, end = _edge(ends[0].strip(), 0.0), _edge(ends[1].strip(), math.inf)
    except re.error as error:
        raise GazegraphError(
            f'{option} is "{text}", and "{error.pattern!s}" is no regular expression ({error}).'
        ) from error
    if start.text and start.pattern == end.pattern is None and start.shift_s >= end.shift_s:
        raise GazegraphError(f'{option} is "{text}", which ends before it begins. {_FORM}')
    return Period(named[1] or named[2], start, end)


def parse_periods(texts: Sequence[str]) -> tuple[Period, ...]:
    periods = tuple(map(parse_period, texts))
    names = [period.name for period in periods]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise GazegraphError(f'--period names "{twice}" twice. Give each its own name.')
    return periods


def _edge(text: str, empty_s: float) -> Edge:
    if not text:
        return Edge(text, None, empty_s)
    timed = re.fullmatch(rf"()([-+]?)\s*{_TIME}", text) or re.fullmatch(
        rf"(.+?)\s*(?<!\\)([-+])\s*{_TIME}", text
    )
    if timed is None:
        return Edge(text, re.compile(text), 0.0)
    pattern, sign, number, unit = timed.groups()
    shift_s = float(sign + number.replace(",", ".")) / (1000 if unit == "ms" else 1)
    return Edge(text, re.compile(pattern) if pattern else None, shift_s)
