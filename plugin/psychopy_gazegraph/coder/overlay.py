"""Gaze, ROIs and transitions drawn over the stimulus, as in figure 1 of Katti et al. 2010."""

import cmath
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pyglet import gl

from gazegraph.drawing.palette import roi_colour
from gazegraph.pipeline.clip_views import graph_at
from gazegraph.pipeline.defined_rois import as_clip
from gazegraph.rois.graph import Transitions
from gazegraph.rois.snapshot import Roi
from psychopy_gazegraph.coder.picture import TrialPicture

if TYPE_CHECKING:
    from psychopy_gazegraph.coder.trial import Trial

Points = NDArray[np.complex128]
_RING = np.exp(2j * np.pi * np.arange(19) / 18)
_HEAD = np.array([0, -1 + 0.5j, -1, -1 - 0.5j])
_DOT = [cmath.rect(7, cmath.tau * eighth / 8) for eighth in (0, 1, 2, 3, 0, 3, 4, 7, 4, 5, 6, 7)]
"""An octagon, as three quadrilaterals."""
_VERTEX = np.dtype([("colour", np.uint8, 4), ("place", np.complex64)])
_NOTHING: tuple[Points, Any] = np.empty(0, np.complex128), np.empty((0, 4))
_ARROW_COLOUR, _GAZE_COLOUR = "#FFFFFF", "#FF2D55"


def _rgba(colour: str) -> list[int]:
    return [*bytes.fromhex(colour[1:]), 255]


class Overlay:
    """All is one array of quadrilaterals, the gaze last, so a frame takes one drawing call."""

    def __init__(self, win: Any) -> None:
        self._win = win
        self._drawn: object = None
        self._keep(*_NOTHING)
        # A graphics driver compiles at the first drawing, so draw a dot with no area now.
        self._paint(len(_DOT))

    def draw(self, trial: "Trial", gaze: tuple[float, float] | None) -> None:
        """`gaze` is in the window's `pix`."""
        state = [(v, v.graph.version, p.placement) for p in trial.pictures if (v := p.viewing)]
        frames = [movie.frame for movie in trial.screen.movies.values()]
        if (drawn := (state, frames, self._win.clientSize.tolist())) != self._drawn:
            self._drawn = drawn
            shown = [p for p in trial.pictures if (v := p.viewing) and v.is_on]
            parts = [_laid_out(*_in_sight(p), p.to_window, _degree_pix(p)) for p in shown] or [
                _NOTHING
            ]
            self._keep(np.concatenate([c for c, _ in parts]), np.vstack([c for _, c in parts]))
        if gaze is None:
            self._paint(len(self._vertices) - len(_DOT))
        else:
            # For so few numbers, once a frame, NumPy is the slower way.
            (x, y), (right, up), numbers = gaze, self._per_pix, self._dot
            for at, corner in zip(range(0, len(numbers), 3), _DOT, strict=True):
                numbers[at + 1], numbers[at + 2] = (x + corner.real) * right, (y + corner.imag) * up
            self._paint(len(self._vertices))

    def _paint(self, count: int) -> None:
        """Draw as PsychoPy's shapes do, on the OpenGL of the pyglet that it pins."""
        win = self._win
        win._setCurrent()
        gl.glUseProgram(win._progSignedFrag)
        gl.glPushClientAttrib(gl.GL_CLIENT_VERTEX_ARRAY_BIT)
        gl.glInterleavedArrays(gl.GL_C4UB_V2F, 0, self._address)
        gl.glDrawArrays(gl.GL_QUADS, 0, count)
        gl.glPopClientAttrib()
        gl.glUseProgram(0)

    def _keep(self, corners: Points, colours: Any) -> None:
        """Store the graph's quadrilaterals, each with its colour, and leave room for the gaze."""
        self._vertices = np.zeros(len(corners) + len(_DOT), _VERTEX)
        self._per_pix = right, up = (2 / self._win.clientSize).tolist()
        self._vertices["place"][: len(corners)] = corners.real * right + 1j * corners.imag * up
        colours = np.vstack([colours, [_rgba(_GAZE_COLOUR)] * (len(_DOT) // 4)])
        self._vertices["colour"] = np.repeat(colours, 4, axis=0)
        self._address = self._vertices.ctypes.data
        self._dot = self._vertices[len(corners) :].view(np.float32).data
        """For each corner, its colour, x and y."""


def _in_sight(picture: TrialPicture) -> tuple[tuple[Roi, ...], Transitions]:
    """Return a picture's graph. That of a clip has the ROIs of this frame, where they lie."""
    if (clip := as_clip(picture.viewing)) is None:
        return picture.graph()
    consumer = picture._consumer
    with consumer.lock:
        graph, transitions = clip.graph.snapshot(), dict(clip.graph.transitions)
    rois = graph_at(clip, graph, consumer.now()).rois
    ids = {roi.id for roi in rois}
    return rois, {pair: count for pair, count in transitions.items() if ids.issuperset(pair)}


def _laid_out(
    rois: tuple[Roi, ...], transitions: Transitions, to_window: Any, degree_pix: float
) -> tuple[Points, Any]:
    """Lay out a ring for each ROI, its area as the dwell, and an arrow for each transition."""
    if not rois:
        return _NOTHING
    centres = np.array([complex(*to_window(roi.x, roi.y)) for roi in rois])
    radii = degree_pix * np.minimum(0.5 + 1.5 * np.sqrt([roi.dwell_s for roi in rois]), 4)
    rings = centres[:, None] + radii[:, None] * _RING
    colours = np.repeat([_rgba(roi_colour(roi.id)) for roi in rois], len(_RING) - 1, axis=0)
    place = {roi.id: i for i, roi in enumerate(rois)}
    rows = [(place[a], place[b], count) for (a, b), count in transitions.items()]
    source, target, counts = np.array(rows, dtype=np.int64).reshape(-1, 3).T
    widths = np.minimum(2.0 * counts, 14)
    arrows = _arrows(centres[source], centres[target], radii[source], radii[target], widths)
    corners = np.concatenate([_strokes(rings[:, :-1].ravel(), rings[:, 1:].ravel(), 4.0), arrows])
    return corners, np.vstack([colours, np.tile(_rgba(_ARROW_COLOUR), (len(arrows) // 4, 1))])


def _strokes(starts: Points, ends: Points, widths: Any) -> Points:
    """Return the four corners of each stroke. They overlap a little, to close the joints."""
    along = np.exp(1j * np.angle(ends - starts)) / 2
    starts, ends, aside = starts - along, ends + along, 1j * along * widths
    return np.column_stack([starts - aside, ends - aside, ends + aside, starts + aside]).ravel()


def _degree_pix(picture: TrialPicture) -> float:
    assert picture.viewing is not None
    step = picture.viewing.graph.px_per_degree[0]
    return abs(complex(*picture.to_window(step, 0)) - complex(*picture.to_window(0, 0)))


def _arrows(tails: Points, tips: Points, near: Any, far: Any, widths: Any) -> Points:
    """Return the corners of all shafts, and then of all heads, from rim to rim."""
    lengths = np.maximum(abs(tips - tails), 1)
    along = (tips - tails) / lengths
    share = np.minimum(0.7 * lengths / (near + far), 1)  # rings that overlap still get an arrow
    aside = 1j * along * (3 + widths)  # so that the way back has a lane of its own
    tails, tips = tails + along * near * share + aside, tips - along * far * share + aside
    back = along * (10 + 2 * widths)
    heads = tips[:, None] + back[:, None] * _HEAD
    return np.concatenate([_strokes(tails, tips - back / 2, widths), heads.ravel()])
