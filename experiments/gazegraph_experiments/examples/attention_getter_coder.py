"""Clips, each after an attention getter: python attention_getter_coder.py s01

A star spins until the participant looks at it. clips.csv lists the clips, and clip_rois.csv has
an ROI that follows a face.
"""

import math
import random
import sys
from pathlib import Path

from psychopy import core, data, event, visual

from psychopy_gazegraph import GazeSession

HERE = Path(__file__).parent
OBSERVER = sys.argv[1] if len(sys.argv) > 1 else "test"

# Save your screen's width and distance as "lab" in Monitor Center first.
win = visual.Window(monitor="lab", fullscr=True, units="pix", checkTiming=False)
star = visual.ShapeStim(win, vertices="star7", fillColor="gold", lineColor=None)
paths = [HERE / row["file"] for row in data.importConditions(str(HERE / "clips.csv"))]
random.Random(OBSERVER).shuffle(paths)
record = HERE / "data" / f"{OBSERVER}_attention_getter.xdf"


def flip() -> None:
    win.flip()
    if event.getKeys(["escape"]):
        core.quit()


with GazeSession(win, OBSERVER, record, rois=HERE / "clip_rois.csv") as gaze:
    gaze.prepare_clips(paths)
    for path in paths:
        movie = visual.MovieStim(win, str(path))
        waited = core.Clock()
        while (t := waited.getTime()) < 1 or (gaze.distance_deg() > 3 and t < 8):
            star.ori, star.size = 90 * t, 120 + 40 * math.sin(6 * t)
            star.draw()
            flip()
        with gaze.trial(movie) as trial:
            while not movie.isFinished:
                movie.draw()
                flip()
        movie.unload()
        print(path.name, trial.dwell_ms())
win.close()
