import numpy as np
import pytest
from skimage import data

from gazegraph.classify.action import judge
from gazegraph.classify.evidence import Evidence
from gazegraph.cues.cache import require_cues
from gazegraph.inputs import Verdict
from looks import FACE, HELMET, graph_of


def face_on_grey():
    pixels = np.full((512, 512, 3), 128, np.uint8)
    pixels[20:200, 150:300] = data.astronaut()[20:200, 150:300]
    return pixels


def verdict_on(pixels):
    pixels = pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
    return judge(graph_of(FACE, HELMET, FACE).snapshot(), Evidence(require_cues(pixels)))


@pytest.mark.parametrize(
    "image",
    [face_on_grey, data.page, lambda: 255 * np.uint8(data.horse()), lambda: np.uint8([[128]])],
    ids=["a face on grey", "text", "a drawing", "a blank screen"],
)
def test_what_is_no_photograph_of_a_scene_is_undecided(image):
    assert verdict_on(image()) == Verdict(0.5, "undecided", "semantic", None)


def test_a_photograph_gets_a_verdict():
    assert verdict_on(data.stereo_motorcycle()[0]).verdict == "non_action"
