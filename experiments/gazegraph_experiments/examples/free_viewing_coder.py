"""Free viewing. Run it with the participant's id: python free_viewing_coder.py s01"""

import random
import sys
from pathlib import Path

from psychopy import core, event, visual

from psychopy_gazegraph import GazeSession

HERE = Path(__file__).parent
OBSERVER = sys.argv[1] if len(sys.argv) > 1 else "test"

# Save your screen's width and distance as "lab" in Monitor Center first.
win = visual.Window(monitor="lab", fullscr=True, units="pix", checkTiming=False)
cross = visual.ShapeStim(win, vertices="cross", size=24, fillColor="white")
paths = sorted((HERE / "images").glob("[!.]*.png"))
random.Random(OBSERVER).shuffle(paths)

with GazeSession(win, OBSERVER, HERE / "data" / f"{OBSERVER}_free_viewing.xdf") as gaze:
    for path in paths:
        picture = visual.ImageStim(win, path)
        waited = core.Clock()
        while waited.getTime() < 0.5 or (gaze.distance_deg() > 2 and waited.getTime() < 3):
            cross.draw()
            win.flip()
        with gaze.trial(picture) as trial:
            while trial.elapsed_s < 3:
                picture.draw()
                win.flip()
                if event.getKeys(["escape"]):
                    core.quit()
        print(path.name, len(trial.rois), "ROIs,", trial.transitions, trial.verdict)
win.close()
