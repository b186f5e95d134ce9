"""The gaze check: the accuracy at a few targets, the drift that they share, and the timing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.clocks.reaction import reaction_s
from gazegraph.errors import GazegraphError
from gazegraph.events import Event
from gazegraph.inputs import Input, Samples
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.live.gaze_feed import STALE_S

if TYPE_CHECKING:
    from psychopy_gazegraph.coder.session import GazeSession

LAYOUTS = {
    1: [(0, 0)],
    5: [(0, 0), (-1, 1), (1, -1), (1, 1), (-1, -1)],
    9: [(0, 0), (-1, 1), (1, 0), (-1, -1), (0, 1), (1, -1), (-1, 0), (1, 1), (0, -1)],
}
REACH = 0.35
"""How far out the targets lie, as a share of the window's size."""
MAX_DRIFT_DEG = 3.0
"""A larger shift is no drift: the tracker needs calibrating, or the eyes were elsewhere."""
_LATEST_S = 5.0


@dataclass(frozen=True)
class CheckResult:
    accuracy_deg: float | None
    """The mean error from now on. None if the eyes were seen at fewer than half of the targets."""
    errors_deg: tuple[float, ...]
    """At each target, before any new correction. NaN where the eyes were not seen."""
    correction_px: tuple[float, float] = (0.0, 0.0)
    """The shift that this check added to gaze."""
    stopped: bool = False
    """Escape ended the check early."""
    error_px: tuple[float, float] | None = None
    """The median of gaze minus its target that is left, for a correction afterwards."""
    clock_shift_s: float = 0.0
    """What this check added to the timestamps, as it showed the tracker's clock to be behind."""


def judge(offsets_px: Floats, px_per_degree: float, correct: bool) -> CheckResult:
    """Judge the steps from gaze to each target, a row of x and y for each.

    A correction is scored at each target by the shift that the other targets give, so that it
    cannot flatter itself, and is made only if it scores better than none.
    """
    errors_deg = np.hypot(*offsets_px.T) / px_per_degree
    seen = offsets_px[np.isfinite(errors_deg)]
    errors = tuple(errors_deg.tolist())
    if 2 * len(seen) < len(offsets_px):
        return CheckResult(None, errors)
    accuracy_deg, shift = float(np.nanmean(errors_deg)), np.median(seen, axis=0)
    uncorrected = CheckResult(accuracy_deg, errors, error_px=(-float(shift[0]), -float(shift[1])))
    if not correct or np.hypot(*shift) > MAX_DRIFT_DEG * px_per_degree:
        return uncorrected
    if len(seen) > 1:
        others = [np.median(np.delete(seen, i, axis=0), axis=0) for i in range(len(seen))]
        corrected_deg = float(np.hypot(*(seen - others).T).mean() / px_per_degree)
        if corrected_deg >= accuracy_deg:
            return uncorrected
        accuracy_deg = corrected_deg
    return CheckResult(accuracy_deg, errors, (float(shift[0]), float(shift[1])), error_px=(0, 0))


def run_check(
    session: "GazeSession", targets: int, target_s: float, correct: bool, stop: Callable[[], bool]
) -> CheckResult:
    """Show each target in turn, and take the median of gaze over the second half of its time."""
    if targets not in LAYOUTS or not target_s > 0:
        raise GazegraphError("a gaze check has 1, 5 or 9 targets, each shown for more than 0 s.")
    consumer = session.consumer
    # Only the steps from target to target show whether the timestamps are right.
    layout = LAYOUTS[max(targets, 5) if consumer.timing_in_doubt else targets]
    parts: list[Samples] = []
    with _gathering(consumer, parts):
        shown = _show(session, layout, target_s, stop, parts)
    if shown is None:
        return CheckResult(None, (), stopped=True)
    (edges_s, points), gaze = shown, Samples.joined(parts) if parts else Samples(*np.empty((3, 0)))
    shift_s, lag_s = 0.0, consumer.steady_lag_s
    if not (session.mouse or consumer.sparse):
        shift_s = consumer.settle_timing(reaction_s(gaze, edges_s, points, lag_s))
    gaze = gaze._replace(time_s=gaze.time_s + shift_s)
    seen = [_median(gaze, (start_s + end_s) / 2, end_s) for start_s, end_s in pairwise(edges_s)]
    result = judge(points - seen, session.display.screen.require_px_per_degree(), correct)
    return replace(result, clock_shift_s=shift_s)


@contextmanager
def _gathering(consumer: Consumer, parts: list[Samples]) -> Iterator[None]:
    def hear(fed: list[Input], _: list[Event]) -> None:
        dx, dy = (np.nan, np.nan) if consumer.status == "frozen" else consumer.pipeline.shift_px
        parts.extend(Samples(s.time_s, s.x + dx, s.y + dy) for s in fed if isinstance(s, Samples))

    consumer.listen(hear)
    try:
        yield
    finally:
        consumer.unlisten(hear)


def _show(
    session: "GazeSession",
    layout: list[tuple[int, int]],
    target_s: float,
    stop: Callable[[], bool],
    parts: list[Samples],
) -> tuple[Floats, Floats] | None:
    """Return when the targets came and went, and where they lay. None if it was stopped."""
    from psychopy.visual import Circle

    display, consumer, win = session.display, session.consumer, session.display.win
    display.locate()
    rings = [
        Circle(win, radius=radius, units="pix", fillColor=colour, lineColor=None, autoLog=False)
        for radius, colour in ((14, "white"), (4, "black"))
    ]

    def frame() -> float:
        for ring in rings:
            ring.draw()
        win.flip()
        now_s = consumer.now()
        if consumer.sparse and (gaze := consumer.gaze):
            parts.append(Samples(*np.array([now_s, *gaze])[:, None]))
        return now_s

    edges_s, points = [], []
    for place in layout:
        position = REACH * np.multiply(place, win.clientSize)
        for ring in rings:
            ring.pos = position
        edges_s.append(now_s := frame())
        target = display.to_screen(*position)
        points.append((target.real, target.imag))
        session.announce_target(target)
        while now_s < edges_s[-1] + target_s:
            if stop():
                return None
            now_s = frame()
    while consumer.is_behind(now_s) and frame() < now_s + _LATEST_S:  # the last target's gaze
        if stop():
            return None
    return np.array([*edges_s, now_s]), np.array(points)


def _median(gaze: Samples, start_s: float, end_s: float) -> Floats:
    """Return where gaze was, or NaN if it was lost or absent for over half of the time."""
    instants_s = np.linspace(start_s, end_s, 101)
    rows = np.searchsorted(np.maximum.accumulate(gaze.time_s), instants_s, "right") - 1
    instants_s, rows = instants_s[rows >= 0], rows[rows >= 0]
    points = np.column_stack([gaze.x[rows], gaze.y[rows]])
    points = points[(instants_s - gaze.time_s[rows] <= STALE_S) & np.isfinite(points).all(axis=1)]
    return np.median(points, axis=0) if len(points) > 50 else np.full(2, np.nan)
