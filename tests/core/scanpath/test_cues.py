import numpy as np
import pytest
from PIL import Image

from gazegraph import GazegraphError
from gazegraph.images import Picture
from gazegraph.scanpath.lspi_state import start_state
from gazegraph.scanpath.paper import judd
from gazegraph.scanpath.paper.objects import Masks
from gazegraph.scanpath.paper.saliency import image_signature, itti
from gazegraph.scanpath.paper.superpixels import paper_field, two_hops
from gazegraph.scanpath.recipe import Recipe

NOISE = np.random.default_rng(0).integers(100, 140, (600, 800, 3), dtype=np.uint8)


def peak(values):
    row, column = np.unravel_index(values.argmax(), values.shape)
    return (column + 0.5) / values.shape[1], (row + 0.5) / values.shape[0]


def test_each_of_ittis_maps_finds_its_own_odd_one_out():
    rgb = np.full((150, 200, 3), 0.5, np.float32)
    rgb[32:44, 44:56] = 0.9, 0.3, 0.3
    rgb[106:118, 144:156] = 1
    maps = itti(rgb)
    assert peak(maps["colour"]) == pytest.approx((0.25, 0.25), abs=0.04)
    assert peak(maps["intensity"]) == pytest.approx((0.75, 0.75), abs=0.04)
    assert peak(maps["orientation"]) == pytest.approx((0.75, 0.75), abs=0.06)


def test_a_small_rare_patch_is_salient_to_the_other_models():
    rgb = np.float32(NOISE[:150, :200] / 255)
    rgb[32:44, 144:156] = 1, 1, 0
    rarity = judd.colour_statistics(rgb)["rarity of colour 3"]
    for values in (image_signature(rgb), judd.torralba(judd.subband_energy(rgb))):
        assert peak(values) == pytest.approx((0.75, 0.25), abs=0.05)
    assert rarity[38, 150] > 2 * np.median(rarity)


def test_stripes_fall_in_the_subband_of_their_scale_and_angle():
    stripes = np.cos(2 * np.pi * np.arange(200) / 8, dtype=np.float32)
    energy = judd.subband_energy(np.tile(stripes[:, None], (150, 1, 3)))
    assert max(energy, key=lambda name: energy[name].mean()) == "subband 2 at 0"


def test_the_horizon_lies_between_sky_and_ground():
    rgb = np.zeros((150, 200, 3), np.float32)
    rgb[:45, :, 2] = 1
    assert peak(judd.horizon(rgb))[1] == pytest.approx(0.3, abs=0.01)


def test_two_hops_reach_a_neighbours_neighbour():
    assert two_hops(np.arange(6)[None])[1].tolist() == [True] * 4 + [False] * 2


def test_blobs_and_the_prior_on_shifts_follow_the_papers_formulas():
    field = paper_field(NOISE, (24, 24), {"face": np.array([[0.25, 0.5]])}, {}, second_set=False)
    x, y = field.points_deg * 24
    assert 250 <= len(x) <= 350
    blob = np.exp(-((x - 200) ** 2 + (y - 300) ** 2) / (2 * 48**2))
    assert field.cues[field.names.index("semantic/face")] == pytest.approx(blob, abs=1e-4)
    cauchy = ((x - x[7]) ** 2 + (y - y[7]) ** 2 + 60**2) ** -1.5
    assert start_state(field).after(7).features[-2] == pytest.approx(cauchy * 60**3, rel=1e-3)


@pytest.mark.parametrize("pixels", [NOISE, NOISE[:1, :1], NOISE[:2], 0 * NOISE[:90, :90]])
def test_all_of_the_papers_cues_run_from_0_to_1_on_any_image(pixels):
    field = paper_field(pixels, (24, 24), {}, {}, second_set=True)
    assert len(field.names) == 3 + 13 + 11 + 1 + 1 + 1
    assert np.all((field.cues >= 0) & (field.cues <= 1.001))


@pytest.fixture
def picture(tmp_path):
    Image.fromarray(NOISE[:60, :80]).save(tmp_path / "a.jpg")
    (tmp_path / "masks").mkdir()
    return Picture(tmp_path / "a.jpg")


@pytest.mark.parametrize(
    ("value", "kind"), [(np.uint8(255), "object"), (np.uint8(1), "object"), (np.uint16(2), "face")]
)
def test_a_mask_gives_its_regions_centres(tmp_path, picture, value, kind):
    mask = np.zeros((60, 80), value.dtype)
    mask[10:20, 10:30] = mask[40:50, 50:70] = value
    Image.fromarray(mask).save(tmp_path / "masks" / "a.png")
    objects = Masks(tmp_path / "masks").objects(picture)
    assert objects.pop(kind).tolist() == [[0.25, 0.25], [0.75, 0.75]]
    assert not any(map(len, objects.values()))


def test_a_mask_may_be_painted_dark_on_a_clear_ground(tmp_path, picture):
    mask = np.zeros((60, 80, 4), np.uint8)
    mask[10:20, 10:30, 3] = 255
    Image.fromarray(mask).save(tmp_path / "masks" / "a.png")
    assert Masks(tmp_path / "masks").objects(picture)["object"].tolist() == [[0.25, 0.25]]


@pytest.mark.parametrize(("name", "message"), [("b.png", "has no mask"), ("a.png", "is 60x80")])
def test_a_missing_or_misshapen_mask_is_refused(tmp_path, picture, name, message):
    Image.new("L", (60, 80)).save(tmp_path / "masks" / name)
    with pytest.raises(GazegraphError, match=message):
        Masks(tmp_path / "masks").objects(picture)


def test_the_detectors_put_a_blob_on_a_real_face(tmp_path):
    from skimage.data import astronaut

    Image.fromarray(astronaut()).save(tmp_path / "a.png")
    field = Recipe("paper-judd", "detectors").field(Picture(tmp_path / "a.png"), (24, 24))
    face, corner = field.place_of(np.array([(224.0, 118), (10, 10)]))
    blobs = field.cues[field.names.index("semantic/face")]
    assert blobs[face] > 0.8 > 0.1 > blobs[corner]


@pytest.mark.semantic
def test_detr_adds_persons_and_cars(tmp_path):
    pytest.importorskip("transformers")
    from skimage.data import astronaut

    Image.fromarray(astronaut()).save(tmp_path / "a.png")
    field = Recipe("paper-judd", "detr").field(Picture(tmp_path / "a.png"), (24, 24))
    cues = dict(zip(field.names, field.cues.max(axis=1), strict=True))
    assert cues["semantic/person"] > 0.8
    assert cues["semantic/car"] == 0
