import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gazegraph.cues.density import PHASES
from gazegraph.scanpath import Model, Predictor
from gazegraph.scanpath.field import grid_field
from gazegraph.scanpath.recipe import Recipe

RELEASED = Path(__file__).parents[2] / "fixtures" / "0.1.0" / "scanpath.npz"


@pytest.fixture
def field():
    """Cells of one degree. Rows 5 to 9 hold two like objects, of which the left draws gaze."""
    looks, density = np.zeros((30, 40, 2), np.float32), np.zeros((30, 40), np.float32)
    looks[..., 0] = 1
    looks[5:10, 5:10] = looks[5:10, 30:35] = 0, 1
    density[7, 7] = 1200
    return grid_field(dict.fromkeys(("density", *PHASES), density), (400, 300), (10, 10), looks)


def test_the_gaze_that_a_cell_draws_counts_for_its_whole_object_and_no_other(field):
    gaze = np.exp(field.cues[field.names.index("object/gaze")].reshape(30, 40)) - 0.01
    assert gaze[7, 9] == pytest.approx(1200 * 0.7 * math.exp(-4 / 50) / 30, rel=1e-3)
    assert (gaze[7, 10], gaze[7, 32]) == pytest.approx((0, 0), abs=0.01)


def test_history_features_tell_the_same_object_from_one_that_is_alike(field):
    past_deg = np.float32([[[32.5, 7.5], [7.5, 7.5]]])
    places = np.array([[7 * 40 + 9, 7 * 40 + 32, 7 * 40 + 10]])
    found = field.history_features(past_deg, places)
    expected = [[0.7 * math.exp(-4 / 50), 0, 0], [0.7, 0.7, 0], [0, 0.7, 0], [0.7, 0.7, 0]]
    assert found[-4:, 0] == pytest.approx(np.array(expected), abs=1e-3)
    assert field.history_features(past_deg)[..., places[0]] == pytest.approx(found)


def test_a_model_that_was_trained_without_objects_samples_as_it_did(field):
    model = replace(Model.load(RELEASED), recipe=Recipe("default", "maps"))
    assert model.viewer.focus == 1.5
    assert Predictor(model, field).path(6, 0) == Predictor(model, field.without("object")).path(
        6, 0
    )
