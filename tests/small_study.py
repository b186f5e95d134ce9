"""A study small enough to work out by hand, in files, with names that look like markup."""

import numpy as np
import pandas as pd
from PIL import Image

from gaze import A, B, C, samples
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.io.options import ReadOptions
from gazegraph.study.loading import load_study

HOSTILE = "t<img src=x onerror=alert(1)></script>$a^$"
GREEN = (20, 120, 60)
STAYS = {"s1": (A, B, A, C), HOSTILE: (B, C, B)}
"""Each lasts half a second. B, A and C are ROIs 1, 2 and 3 of the pool."""


def write_study(folder):
    """Return the table of samples, the folder of images and the table of defined ROIs."""
    images = folder / "images"
    images.mkdir()
    Image.new("RGB", (1000, 800), GREEN).save(images / "a.png")
    trials = [
        (observer, "a.png", samples(*((place, 0.5) for place in places)))
        for observer, places in STAYS.items()
    ]
    trials.append(("s2", "absent & <b>.png", samples((A, 0.3), ("lost", 1.0), (B, 0.3))))
    frames = [
        pd.DataFrame({"time_s": s.time_s, "x": s.x, "y": s.y, "observer": who, "image": image})
        for who, image, s in trials
    ]
    pd.concat(frames).to_csv(folder / "gaze.csv", index=False)
    (folder / "rois.csv").write_text(
        "image,name,shape,left,top,width,height\n"
        "a.png,left,rectangle,50,50,300,300\n"
        "a.png,right,ellipse,550,50,300,700\n"
    )
    return folder / "gaze.csv", images, folder / "rois.csv"


def read_options(images=None, rois=None):
    return ReadOptions(screen=Screen(None, 30.0), images=images and ImageFolder(images), rois=rois)


def loaded(table, images=None, rois=None, **changes):
    """Return the study as `analyze` has it before the scene models run."""
    return load_study([table], read_options(images, rois), changes)


def near(colour, expected, within=40):
    return np.abs(np.array(colour[:3], dtype=int) - expected).max() <= within
