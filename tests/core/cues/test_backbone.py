import numpy as np
import pandas as pd
import pytest
from PIL import Image
from skimage import data as photographs

import gazegraph
from gazegraph import GazegraphError
from gazegraph.classify.evidence import Inspection
from gazegraph.cues import backbone
from gazegraph.cues.cache import get_cues, prepare
from gazegraph.images import Picture
from looks import FACE, graph_of, save_turned

pytestmark = pytest.mark.semantic
transformers = pytest.importorskip("transformers")
torch = pytest.importorskip("torch")


def test_the_face_map_peaks_on_the_face_of_a_grey_16_bit_image_that_is_stored_turned(tmp_path):
    grey = photographs.astronaut()[:384].mean(axis=2).astype(np.uint16) << 8
    face = get_cues(Picture(save_turned(grey, tmp_path / "a.png"))).maps["face"]
    row, column = np.unravel_index(face.argmax(), face.shape)
    assert face.shape == (24, 32)
    assert (16 * column + 8, 16 * row + 8) == pytest.approx(FACE, abs=50)
    assert face.max() > 0.8 and np.median(face) < 0.05


def test_real_images_and_gaze_give_the_labelled_verdicts(data, tmp_path):
    """The shipped weights have seen these images, so this tests the wiring and not the accuracy."""
    fixations = pd.read_csv(data / "osie" / "fixations.csv")
    fixations[fixations.image <= "1002.jpg"].to_csv(tmp_path / "gaze.csv", index=False)
    study = gazegraph.analyze(tmp_path / "gaze.csv", data / "osie" / "images", px_per_degree=24)
    assert study.images[["verdict", "model"]].values.tolist() == [
        ["non_action", "semantic"],
        ["action", "semantic"],
    ]


@pytest.mark.slow
def test_prepared_objects_name_what_was_looked_at_on_a_resized_image(tmp_path):
    Image.fromarray(photographs.chelsea()).save(tmp_path / "cat.png")
    prepare(tmp_path / "cat.png", objects=True)
    found = Inspection(Picture(tmp_path / "cat.png")).update(graph_of((500, 300), size=(902, 600)))
    (cat,) = (box for box in found.detections if box.label == "cat")
    assert cat.x1 > 700 and cat.y1 > 500


def test_a_folder_without_the_model_or_with_another_says_how_to_supply_it(tmp_path, monkeypatch):
    monkeypatch.setenv(backbone.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(GazegraphError, match=r"cannot be loaded.*GAZEGRAPH_DINOV2"):
        backbone.Backbone()
    small = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.Dinov2Model(transformers.Dinov2Config(**small)).save_pretrained(tmp_path)
    with pytest.raises(GazegraphError, match=r"not the DINOv2-small.*GAZEGRAPH_DINOV2"):
        backbone.Backbone()
