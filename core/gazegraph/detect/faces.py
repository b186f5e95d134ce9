"""A defined ROI for each face in a clip."""

from functools import partial
from pathlib import Path

import numpy as np

from gazegraph._utils.arrays import Pixels
from gazegraph._utils.progress import Progress, no_progress
from gazegraph._utils.versioned import load_arrays, save_arrays
from gazegraph.clips import cache
from gazegraph.clips.defined import keyframes_of, scale_of
from gazegraph.clips.detections import track_detections
from gazegraph.clips.following import Followed
from gazegraph.clips.motion import Motion
from gazegraph.detect.registry import get_detector
from gazegraph.detect.search import detect
from gazegraph.rois.regions import rectangle
from gazegraph.rois.tracks import Track

_KIND = "faces"


def _faces(rgb: Pixels) -> list[tuple[float, ...]]:
    found = detect(rgb, get_detector("face"), cues=False)
    return [(box.x0, box.y0, box.x1, box.y1) for box in found]


def _read(path: Path) -> list[Followed]:
    arrays = load_arrays(path, cache.FORMAT)
    return [Followed(int(first), arrays[str(n)]) for n, first in enumerate(arrays["firsts"])]


def face_tracks(
    motion: Motion, size: tuple[float, float] | None, progress: Progress = no_progress
) -> tuple[Track, ...]:
    """Return face_1, face_2 and so on: shot by shot, and from the left."""
    if stored := cache.find(motion.clip, _KIND, _read):
        faces = stored[1]
    else:
        faces = track_detections(motion, _faces, progress)
        arrays = {str(n): face.boxes for n, face in enumerate(faces)}
        arrays["firsts"] = np.array([face.first for face in faces])
        cache.keep(motion.clip, _KIND, partial(save_arrays, arrays=arrays, version=cache.FORMAT))
    scale, names = scale_of(motion.clip, size), (f"face_{n + 1}" for n in range(len(faces)))
    return tuple(
        Track(name, tuple(keyframes_of(motion.clip, rectangle(name, 0, 0, 1, 1), face, scale)))
        for name, face in zip(names, faces, strict=True)
    )
