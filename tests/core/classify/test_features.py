import math

import numpy as np
import pytest

from gazegraph.classify.action import interacting_pair, judge
from gazegraph.classify.bias import eyes_to_mouth, face_to_body
from gazegraph.classify.detector_features import DETECTOR_FEATURES, Surfaces, detector_features
from gazegraph.classify.evidence import Evidence, Found
from gazegraph.classify.features import FEATURES
from gazegraph.cues.maps import with_content
from gazegraph.inputs import Detection, Verdict
from looks import graph_of

A, B, C = (80, 80), (400, 80), (240, 400)


def look_at(*fixations):
    return graph_of(*fixations).snapshot()


def cues_with(face, gazed):
    maps = {name: np.zeros((16, 16), np.float32) for name in ("face", "gazed", "motion")}
    for name, (x, y) in (("face", face), ("gazed", gazed)):
        maps[name][y // 32 - 1 : y // 32 + 2, x // 32 - 1 : x // 32 + 2] = 1
    return with_content(maps, np.ones((16, 16, 384), np.float32))


def test_the_papers_feature_is_the_key_pairs_interaction_weighed_by_its_transitions():
    # P(B | A) = 2/3 and P(A | B) = 1, from five transitions out of the pair.
    values = FEATURES["interaction"].of(look_at(A, B, A, B, A, C), Evidence())
    assert values == pytest.approx([5 / 3 * 5 / 25, 5 / 25])


def test_without_cue_maps_there_is_no_verdict_but_gaze_still_gives_the_pair():
    for evidence in (Evidence(), Evidence(found=Found((), (1.0,) * len(DETECTOR_FEATURES)))):
        assert judge(look_at(*(A, B) * 99), evidence) == Verdict(0.5, "undecided", "none", (1, 2))


def test_no_fixations_is_undecided():
    assert judge(look_at(), Evidence(cues_with(A, B))) == Verdict(0.5, "undecided", "semantic")


def test_the_pair_is_the_face_and_what_it_looks_at_if_gaze_linked_them():
    look = look_at(A, B, A, B, C, B, A)
    assert set(interacting_pair(look, Evidence(), "action")) == {1, 2}
    assert interacting_pair(look, Evidence(cues_with(C, B)), "action") == (3, 2)
    assert set(interacting_pair(look, Evidence(cues_with(C, A)), "action")) != {1, 3}
    assert interacting_pair(look, Evidence(), "non_action") is None
    assert interacting_pair(look_at(A, A), Evidence(), "action") is None


def test_the_dwell_map_puts_each_fixations_time_at_its_place():
    heat = look_at((80, 400, 0.3), (400, 80, 0.1)).dwell_map(16, 16)
    assert np.unravel_index(heat.argmax(), heat.shape) == (12, 2)
    assert (heat[8:, :8].sum(), heat[:8, 8:].sum()) == pytest.approx((0.75, 0.25), abs=1e-3)


def test_eyes_to_mouth_is_the_ratio_of_dwell_within_the_face():
    face = [Detection("face", 100, 100, 300, 300, 1.0)]
    look = look_at((150, 160, 0.4), (250, 160, 0.2), (200, 260, 0.2), (450, 450, 5.0))
    assert eyes_to_mouth(look, face) == pytest.approx([math.log(0.80 / 0.30)])
    assert eyes_to_mouth(look_at((450, 450)), face) is None
    assert eyes_to_mouth(look, []) is None


def test_the_body_is_the_person_less_the_head():
    boxes = [Detection("head", 150, 0, 250, 100, 1.0), Detection("person", 100, 0, 300, 500, 1.0)]
    look = look_at((200, 50, 0.1), (200, 300, 0.3))
    assert face_to_body(look, boxes) == pytest.approx([math.log(0.30 / 0.80)])
    assert face_to_body(look, boxes[:1]) is None


@pytest.mark.parametrize("skin", [(230, 170, 145), (105, 72, 58)], ids=["light", "dark"])
def test_signs_find_skin_under_gaze_and_leave_colour_unknown_in_a_grey_image(skin):
    pixels = np.full((512, 512, 3), (40, 60, 200), np.uint8)
    pixels[:160, :160] = skin
    look, head = look_at((*A, 0.1), (80, 400, 0.3)), [Detection("head", 0, 0, 128, 128, 0.64)]
    found = dict(
        zip(DETECTOR_FEATURES, detector_features(look, Surfaces(pixels), head), strict=True)
    )
    assert (found["head"], found["person"], found["gaze_below_head"]) == pytest.approx(
        (0.64, 0, 0.5)
    )
    assert (found["on_skin"], found["skin_in_head"]) == pytest.approx((0.5, 0.8), abs=0.05)
    grey = dict(
        zip(
            DETECTOR_FEATURES,
            detector_features(look, Surfaces(pixels[..., [1, 1, 1]]), head),
            strict=True,
        )
    )
    assert math.isnan(grey["on_skin"]) and grey["on_dark"] == pytest.approx(0, abs=0.01)
