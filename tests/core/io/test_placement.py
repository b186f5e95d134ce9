import pytest
from PIL import Image

from gazegraph import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.images import ImageFolder
from gazegraph.images.finding import with_file
from gazegraph.io.placement import place

SCREEN, IMAGE = Screen((1920, 1080)), Stimulus("a.jpg", (800, 600))


@pytest.mark.parametrize(
    ("placement", "rect"),
    [
        ("center", (560, 240, 800, 600)),
        ("fit", (240, 0, 1440, 1080)),
        ("Fill", (0, 0, 1920, 1080)),
        ("10, 20, 400, 300", (10, 20, 400, 300)),
    ],
)
def test_each_placement_gives_its_rectangle(placement, rect):
    assert place(IMAGE, placement, SCREEN).rect == rect


def test_an_image_the_size_of_the_screen_needs_no_placement():
    assert place(IMAGE, None, Screen((800, 600))).rect == (0, 0, 800, 600)


@pytest.mark.parametrize(
    ("stimulus", "placement", "message"),
    [
        (IMAGE, None, "nothing says where the image lay"),
        (IMAGE, "top", '--placement is "top"'),
        (IMAGE, "0,0,0,9", "--placement is"),
        (Stimulus("a.jpg"), "center", "needs the size of the image"),
    ],
)
def test_a_place_is_never_guessed(stimulus, placement, message):
    with pytest.raises(GazegraphError, match=message):
        place(stimulus, placement, SCREEN)


def test_a_recorded_size_shows_whether_the_photo_was_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 30)).save(tmp_path / "a.jpg", exif=exif)
    images = ImageFolder(tmp_path)
    found = with_file(Stimulus("C:\\lab\\A"), images)
    assert (found.image, found.size, found.upright) == ("a.jpg", (30, 40), True)
    assert not with_file(Stimulus("a.jpg", (40, 30)), images).upright
