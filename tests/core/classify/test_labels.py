import pytest

from gazegraph import GazegraphError
from gazegraph.classify.examples import read_labels

IMAGES = ["a.jpg", "a.png", "cat.jpg", "happy/1.jpg", "sad/1.jpg"]


def labels_from(folder, rows, notes):
    (folder / "labels.csv").write_text(f"image,label\n{rows}")
    return read_labels(folder / "labels.csv", IMAGES, notes)


def test_a_label_goes_to_its_own_image_and_the_rest_is_named(tmp_path):
    rows, notes = "a.jpg,x\nstimuli/cat.jpg,y\nC:\\lab\\sad\\1.JPG,z\ndog.jpg,y\n", []
    assert labels_from(tmp_path, rows, notes) == {"a.jpg": "x", "cat.jpg": "y", "sad/1.jpg": "z"}
    assert notes[0].endswith('not viewed: "dog.jpg".')
    assert notes[1].endswith('lack of a label: "a.png", "happy/1.jpg".')


def test_a_name_that_fits_two_images_is_refused(tmp_path):
    with pytest.raises(GazegraphError, match=r'could be "a\.jpg" or "a\.png"'):
        labels_from(tmp_path, "a,x\n", [])
