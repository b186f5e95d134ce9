"""A short clip made from photographs that scikit-image ships, for the demo and the examples."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from skimage import data

from gazegraph._utils.arrays import Floats, Pixels
from gazegraph.clips.writing import write_clip

SIZE = (800, 450)
RATE_HZ = 25
DURATION_S = 6.0
CUT_S = 4.0


def places(time_s: float) -> dict[str, Floats]:
    """Return x, y and the radius of each thing. The cat leaves and comes back, and a cut follows.

    >>> places(0.0)["face"].tolist()
    [170.0, 225.0, 60.0]
    """
    if time_s >= CUT_S:
        return {"cup": np.array([250 + 150 * (time_s - CUT_S), 225, 70])}
    turn = 2 * np.pi * time_s / CUT_S
    return {
        "face": np.array([170 + 50 * time_s, 225 + 100 * np.sin(turn), 60 + 5 * time_s]),
        "cat": np.array([760 - 150 * np.cos(turn), 200 + 10 * time_s, 60]),
    }


def pasted(frame: Pixels, square: Pixels, x: float, y: float, radius: float) -> Pixels:
    """Return a frame with the round middle of a square picture on it."""
    scale, (rows, columns) = 2 * radius / len(square), np.ogrid[: len(frame), : frame.shape[1]]
    matrix = np.array([[scale, 0, x - radius], [0, scale, y - radius]])
    layer = cv2.warpAffine(square, matrix, frame.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    inside = (columns - x) ** 2 + (rows - y) ** 2 < radius**2
    return np.asarray(cv2.copyTo(layer, inside.view(np.uint8), frame.copy()), dtype=np.uint8)


def things() -> dict[str, Pixels]:
    return {
        "face": data.astronaut()[25:195, 140:310],
        "cat": cv2.resize(data.chelsea()[:, 100:400], (150, 150), interpolation=cv2.INTER_AREA),
        "cup": cv2.resize(data.coffee()[10:390, 90:470], (190, 190), interpolation=cv2.INTER_AREA),
    }


def frames() -> Iterator[Pixels]:
    squares = things()
    grass, wall = (
        (cv2.resize(texture, SIZE)[..., None] * 0.3 + tint).astype(np.uint8)
        for texture, tint in ((data.grass(), (40, 85, 50)), (data.brick(), (80, 100, 140)))
    )
    for time_s in np.arange(round(DURATION_S * RATE_HZ)) / RATE_HZ:
        frame = grass if time_s < CUT_S else wall
        for name, place in places(time_s).items():
            frame = pasted(frame, squares[name], *place)
        yield frame


def write_sample_clip(path: Path) -> Path:
    """Write the clip, unless the file is there."""
    return path if path.exists() else write_clip(path, frames(), RATE_HZ)
