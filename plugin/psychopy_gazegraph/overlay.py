"""Gaze, ROIs and transitions drawn over the stimulus, as in figure 1 of Katti et al. 2010."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gazegraph.palette import roi_colour
from gazegraph.rois.graph import Roi, Transitions

if TYPE_CHECKING:
    from psychopy_gazegraph.trial import Trial

Points = NDArray[np.complex128]
_RING = np.exp(2j * np.pi * np.arange(25) / 24)
_BARBS = np.exp([2.6j, -2.6j])
_ARROW_COLOUR, _GAZE_COLOUR = "#FFFFFF", "#FF2D55"


def _rgb(colour: str) -> list[float]:
    return [value / 127.5 - 1 for value in bytes.fromhex(colour[1:])]


class Overlay:
    """The whole graph is one array of strokes, so that a frame takes two drawing calls."""

    def __init__(self, win: Any) -> None:
        self._win = win
        self._dot = self._array(1, "circle", sizes=14, colors=_rgb(_GAZE_COLOUR))
        self._arrays = {2**power: self._array(2**power) for power in range(6, 11)}
        self._graph: Any = None
        self._drawn: object = None

    def draw(self, trial: "Trial") -> None:
        viewing = trial.viewing
        if viewing is not None:
            state = viewing.number, viewing.graph.version, trial.stimulus
            if state != self._drawn:
                self._drawn = state
                self.show(trial.rois, trial.transitions, trial.to_window, _degree_pix(trial))
            if self._graph is not None:
                self._graph.draw()
        if (gaze := trial.gaze) is not None:
            self._dot.setFieldPos(trial.to_window(*gaze), log=False)
            self._dot.draw()

    def show(
        self, rois: tuple[Roi, ...], transitions: Transitions, to_window: Any, degree_pix: float
    ) -> None:
        """Lay out a ring for each ROI, its area as the dwell, and an arrow for each transition."""
        if not rois:
            self._graph = None
            return
        centres = np.array([complex(*to_window(roi.x, roi.y)) for roi in rois])
        radii = degree_pix * np.minimum(0.5 + 1.5 * np.sqrt([roi.dwell_s for roi in rois]), 4)
        rings = centres[:, None] + radii[:, None] * _RING
        colours = np.repeat([_rgb(roi_colour(roi.id)) for roi in rois], len(_RING) - 1, axis=0)
        place = {roi.id: i for i, roi in enumerate(rois)}
        rows = [(place[a], place[b], count) for (a, b), count in transitions.items()]
        source, target, counts = np.array(rows, dtype=np.int64).reshape(-1, 3).T
        widths = np.minimum(2.0 * counts, 14)
        starts, ends = _arrows(
            centres[source], centres[target], radii[source], radii[target], widths
        )
        self._stroke(
            np.concatenate([rings[:, :-1].ravel(), starts]),
            np.concatenate([rings[:, 1:].ravel(), ends]),
            np.concatenate([np.full(len(colours), 4.0), np.tile(widths, 3)]),
            np.vstack([colours, np.tile(_rgb(_ARROW_COLOUR), (len(starts), 1))]),
        )

    def _stroke(self, starts: Points, ends: Points, widths: Any, colours: Any) -> None:
        capacity = max(64, 1 << (len(starts) - 1).bit_length())
        if capacity not in self._arrays:
            self._arrays[capacity] = self._array(capacity)
        table = np.zeros((capacity, 8))
        middles, steps = (starts + ends) / 2, ends - starts
        columns = middles.real, middles.imag, abs(steps) + 1, widths, -np.angle(steps, deg=True)
        table[: len(starts)] = np.column_stack([*columns, colours])
        self._graph = self._arrays[capacity]
        self._graph.xys, self._graph.sizes = table[:, :2], table[:, 2:4]
        self._graph.oris, self._graph.colors = table[:, 4], table[:, 5:]

    def _array(self, count: int, mask: str | None = None, **look: Any) -> Any:
        from psychopy.visual import ElementArrayStim

        return ElementArrayStim(
            self._win,
            units="pix",
            nElements=count,
            xys=np.zeros((count, 2)),
            elementTex=None,
            elementMask=mask,
            autoLog=False,
            **look,
        )


def _degree_pix(trial: "Trial") -> float:
    assert trial.viewing is not None
    step = trial.viewing.graph.px_per_degree[0]
    return abs(complex(*trial.to_window(step, 0)) - complex(*trial.to_window(0, 0)))


def _arrows(tails: Points, tips: Points, near: Any, far: Any, widths: Any) -> tuple[Points, Points]:
    """Return the starts and ends of all shafts, and then of the barbs, from rim to rim."""
    lengths = np.maximum(abs(tips - tails), 1)
    along = (tips - tails) / lengths
    share = np.minimum(0.7 * lengths / (near + far), 1)  # rings that overlap still get an arrow
    aside = 1j * along * (3 + widths)  # so that the way back has a lane of its own
    tails, tips = tails + along * near * share + aside, tips - along * far * share + aside
    barbs = tips + _BARBS[:, None] * along * (10 + 2 * widths)
    return np.concatenate([tails, *barbs]), np.tile(tips, 3)
