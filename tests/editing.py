"""An ROI editor on a study small enough to work out by hand."""

import threading
from contextlib import contextmanager

from PIL import Image

from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.io.options import ReadOptions
from gazegraph.study.loading import load_study
from psychopy_gazegraph.editor.editor import Editor, open_draft
from psychopy_gazegraph.editor.routes import editor_routes, with_token
from psychopy_gazegraph.monitor.address import Address
from psychopy_gazegraph.monitor.server import Server

SCREEN = Screen(None, 40.0)
"""The usual margin of half a degree is 20 pixels."""
GAZE = """observer,image,onset_s,duration_ms,x,y
s1,a.png,0.0,400,200,200
s1,a.png,0.5,200,290,200
s1,a.png,1.0,600,600,400
s1,a.png,2.0,100,510,310
s2,a.png,0.0,100,310,200
s2,a.png,0.5,300,150,500
s2,a.png,1.0,80,280,420
s1,b2.png,5.0,500,100,100
"""


def write_study(folder):
    """Return the study, and how it was read."""
    (images := folder / "images").mkdir()
    for name, size in ("a", (800, 600)), ("b2", (400, 300)), ("b10", (800, 600)):
        Image.new("RGB", size, (20, 120, 60)).save(images / f"{name}.png")
    (folder / "gaze.csv").write_text(GAZE)
    read = ReadOptions(screen=SCREEN, images=ImageFolder(images))
    return load_study([folder / "gaze.csv"], read, {}), read


def editor_of(path, study, read):
    return Editor(open_draft(path), read.images, study, read.screen)


def clip_editor(path, clip, fixations):
    """Each fixation is its onset, duration in ms, x and y."""
    rows = "".join(f"{clip.name},{onset},{ms},{x},{y}\n" for onset, ms, x, y in fixations)
    (gaze := path.with_name("gaze.csv")).write_text("image,onset_s,duration_ms,x,y\n" + rows)
    read = ReadOptions(screen=Screen(None, 10.0), images=ImageFolder(clip))
    study = load_study([gaze], read, {})
    return editor_of(path, study, read), study


def box(x0, y0, x1, y1, shape="rectangle", **more):
    return {"shape": shape, "points": [[x0, y0], [x1, y1]], **more}


class Tab:
    """Asks as the page does: from the last view that it was given."""

    def __init__(self, editor, image="a.png"):
        self.editor, self.image = editor, image
        self.view = editor.act(image, margin_deg=0.5)

    def __call__(self, action, *names, **given):
        ids = [roi["id"] for name in names for roi in self.view["rois"] if roi["name"] == name]
        self.view = self.editor.act(self.image, action, self.view["revision"], ids, given, 0.5)
        return self

    def draw(self, name, *corners, **more):
        return self("add", figures=[box(*corners, name=name, **more)])

    @property
    def rois(self):
        return {roi["name"]: roi for roi in self.view["rois"]}

    @property
    def dwell(self):
        return {name: round(own["dwell_ms"], 3) for name, own in self.view["measures"].items()}


@contextmanager
def running(server):
    thread = threading.Thread(target=server.serve_pages, args=[False])
    thread.start()
    try:
        yield server.address.url
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def served(editor):
    address = with_token(Address.claim("127.0.0.1", 0))
    with editor, running(Server(None, address, editor_routes(editor, address.root))) as url:
        yield url
