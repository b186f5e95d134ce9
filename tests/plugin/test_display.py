"""Where gazegraph says that a pixel lies is held against a photograph of the X screen."""

import numpy as np
import pytest
from PIL import Image

from gazegraph.drawing.palette import roi_colour
from window import in_window

pytestmark = pytest.mark.slow

PHOTOGRAPH = """
import numpy as np
from PIL import ImageGrab
from psychopy_gazegraph.coder.display import Display
from psychopy_gazegraph.coder.following import Followed
from gazegraph.geometry import Stimulus, mapped

def photographed():
    screen = np.asarray(ImageGrab.grab(xdisplay="")).astype(int)
    for channel in range(3):
        y, x = np.nonzero(2 * screen[..., channel] - screen.sum(axis=2) > 128)
        yield x.mean() + 0.5, y.mean() + 0.5

def dots(win, display, **look):
    # It is followed from elsewhere to its place, which must be where it is read to lie.
    picture = visual.ImageStim(win, "dots.png", interpolate=True, **look)
    pos, size, ori = picture.pos.copy(), picture.size.copy(), picture.ori
    picture.pos, picture.size, picture.ori = pos / 2 + size / 9, size * (0.5, 2), ori + 20
    followed, own = Followed(picture, display), Stimulus(size=picture._origSize)
    display.locate()
    followed.lies(display.placed(own, picture)[0].affine)
    picture.pos, picture.size, picture.ori = pos, size, ori
    if followed.reshaped():
        followed.lies(display.placed(own, picture)[0].affine)
    assert followed.moved() != ("Flat" in picture.units)
    for _ in range(3):
        picture.draw()
        win.flip()
    stimulus = display.placed(own, picture)[0]
    found = []
    for dot in photographed():
        found.append(stimulus.to_image(*dot))
        tracked = mapped(followed.placement, *dot)
        assert np.allclose(found[-1], tracked, atol=0.1)
    return found
"""
OVERLAID = """
from types import SimpleNamespace as Fake
from PIL import ImageGrab
from gazegraph.rois.snapshot import Roi
from psychopy_gazegraph.coder.overlay import Overlay

win = window(fullscr=True, color="black")
overlay, graph = Overlay(win), Fake(version=1, px_per_degree=(20, 20))
rois = [Roi(i, x, 0, 0, 0, 0, 0, 1, 1.0, 0.5) for i, x in ((1, -200), (2, 200))]
viewing = Fake(graph=graph, is_on=True, stimulus=Fake(kind="image"))
picture = Fake(viewing=viewing, placement=None, to_window=lambda x, y: (x, y))
picture.graph = lambda: (rois, {(1, 2): 3})
before = visual.TextStim(win, "before", pos=(0, 300))
after = visual.Rect(win, size=20, pos=(0, -200), fillColor="blue")
for _ in range(3):
    before.draw()
    overlay.draw(Fake(pictures=[picture], screen=Fake(movies=dict())), (0, -100))
    after.draw()
    win.flip()
screen = ImageGrab.grab(xdisplay="")
places = (-200, 40), (200, -40), (-200, 0), (0, 9), (0, -9), (0, -100), (0, -200)
answer(["#%02X%02X%02X" % screen.getpixel((640 + x, 360 - y))[:3] for x, y in places])
"""
DOTS = [(40, 30), (250, 60), (100, 170)]
LOOKS = [
    {},
    {"pos": (-120, 80), "size": (450, 200), "anchor": "top-left"},
    {"units": "norm", "pos": (0.2, -0.1), "size": (0.8, 0.9), "anchor": "bottom-right"},
    {"units": "height", "pos": (-0.2, 0.1), "size": (0.6, 0.4), "flipHoriz": True},
    {"units": "cm", "pos": (3, -2), "size": (9, 6), "ori": 30, "flipVert": True},
    {"units": "deg", "pos": (-2, 1), "size": (9, 6), "ori": 200, "anchor": "left"},
    {"units": "degFlatPos", "pos": (5, 3), "size": (9, 6)},
    {"units": "degFlat", "pos": (5, 3), "size": (9, 6)},
]


@pytest.fixture
def folder(tmp_path):
    pixels = np.zeros((200, 300, 3), np.uint8)
    for channel, (x, y) in enumerate(DOTS):
        pixels[y - 8 : y + 8, x - 8 : x + 8, channel] = 255
    Image.fromarray(pixels).save(tmp_path / "dots.png")
    return tmp_path


def test_every_unit_anchor_turn_and_window_maps_to_the_right_pixel(display, folder):
    windows = [
        {"size": (1280, 720), "pos": (0, 0)},
        {"size": (900, 600), "pos": (250, 70)},
        {"size": (900, 600), "viewScale": (-1, 0.8), "viewPos": (40, 20)},
        {"size": (900, 600), "viewOri": 20},
    ]
    code = f"""
found = []
for options in {windows}:
    win = window(**options)
    found += [dots(win, Display(win), **look) for look in {LOOKS}]
    win.close()
answer(found)
"""
    found = in_window(PHOTOGRAPH + code, display, folder)
    errors_px = np.abs(np.array(found) - DOTS).max(axis=(1, 2))
    assert errors_px.tolist() == pytest.approx([0] * 32, abs=1)


def test_a_view_that_an_fbo_applies_twice_or_that_moves_in_a_trial_is_followed(room, folder):
    code = """
from pyglet import gl
from psychopy_gazegraph import GazeSession
win = window(size=(900, 600), useFBO=True, viewScale=(-0.9, 0.8), viewPos=(40, 20))
gl.glDisable(gl.GL_DEPTH_TEST)  # which blanks an FBO under software rendering
picture, found = visual.ImageStim(win, "dots.png", pos=(60, -40), interpolate=True), []
with GazeSession(win, "s", "s.xdf", mouse=True, scenes=False) as gaze, gaze.trial(picture) as trial:
    for picture.autoDraw, shift in (True, (40, 20)), (False, (40, 20)), (True, (-70, 0)):
        win.viewPos = shift
        for _ in range(3):
            picture.autoDraw or picture.draw()
            win.flip()
        found.append([mapped(trial.placement, *dot) for dot in photographed()])
answer(found)
"""
    assert np.abs(np.array(in_window(PHOTOGRAPH + code, room, folder)) - DOTS).max() < 1


def test_a_picture_that_has_long_been_still_is_followed_from_its_first_change(room, folder):
    code = """
from psychopy_gazegraph import GazeSession
win = window(size=(900, 600))
picture, found = visual.ImageStim(win, "dots.png", interpolate=True), []
changes = dict(pos=(60, -40), size=(330, 220), ori=20, anchor="left", flipVert=True)
with GazeSession(win, "s", "s.xdf", mouse=True, scenes=False) as gaze, gaze.trial(picture) as trial:
    for name, value in changes.items():
        for _ in range(10):
            win.flip()
        assert trial.screen._still
        setattr(picture, name, value)
        for _ in range(2):  # PsychoPy draws a mirrored image a frame late
            picture.draw()
            win.flip()
        found.append([mapped(trial.placement, *dot) for dot in photographed()])
answer(found)
"""
    assert np.abs(np.array(in_window(PHOTOGRAPH + code, room, folder)) - DOTS).max() < 1


def test_each_kind_of_roi_is_followed_from_its_first_change_drawn_or_not(room, folder):
    code = """
from psychopy_gazegraph import GazeSession
from psychopy_gazegraph.coder.untouched import TELLING, _listening
win = window(size=(900, 600))
shapes = {kind.__name__: kind(win, size=50) for kind in (*TELLING, visual.GratingStim)}
changes, errors, said = dict(pos=(60, -40), size=(33, 22), ori=20), [], []

def seen(shape):  # its first corner, in its own pixels
    followed = trial.screen._shapes[type(shape).__name__]
    corner = gaze.display.to_screen(*shape.verticesPix[0])
    return complex(*mapped(followed.placement, corner.real, corner.imag))

with GazeSession(win, "s", False, mouse=True, scenes=False) as gaze:
    with gaze.trial(rois=shapes) as trial:
        win.flip()
        first = {name: seen(shape) for name, shape in shapes.items()}
        for name, shape in shapes.items():
            for change, value in changes.items():
                while not trial.screen._still:
                    win.flip()
                setattr(shape, change, value)
                if change == "size":
                    shape.draw()
                win.flip()
                errors.append(abs(seen(shape) - first[name]))
        shape = shapes["Rect"]
        shape.pos, shape.anchor = (0, 0), "left"
        win.flip()
        shape.anchor = "top"
        win.flip()
        shape.pos = 10, 10
        win.flip()
        corner = gaze.display.to_screen(*shape.verticesPix[0])
        errors.append(abs(seen(shape) - corner))  # it was outlined anew
        while not trial.screen._still:
            win.flip()
    gaze.consumer.warn = said.append
    trial.variables["correct"] = True
answer([errors, len(_listening), said])
"""
    errors, listening, said = in_window(PHOTOGRAPH + code, room, folder)
    assert errors == pytest.approx([0] * 19, abs=1e-3)
    assert listening == 0
    assert any("not recorded: correct" in text for text in said)


def test_retina_pixels_and_unknown_geometry(display, tmp_path):
    code = """
    from types import SimpleNamespace as Fake
    from gazegraph import GazegraphError
    from psychopy_gazegraph.coder.display import Display

    lab.setSizePix((2880, 1800))
    screen = Fake(x=0, y=0, width=1440, height=900)
    win = Fake(
        winType="pyglet", monitor=lab, clientSize=(1440, 900), frameBufferSize=(2880, 1800),
        winHandle=Fake(screen=screen, fullscreen=True), viewScale=None, viewPos=None, viewOri=0,
        pos=None,
    )
    retina = Display(win)
    point = retina.to_screen(100, 50)
    win.monitor = monitors.Monitor("bare")
    try:
        Display(win)
    except GazegraphError as error:
        found = retina.screen
        answer([found.size_px, found.px_per_degree, point.real, point.imag, str(error)])
    """
    size, degree, x, y, message = in_window(code, display, tmp_path)
    assert size == [2880, 1800]
    assert (degree, x, y) == pytest.approx((75.4, 1640, 800), abs=0.01)
    assert "Monitor Center" in message


def test_the_overlay_draws_rings_an_arrow_and_gaze_and_disturbs_no_other_stimulus(
    display, tmp_path
):
    rings, rest = [roi_colour(1), roi_colour(2)], ["#000000", "#FFFFFF", "#000000", "#FF2D55"]
    assert in_window(OVERLAID, display, tmp_path) == [*rings, *rest, "#0000FF"]
