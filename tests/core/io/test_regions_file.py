import numpy as np
import pytest
from PIL import Image

import gazegraph
from gazegraph import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder
from gazegraph.io.regions import read_regions
from gazegraph.rois.regions import ellipse, polygon, rectangle

HEADER = "image,name,shape,left,top,width,height,points,rows,columns,mask\n"
CAT = Stimulus("cat.jpg", (40, 30))


@pytest.fixture
def defined(tmp_path):
    painted = np.zeros((30, 40), np.uint8)
    painted[10:20, 5:15] = 1
    Image.fromarray(painted).save(tmp_path / "mask.png")

    def read(text, stimulus=CAT, images=None):
        (tmp_path / "rois.csv").write_text(text)
        file = read_regions(tmp_path / "rois.csv", images)
        file.check_images()
        return [track.keyframes[0].region for track in file.on(stimulus, {})]

    return read


def test_every_shape_is_read(defined):
    rows = [
        ",box,,1,2,3,4",
        "Cat,oval,Ellipse,1,2,3,4",
        'pics/cat.jpg,roof,,,,,,"(0, 0), (10, 0), (5, 8)"',
        "cat.jpg,half,grid,,,,,,1,2",
        "cat.jpg,ear,,,,,,,,,mask.png",
        "cat.png,other,,1,2,3,4",
    ]
    box, oval, roof, left, right, ear = defined(HEADER + "\n".join(rows))
    assert (box, oval) == (rectangle("box", 1, 2, 3, 4), ellipse("oval", 1, 2, 3, 4))
    assert roof == polygon("roof", [(0, 0), (10, 0), (5, 8)])
    assert (left.box, right.box) == ((0, 0, 20, 30), (20, 0, 40, 30))
    assert (ear.box, ear.area) == ((5, 10, 15, 20), 100)


def test_a_mask_may_be_painted_dark_on_a_clear_ground(defined, tmp_path):
    clear = Image.new("RGBA", (40, 30))
    clear.paste((0, 0, 0, 255), (1, 2, 3, 4))
    clear.save(tmp_path / "clear.png")
    assert defined("name,mask\na,clear.png")[0].box == (1, 2, 3, 4)


def test_corners_and_decimal_commas(defined):
    box, roof = defined('ROI;x0;y0;x1;y1;points\na;1,5;2;4;6;\nb;;;;;"0 0; 9,5 0; 5 8"\n')
    assert (box.box, roof.points[1]) == ((1.5, 2, 4, 6), (9.5, 0))


def test_an_images_own_roi_replaces_the_common_one_of_its_name(defined):
    text = HEADER + ",a,,0,0,1,1\ncat.jpg,a,,0,0,2,2\n"
    assert [region.area for region in defined(text)] == [4]
    assert [region.area for region in defined(text, Stimulus("dog.jpg"))] == [1]


@pytest.mark.parametrize(
    ("rows", "stimulus", "message"),
    [
        (",a,star,1,2,3,4", CAT, 'row 2 .* "star" is no shape'),
        (",a,,1,2,3", CAT, "row 2 .* no place"),
        (",a,,1,2,0,4", CAT, "size above 0"),
        (",a,,0.1,0.2,0.3,0.4", CAT, "less than a pixel"),
        (",7,,1,2,3,4", CAT, "put a letter"),
        (",a,,1,2,3,4\n,a,,5,6,7,8", CAT, "row 3: .* its own name"),
        (",a,,,,,,0 0; 1 1", CAT, "3 or more corners"),
        (",a,grid,,,,,,1000,1000", CAT, "10000 cells"),
        (",a,grid,,,,,,2,2", Stimulus("cat.jpg"), "size is unknown"),
        (",a,,,,,,,,,mask.png", Stimulus("cat.jpg", (80, 60)), "is 40 x 30, but the image"),
        (",a,,,,,,,,,gone.png", CAT, "cannot be read"),
        ("", CAT, "no ROIs"),
    ],
)
def test_a_mistake_is_refused_with_its_row(defined, rows, stimulus, message):
    with pytest.raises(GazegraphError, match=message):
        defined(HEADER + rows, stimulus)


def test_a_misspelt_image_is_refused_where_the_images_are_known(defined, tmp_path):
    with pytest.raises(GazegraphError, match=r'row 2 .* "musk\.png" is not in'):
        defined(HEADER + "musk.png,a,,1,2,3,4", images=ImageFolder(tmp_path))


def test_the_rois_reach_the_tables(defined, tmp_path):
    defined(HEADER + "cat,box,,0,0,20,20")
    (tmp_path / "s.csv").write_text("image,x,y,duration_ms\ncat.jpg,9,9,200\ncat.jpg,99,9,300\n")
    study = gazegraph.analyze(tmp_path / "s.csv", px_per_degree=30, rois=tmp_path / "rois.csv")
    assert study.visits.set_index("roi").dwell_ms["box"] == pytest.approx(200)


def test_a_row_that_held_live_before_its_variable_came_up_is_named(tmp_path):
    (tmp_path / "rois.csv").write_text('name,x0,y0,x1,y1,Block,contrast\na,0,0,9,9,B,"0,5"\n')
    file, facts = read_regions(tmp_path / "rois.csv"), {"block": "B", "contrast": "0.5"}
    file.expect(["contrast"])
    assert file.on(CAT, {"contrast": "0.5"})
    file.expect(facts)
    assert file.on(CAT, facts)
    (note,) = file.unused()
    assert '"Block" also held before' in note
