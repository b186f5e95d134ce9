"""Where an image's objects are, by kind. Centres run from 0 to 1 across the image."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from gazegraph._utils.arrays import Bools, Floats, Pixels
from gazegraph.cues.maps import ATTRIBUTES
from gazegraph.errors import GazegraphError
from gazegraph.images import ImageFolder, Picture

Objects = dict[str, Floats]


def region_centres(mask: Bools) -> Floats:
    """Return the centre of each connected region, as rows of x and y."""
    if not mask.any():
        return np.empty((0, 2))
    centres: Floats = np.asarray(cv2.connectedComponentsWithStats(mask.astype(np.uint8))[3], float)
    return (centres[1:] + 0.5) / mask.shape[::-1]


def detected(pixels: Pixels, kinds: dict[str, tuple[str, ...]]) -> Objects:
    """Run each detector in `kinds`, and keep the labels that are listed for it."""
    from gazegraph.detect import detect, get_detector

    objects = {}
    for detector, labels in kinds.items():
        boxes = detect(pixels, get_detector(detector), cues=False)
        for label in labels:
            sums = [(box.x0 + box.x1, box.y0 + box.y1) for box in boxes if box.label == label]
            objects[label] = np.reshape(sums, (-1, 2)) / 2 / pixels.shape[1::-1]
    return objects


@dataclass(frozen=True)
class Masks:
    """A user's masks, named as their images are.

    Each subfolder is a kind of object, whose masks are read as those of an ROI file. With no
    subfolders there is one kind, or, in a 16-bit file, one for each bit in OSIE's order.
    """

    folder: Path

    @cached_property
    def _all(self) -> ImageFolder:
        return ImageFolder(self.folder)

    @cached_property
    def _kinds(self) -> dict[str, ImageFolder]:
        inside = (path.relative_to(self._all.root).parts for path in self._all.paths)
        names = sorted({parts[0] for parts in inside if len(parts) > 1})
        return {name: ImageFolder(self.folder / name) for name in names}

    def objects(self, picture: Picture) -> Objects:
        name = f"{picture.path.parent.name}/{picture.path.stem}"
        files = {kind: found.find(name) for kind, found in self._kinds.items()}
        files = files or {"object": self._all.find(name)}
        if not any(files.values()):
            raise GazegraphError(
                f'the image "{picture.path.name}" has no mask in "{self.folder}". '
                f'Add "{picture.path.stem}.png" there, all black if it has no objects.'
            )
        objects = {kind: np.empty((0, 2)) for kind in files}
        for kind, file in files.items():
            if file is None:
                continue
            _check_shape(Picture(file), picture)
            with Image.open(file) as stored:
                if stored.mode.startswith("I") and not self._kinds:
                    bits = np.asarray(stored)
                    return {
                        a: region_centres(bits & (1 << i) > 0) for i, a in enumerate(ATTRIBUTES)
                    }
            objects[kind] = region_centres(Picture(file).as_mask())
        return objects


def _check_shape(mask: Picture, picture: Picture) -> None:
    (width, height), (image_width, image_height) = mask.size, picture.size
    if not np.isclose(width / height, image_width / image_height, rtol=0.02):
        raise GazegraphError(
            f'the mask "{mask.path}" is {width}x{height}, but its image is '
            f"{image_width}x{image_height}. Save it in the image's shape."
        )
