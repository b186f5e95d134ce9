import os
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from safetensors.numpy import save_file
from skimage import data as photographs

import gazegraph
from gazegraph import GazegraphError
from gazegraph.classify.evidence import Inspection
from gazegraph.cues import backbone
from gazegraph.cues.cache import get_cues
from gazegraph.cues.hub import hub_file
from gazegraph.detect.prepared import prepare_objects
from gazegraph.images import Picture
from looks import FACE, graph_of, save_turned


@pytest.mark.semantic
@pytest.mark.slow
def test_the_features_are_those_of_transformers():
    transformers, torch = map(pytest.importorskip, ("transformers", "torch"))
    pixels = photographs.astronaut()[:, 100:400]
    batch = torch.from_numpy(backbone.network_input(pixels).transpose(2, 0, 1)[None])
    with torch.inference_mode():
        theirs = transformers.Dinov2Model.from_pretrained(backbone.HUB_NAME)(batch)
    expected = theirs.last_hidden_state[0, 1:].numpy().reshape(36, 21, 384)
    np.testing.assert_allclose(backbone.load()(pixels), expected, rtol=1e-3, atol=1e-3)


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


@pytest.mark.semantic
@pytest.mark.slow
def test_prepared_objects_name_what_was_looked_at_on_a_resized_image(tmp_path):
    pytest.importorskip("transformers")
    Image.fromarray(photographs.chelsea()).save(tmp_path / "cat.png")
    prepare_objects(tmp_path / "cat.png")
    found = Inspection(Picture(tmp_path / "cat.png")).update(
        graph_of((500, 300), size=(902, 600)).snapshot()
    )
    (cat,) = (box for box in found.detections if box.label == "cat")
    assert cat.x1 > 700 and cat.y1 > 500


def test_a_folder_supplies_the_model_or_says_what_is_wrong_with_it(tmp_path):
    backbone.Backbone(str(hub_file(backbone.HUB_NAME, backbone.FILE_NAME).parent))
    with pytest.raises(GazegraphError, match=r"cannot be loaded.*GAZEGRAPH_DINOV2"):
        backbone.Backbone(str(tmp_path))
    save_file({"layernorm.weight": np.ones(384, np.float32)}, tmp_path / backbone.FILE_NAME)
    with pytest.raises(GazegraphError, match=r"not the DINOv2-small.*GAZEGRAPH_DINOV2"):
        backbone.Backbone(str(tmp_path))


@pytest.mark.slow
def test_a_hub_that_never_answers_is_not_waited_for(tmp_path):
    code = "from gazegraph.cues import backbone, hub; hub._ANSWER_S = 0.3; backbone.load()"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_ETAG_TIMEOUT": "1000",
            backbone.FOLDER_VARIABLE: "",
        }
        done = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | settings, capture_output=True, text=True
        )
    assert "DINOv2 cannot be downloaded" in done.stderr
