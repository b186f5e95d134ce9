import numpy as np
import pytest

from gazegraph import GazegraphError
from gazegraph.rois.regions import ellipse, grid, mask, polygon, rectangle


@pytest.mark.parametrize(
    ("region", "inside", "outside", "area"),
    [
        (rectangle("r", 10, 10, 20, 10), (10, 10), (30, 15), 200),
        (ellipse("e", 0, 0, 40, 20), (39, 10), (38, 2), 200 * np.pi),
        (polygon("p", [(0, 0), (10, 0), (10, 10), (5, 2), (0, 10)]), (1, 7), (5, 5), 60),
    ],
)
def test_shapes(region, inside, outside, area):
    assert region.contains(*inside)
    assert not region.contains(*outside)
    assert region.area == pytest.approx(area)


def test_a_mask_holds_exactly_its_pixels():
    inside = np.random.default_rng(0).random((12, 15)) > 0.6
    inside[:2] = False
    region = mask("m", inside)
    assert [
        [region.contains(x + 0.5, y + 0.5) for x in range(15)] for y in range(12)
    ] == inside.tolist()
    assert region.area == inside.sum()


def test_a_point_on_a_grid_line_is_in_one_cell():
    assert [cell.name for cell in grid("g", 0, 0, 100, 100, 2, 2) if cell.contains(50, 50)] == [
        "g_r2c2"
    ]


@pytest.mark.parametrize(
    "make",
    [
        lambda: rectangle("3", 0, 0, 1, 1),
        lambda: rectangle("r", 0, 0, -5, 1),
        lambda: polygon("p", [(0, 0), (1, 1)]),
        lambda: mask("m", np.zeros((3, 3), bool)),
    ],
)
def test_senseless_regions_are_refused(make):
    with pytest.raises(GazegraphError, match="ROI"):
        make()
