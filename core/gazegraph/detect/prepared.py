"""The objects that DETR found in an image, kept beside its cue maps."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from gazegraph.cues.cache import find_stored, prepare
from gazegraph.cues.maps import Arrays
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from gazegraph.inputs import Detection


def _compute_objects(picture: Picture) -> Arrays:
    from gazegraph.detect import detect, get_detector

    found = detect(picture.load(), get_detector("detr"))
    boxes = np.array([(d.x0, d.y0, d.x1, d.y1, d.score) for d in found]).reshape(-1, 5)
    return {"labels": np.array([box.label for box in found], dtype=str), "boxes": boxes}


def find_objects(picture: Picture) -> tuple[Detection, ...]:
    """Return the objects that DETR found when the image was prepared, if it was asked to."""
    if (arrays := find_stored(picture, "objects")) is None:
        return ()
    rows = zip(arrays["labels"].tolist(), arrays["boxes"].tolist(), strict=True)
    return tuple(Detection(label, *box) for label, box in rows)


def have_objects(pictures: Iterable[Picture | None]) -> set[bool]:
    """Return {True} if all images were prepared with DETR, {False} if none, or else both.

    An image that cannot be read is passed over. Whoever loads it next will name it.
    """
    found = set()
    for picture in filter(None, pictures):
        with suppress(GazegraphError):
            found.add(find_stored(picture, "objects") is not None)
    return found


def prepare_objects(path: Path) -> set[Path]:
    return prepare(path, "objects", _compute_objects)
