import numpy as np
from PIL import Image

import gazegraph
from gazegraph.cues.cache import prepare
from gazegraph.detect.prepared import have_objects
from gazegraph.images import Picture
from gazegraph.report.methods import paragraph


def cup(_picture):
    return {"labels": np.array(["cup"]), "boxes": np.array([[10.0, 10, 60, 60, 0.99]])}


def test_detrs_objects_are_used_only_if_every_image_has_them(tmp_path):
    table = tmp_path / "fixations.csv"
    table.write_text("image,x,y,duration_ms\na.png,30,30,300\nb.png,30,30,300\n")
    for shade, name in enumerate(["a.png", "b.png"]):
        Image.new("RGB", (96, 96), (shade, 0, 0)).save(tmp_path / name)

    def after_preparing(name):
        prepare(tmp_path / name, "objects", cup)
        study = gazegraph.analyze(table, images=tmp_path, px_per_degree=20, detections_as_rois=True)
        labels = [box.label for scene in study.scenes.values() for box in scene.detections]
        return labels, "only some" in " ".join(study.notes), "DETR" in paragraph(study)

    assert after_preparing("a.png") == ([], True, False)
    assert after_preparing("b.png") == (["cup", "cup"], False, True)


def test_an_image_that_cannot_be_read_does_not_stop_the_others(tmp_path):
    Image.new("RGB", (96, 96)).save(tmp_path / "a.png")
    prepare(tmp_path / "a.png", "objects", cup)
    assert have_objects([Picture(tmp_path / "gone.png"), Picture(tmp_path / "a.png")]) == {True}
