import numpy as np
import pytest
from PIL import Image

from gazegraph import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder, Picture


def test_a_turned_and_mirrored_image_maps_both_ways():
    turned = Stimulus("a", (400, 200), (100, 100, 200, 100), rotation_deg=90)
    assert turned.to_screen(0.0, 0.0) == pytest.approx((250, 50))  # top left goes to top right
    mirrored = Stimulus("a", (400, 200), (100, 100, 200, 100), 90, (True, False))
    assert mirrored.to_image(250.0, 50.0) == pytest.approx((400, 0))


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [
        (np.full((2, 3), 200, np.uint8), 200),
        (np.full((2, 3), 200 * 257, np.uint16), 200),
        (np.zeros((2, 3, 4), np.uint8), 128),
    ],
)
def test_grey_deep_and_transparent_images_load_as_rgb(tmp_path, pixels, expected):
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert Picture(tmp_path / "a.png").load().tolist() == np.full((2, 3, 3), expected).tolist()


def test_exif_orientation_is_applied_only_where_it_was_seen(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (30, 20)).save(tmp_path / "a.jpg", exif=exif)
    for upright, size in (True, (20, 30)), (False, (30, 20)):
        picture = Picture(tmp_path / "a.jpg", upright)
        assert picture.size == picture.load().shape[1::-1] == size


def test_images_are_found_by_the_names_that_recordings_use(tmp_path):
    for name in "Café.PNG", "happy/1.png", "sad/1.png", "._Café.PNG":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("not an image")
    folder = ImageFolder(tmp_path)
    assert [folder.name(path) for path in folder.paths] == ["Café.PNG", "happy/1.png", "sad/1.png"]
    assert folder.find("cafe\u0301") == folder.find(r"C:\stim\café.png") == tmp_path / "Café.PNG"
    assert folder.find(r"D:\x\sad\1.png") == tmp_path / "sad/1.png"
    with pytest.raises(GazegraphError, match="could be"):
        folder.find("1.png")
    with pytest.raises(GazegraphError, match="cannot be read"):
        Picture(folder.paths[0]).load()


@pytest.mark.parametrize("upright", [True, False])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_tiff_is_turned_once_as_psychopy_shows_it(tmp_path, compression, upright):
    stored = np.arange(6, dtype=np.uint8).reshape(2, 3)
    Image.fromarray(stored).save(tmp_path / "a.tif", tiffinfo={274: 6}, compression=compression)
    picture = Picture(tmp_path / "a.tif", upright)
    assert picture.size == (2, 3)
    assert picture.load()[..., 0].tolist() == [[3, 0], [4, 1], [5, 2]]


@pytest.mark.parametrize(
    ("levels", "kind"),
    [
        ([0, 0.2, 1], "f4"),
        ([-1, -0.6, 1], "f4"),
        ([0, 51, 255], "f4"),
        ([0, 819, 4095], "u2"),
        ([0, 13107, 65535], "u2"),
    ],
)
def test_a_deep_tiff_is_scaled_from_its_range(tmp_path, levels, kind):
    Image.fromarray(np.array([levels], kind)).save(tmp_path / "a.tif")
    assert Picture(tmp_path / "a.tif").load()[0, :, 0].tolist() == [0, 51, 255]
