"""Blurs the most attended ROI once it has been seen: python gaze_contingent_coder.py s01

The ROIs are pooled over this participant and all earlier ones in the data folder.
"""

import sys
from pathlib import Path

from PIL import Image, ImageFilter
from psychopy import core, event, visual

from psychopy_gazegraph import GazeSession

HERE = Path(__file__).parent
OBSERVER = sys.argv[1] if len(sys.argv) > 1 else "test"

# Save your screen's width and distance as "lab" in Monitor Center first.
win = visual.Window(monitor="lab", fullscr=True, units="pix", checkTiming=False)
record = HERE / "data" / f"{OBSERVER}_gaze_contingent.xdf"

with GazeSession(win, OBSERVER, record, pool_from=record.parent) as gaze:
    for path in sorted((HERE / "images").glob("[!.]*.png")):
        picture = visual.ImageStim(win, path)
        # A grating can show any part of its texture, so nothing has to load during the trial.
        soft = Image.open(path).convert("RGB").resize((512, 512)).filter(ImageFilter.BoxBlur(12))
        blur = visual.GratingStim(win, soft, "raisedCos", size=220, sf=1 / picture.size)
        seen = False
        with gaze.trial(picture) as trial:
            while trial.elapsed_s < 4:
                top = max(trial.pooled_rois, key=lambda roi: roi.dwell_s, default=None)
                if top and not seen and trial.current_pooled_roi == top.id and trial.look_s() > 0.2:
                    seen = True
                    blur.pos = trial.to_window(top.x, top.y)
                    blur.phase = -blur.pos / picture.size
                    trial.mark(f"blurred ROI {top.id}")
                picture.draw()
                if seen:
                    blur.draw()
                win.flip()
                if event.getKeys(["escape"]):
                    core.quit()
win.close()
