"""A trial's whole screen, for trials that show more than one image, or none."""

import io
import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from gazegraph._utils.arrays import Pixels
from gazegraph.drawing import layers, shapes
from gazegraph.drawing.palette import roi_colour
from gazegraph.drawing.shapes import Box, Shape
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Affine, Rect, Stimulus, composed, inverted, mapped
from gazegraph.images import Picture
from gazegraph.images.names import UNKNOWN_SCREEN
from gazegraph.pipeline.clip_views import clip_frame
from gazegraph.pipeline.trial import Trial, joined
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.regions import Region
from gazegraph.rois.snapshot import Snapshot, X, Y

if TYPE_CHECKING:
    from gazegraph.clips.stills import ClipFrame

MISSING = "Image not found. Give its folder with --images."
UNPLACED = "The image's place is unknown, so this is the bare screen. Give --placement."
DAMAGED = "The image's file cannot be read."
_LONGEST_PX = 1600
_GREY = 128


@dataclass(frozen=True)
class ScreenPicture:
    """The screenshot of a trial's first frame, with the pictures that have changed since."""

    box: Box
    screenshot: tuple[Rect, bytes] | None
    gone: tuple[Box, ...]
    pictures: tuple[tuple["Picture | ClipFrame", tuple[float, float], Affine], ...]
    """Each with the size of its pixels in the trial, and its placement."""

    def load(self) -> Pixels:
        x0, y0, x1, y1 = self.box
        scale = min(_LONGEST_PX / max(x1 - x0, y1 - y0), 1)
        size = max(round(scale * (x1 - x0)), 1), max(round(scale * (y1 - y0)), 1)
        canvas = np.full((size[1], size[0], 3), _GREY, np.uint8)
        to_canvas = scale, 0, -scale * x0, 0, scale, -scale * y0

        def paste(pixels: Pixels, extent: Sequence[float], placement: Affine) -> None:
            fit = extent[0] / pixels.shape[1], 0, 0, 0, extent[1] / pixels.shape[0], 0
            matrix = np.reshape(composed(to_canvas, composed(inverted(placement), fit)), (2, 3))
            cv2.warpAffine(pixels, matrix, size, canvas, borderMode=cv2.BORDER_TRANSPARENT)

        if self.screenshot is not None:
            (left, top, *extent), jpeg = self.screenshot
            shot = np.array(Image.open(io.BytesIO(jpeg)).convert("RGB"))
            canvas[:] = shot[0, 0]
            paste(shot, extent, (1, 0, -left, 0, 1, -top))
            for a, b, c, d in self.gone:
                left, top = map(round, mapped(to_canvas, a - 2, b - 2))
                right, bottom = map(round, mapped(to_canvas, c + 2, d + 2))
                canvas[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)] = shot[0, 0]
        for picture, own, placement in self.pictures:
            with suppress(GazegraphError):  # the study's notes name a damaged image
                paste(picture.load(), own, placement)
        return canvas


def screen_box(trial: Trial) -> Box:
    """Return the screen or, where its size is unknown, the part of it that the stimuli take."""
    if trial.screen.size_px is not None:
        return 0.0, 0.0, *trial.screen.size_px
    corners = [corner for _, r in trial.outlines(None) for corner in (r.box[:2], r.box[2:])]
    points = corners or [(fixation.x, fixation.y) for fixation in trial.fixations]
    return layers.frame(None, np.array(points).reshape(-1, 2), trial.px_per_degree)


def fullest_s(trial: Trial) -> float:
    """Return a closed trial's last instant with the most pictures on, which shows it best."""
    ends_s = (offset_s for viewing in trial.viewings for _, offset_s in viewing.periods)
    instants_s = {min(math.nextafter(end_s, -math.inf), trial.end_s) for end_s in ends_s}
    pictures = [viewing for viewing in trial.viewings if viewing.stimulus.extent]
    return max(instants_s, key=lambda at_s: (sum(v.was_on(at_s) for v in pictures), at_s))


def is_unplaced(viewing: Viewing) -> bool:
    """Say whether its gaze is in screen pixels, for want of the image's place on the screen."""
    return viewing.stimulus.extent is None and "unplaced_image" in viewing.trial.faults


def absences(
    trial: Trial, time_s: float, picture_of: Callable[[Viewing], Picture | None], box: Box
) -> list[Shape]:
    """Return a remark for each picture that was on but is not drawn, which says why."""
    places, remarks = {v: region.box for v, region in trial.outlines(time_s)}, []
    for viewing in (v for v in trial.viewings if v.was_on(time_s) and names_file(v.stimulus)):
        if is_unplaced(viewing):
            text = UNPLACED
        elif not trial.screenshot and not (clip_frame(viewing, time_s) or picture_of(viewing)):
            text = MISSING
        else:
            continue
        remarks.append(layers.remark(text, box if trial.is_one_image else places.get(viewing, box)))
    return remarks


def title(trial: Trial) -> str:
    """Return a trial's images or, where it has none, the names of its stimuli."""
    images = (viewing.stimulus.image for viewing in trial.viewings if names_file(viewing.stimulus))
    return joined(images) or joined(viewing.name for viewing in trial.stimuli) or "No image"


def names_file(stimulus: Stimulus) -> bool:
    """Say whether it is an image, and not a screen that has none."""
    return bool(stimulus.image) and not stimulus.image.startswith(UNKNOWN_SCREEN)


def screen_picture(
    trial: Trial, time_s: float, picture_of: Callable[[Viewing], Picture | None]
) -> ScreenPicture:
    shot = trial.screenshot
    first = {
        v: r for v, r in trial.outlines(None) if shot and v.periods[0][0] <= shot.time_s + 0.005
    }
    gone = tuple(region.box for viewing, region in first.items() if not viewing.was_on(time_s))
    pictures = tuple(
        (picture, extent, tuple(viewing.placement(viewing.periods[0][0])))
        for viewing in trial.viewings
        if viewing.was_on(time_s) and (extent := viewing.stimulus.extent)
        if (
            picture := clip_frame(viewing, time_s)
            or (picture_of(viewing) if gone or viewing not in first else None)
        )
    )
    return ScreenPicture(
        screen_box(trial), (shot.rect, shot.jpeg) if shot else None, gone, pictures
    )


def backdrop(
    trial: Trial, time_s: float, picture_of: Callable[[Viewing], Picture | None]
) -> "Picture | ClipFrame | ScreenPicture | None":
    """Return what a trial is drawn over: its one image, or its whole screen."""
    if not trial.is_one_image:
        return screen_picture(trial, time_s, picture_of)
    only = trial.viewings[0]
    return None if is_unplaced(only) else clip_frame(only, time_s) or picture_of(only)


def on_screen(graph: Snapshot, viewing: Viewing, time_s: float) -> Snapshot:
    """Return a picture's graph in screen pixels, as the picture lay at an instant."""
    rows, degree = graph.rows.copy(), viewing.trial.px_per_degree
    back = inverted(viewing.placement(time_s))
    rows[:, X], rows[:, Y] = mapped(back, rows[:, X], rows[:, Y])
    outlines = {
        roi: tuple(np.column_stack(mapped(back, ring[:, X], ring[:, Y])) for ring in rings)
        for roi, rings in graph.outlines.items()
    }
    return replace(graph, rows=rows, outlines=outlines, px_per_degree=(degree, degree), size=None)


def stimuli(outlines: Iterable[Region], box: Box, current: Container[str] = ()) -> list[Shape]:
    """Return the stimuli's outlines, with their names above them, where they cover no text."""
    own = list(outlines)
    return layers.regions(own, current) + layers.region_names(own, box, current, above=True)


def stimulus_arrows(
    outlines: Mapping[str, Region], moves: Counter[tuple[str, str]], box: Box
) -> list[Shape]:
    """Return an arrow for each transition between two stimuli, as thick as its count."""
    unit, most, drawn = (box[2] - box[0]) / 100, max([3, *moves.values()]), []
    centres = {
        name: complex(r.box[0] + r.box[2], r.box[1] + r.box[3]) / 2 for name, r in outlines.items()
    }
    for (source, target), count in moves.items():
        if source in centres and target in centres and (step := centres[target] - centres[source]):
            start, end = centres[source] + step / 4, centres[target] - step / 4
            width, head = unit * (0.22 + count / most), unit * (1.2 + 1.4 * count / most)
            drawn.append(shapes.arrow(start, end, width, head, roi_colour(source) + "ff"))
    return list(drawn)
