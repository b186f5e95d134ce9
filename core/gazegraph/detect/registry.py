"""Detectors by name."""

from functools import cache

from skimage import data
from skimage.feature import Cascade

from gazegraph.arrays import Pixels
from gazegraph.detect.search import Detector
from gazegraph.detect.whole import WholeImageDetector
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Detection


def _faces(image: Pixels) -> list[Detection]:
    cascade = Cascade(data.lbp_frontal_face_cascade_filename())
    side = min(image.shape[:2])
    found = cascade.detect_multi_scale(image, 1.25, 1.3, (48, 48), (side, side))
    return [
        Detection("face", f["c"], f["r"], f["c"] + f["width"], f["r"] + f["height"], 1.0)
        for f in found
    ]


@cache
def get_detector(name: str) -> Detector:
    if name != "face":
        raise GazegraphError(f'there is no detector "{name}". Choose face.')
    return WholeImageDetector(_faces)
