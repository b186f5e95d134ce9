"""The made-up study that the manual's examples speak of, with the names that they use."""

import json
from contextlib import closing
from importlib.resources import files

import numpy as np
from PIL import Image

from gazegraph.geometry import Screen, Stimulus
from gazegraph.inputs import Mark, TrialEnd, TrialStart
from gazegraph.io.xdf.layout import Rows, Setup
from gazegraph.io.xdf.writer import Writer
from labrecorder import TRACKER, header, xdf
from layouts import stream
from listening_study import trial_samples
from psychopy_gazegraph.demo.sample_images import write_sample_images

SCREEN = Screen((1920, 1080), 30.0)
PLACES = {
    "astronaut.png": [(224, 112), (400, 430), (150, 340)],
    "camera.png": [(230, 150), (300, 380), (440, 160)],
    "chelsea.png": [(170, 115), (320, 135), (265, 245)],
    "coffee.png": [(290, 130), (370, 290), (90, 300)],
    "motorcycle_left.png": [(200, 330), (600, 380), (410, 180)],
    "rocket.jpg": [(320, 200), (80, 220), (560, 330)],
}
"""What is looked at, in image pixels. The first two images have a face at the first place."""
GROUPS = {f"s0{number}": "anxious" if number <= 4 else "control" for number in range(1, 9)}
ORDERS = {"anxious": (1, 0, 2, 0, 1, 0), "control": (0, 1, 2, 1, 0, 2)}
"""The places that a group looks at in turn, for half a second each."""
TRIALS = len(PLACES) * len(GROUPS)
MARKERS = stream("", name="gazegraph-markers", type="Markers", channel_format="string")


def write_study(folder):
    write_sample_images(folder / "images")
    rocket = files("skimage") / "data" / "rocket.jpg"
    (folder / "images" / "rocket.jpg").write_bytes(rocket.read_bytes())
    (folder / "data").mkdir()
    random = np.random.default_rng(0)
    for observer in GROUPS:
        record(folder, observer, random)
    (folder / "rois.csv").write_text("image,name,x0,y0,x1,y1\nastronaut.png,face,150,50,300,200\n")
    return folder


def record(folder, observer, random):
    """Write a recording as a live run does. Each trial has the mark `word` after a second."""
    setup, group = Setup(SCREEN, observer=observer), GROUPS[observer]
    with closing(Writer(folder / "data" / f"{observer}.xdf", setup)) as writer:
        gaze, count = writer.add_stream(header(TRACKER).decode()), 0
        for number, (name, places) in enumerate(PLACES.items()):
            with Image.open(folder / "images" / name) as image:
                size = image.size
            corner, start_s = (np.array(SCREEN.size_px) - size) // 2, 100 + 3.2 * number
            points = corner + np.array(places)[list(ORDERS[group])] + random.normal(0, 6, (6, 2))
            looks = [(0.2, (960, 540)), *((0.5, tuple(point)) for point in points)]
            samples = trial_samples(looks, random=random)
            shown = Stimulus(name, size, (*corner.tolist(), *size))
            times_s, rows = start_s - 0.2 + samples["time_s"], samples[["x", "y"]].to_numpy()
            writer.add_samples(gaze, times_s.tolist(), rows.tolist())
            for entry in (
                TrialStart(start_s, shown, observer, variables={"group": group}),
                Mark(start_s + 1, "word"),
                TrialEnd(start_s + 3),
                Rows(gaze, count, count := count + len(rows), 0.0),
            ):
                writer.add_entry(start_s, entry)


def labrecorder_file(path, looks, markers, *others, tracker=TRACKER, rows_of=None):
    """Write gaze from 1000 s on, with a marker at each whole second after that."""
    samples = trial_samples(looks)
    gaze_s, rows = 1000 + samples["time_s"].to_numpy(), samples[["x", "y"]].to_numpy()
    texts = [own if isinstance(own, str) else json.dumps(own) for own in markers]
    marks_s = 1001 + np.arange(len(texts))
    gaze = tracker, gaze_s, gaze_s, rows_of(rows) if rows_of else rows, 0
    path.write_bytes(
        xdf(gaze, (MARKERS, marks_s, marks_s, [text.encode() for text in texts], 0), *others)
    )
    return path
