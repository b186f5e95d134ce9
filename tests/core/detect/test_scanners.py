import cv2
import numpy as np
import pytest
from skimage import data
from skimage.feature import Cascade

from gazegraph.detect.cascade import FaceCascade
from gazegraph.detect.filters import Filters
from gazegraph.detect.hog import CHANNELS, hog
from gazegraph.detect.pyramid import Pyramid, Tile
from gazegraph.detect.scanner import COLUMN, ROW, SCORE
from portrait import IMAGE


def rgb(grey):
    return np.dstack([grey.astype(np.uint8)] * 3)


@pytest.mark.parametrize("level", [12, 19, 31])
def test_a_tile_is_sampled_where_its_cells_lie(level):
    y, x = np.mgrid[:150, :200]
    for ramp, axis, first_cell in ((x, 0, 4), (y, 1, 3)):
        pyramid = Pyramid(rgb(ramp))
        cells = pyramid.pixels(Tile(level, 3, 4, 8, 9), 1, 0).mean(axis=axis)
        centres = (first_cell + np.arange(5) + 0.5) * 2 ** (level / 12) - 0.5
        assert cells == pytest.approx(centres, abs=0.01)


@pytest.mark.parametrize(("degrees", "signed"), [(0, 0), (40, 2), (180, 9), (300, 15)])
def test_an_even_gradient_fills_its_own_orientation(degrees, signed):
    y, x = np.mgrid[-75:75, -100:100]
    along = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    pyramid = Pyramid(rgb((128 + 4 * along).clip(0, 255)))
    cell = hog(pyramid, Tile(24, 18, 25, 19, 26))[0, 0]
    # Each of four blocks gives the clipped 0.2, and their sum is halved.
    expected = np.zeros(27)
    expected[[signed, 18 + signed % 9]] = 0.4
    assert cell[:27] == pytest.approx(expected, abs=0.03)


def test_a_cell_is_the_same_in_any_tile():
    pyramid = Pyramid(IMAGE)
    whole = hog(pyramid, Tile(17, -2, -2, 70, 70))
    assert hog(pyramid, Tile(17, 10, 20, 19, 27)) == pytest.approx(whole[12:21, 22:29], abs=1e-4)
    assert whole[0, 0].nonzero()[0].tolist() == [CHANNELS - 1]


def test_filters_give_the_peaks_of_a_plain_correlation():
    weights = np.zeros((5, 3, 4, CHANNELS), np.float32)
    weights[4] = np.random.default_rng(0).normal(size=weights.shape[1:])
    filters = Filters(weights, np.array([-2.0, 0, 2, 3, 50]), 0)
    pyramid = Pyramid(IMAGE)
    cells = hog(pyramid, Tile(24, 5, 8, 17, 21))
    scores = [
        [(cells[i : i + 3, j : j + 4] * weights[4]).sum() + 50 for j in range(10)]
        for i in range(10)
    ]
    row, column = np.add(np.unravel_index(np.argmax(scores), (10, 10)), (5, 10))
    found = filters.scan(pyramid, Tile(24, 5, 10, 15, 20))
    best = found[found[:, SCORE].argmax()]
    assert best[[SCORE, ROW, COLUMN]] == pytest.approx([np.max(scores), row, column], abs=1e-3)
    assert best[:4] / pyramid.cell_px(24) == pytest.approx([column - 2, row, column + 2, row + 3])


def test_the_cascade_accepts_the_windows_that_scikit_image_does():
    grey = cv2.resize(IMAGE[..., 1], (128, 128), interpolation=cv2.INTER_AREA)
    theirs = Cascade(data.lbp_frontal_face_cascade_filename()).detect_multi_scale(
        grey.astype(np.float32), 2, 1, (24, 24), (25, 25), 0, 2
    )
    ours = np.argwhere(FaceCascade().margins(grey.astype(np.float64))).tolist()
    assert ours
    assert ours == sorted([face["r"], face["c"]] for face in theirs)
