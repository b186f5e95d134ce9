"""The gaze check: a few targets, the accuracy at them, and the drift that they share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.errors import GazegraphError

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
    from psychopy.visual import Circle

    if targets not in LAYOUTS or not target_s > 0:
        raise GazegraphError("a gaze check has 1, 5 or 9 targets, each shown for more than 0 s.")
    display, consumer, win = session.display, session.consumer, session.display.win
    display.locate()
    rings = [
        Circle(win, radius=radius, units="pix", fillColor=colour, lineColor=None, autoLog=False)
        for radius, colour in ((14, "white"), (4, "black"))
    ]
    offsets = np.full((targets, 2), np.nan)
    for i, place in enumerate(LAYOUTS[targets]):
        position = REACH * np.multiply(place, win.clientSize)
        target = display.to_screen(*position)
        for ring in rings:
            ring.pos = position
        session.announce_target(target)
        start_s, frames = consumer.now(), 0
        seen: list[tuple[float, float]] = []
        while (elapsed_s := consumer.now() - start_s) < target_s or not frames:
            if stop():
                return CheckResult(None, (), stopped=True)
            for ring in rings:
                ring.draw()
            win.flip()
            if elapsed_s > target_s / 2:
                frames += 1
                seen += filter(None, [consumer.gaze])
        if 2 * len(seen) >= frames:
            offsets[i] = (target.real, target.imag) - np.median(seen, axis=0)
    return judge(offsets, display.screen.require_px_per_degree(), correct)
