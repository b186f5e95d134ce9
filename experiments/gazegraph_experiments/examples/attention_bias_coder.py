"""Two pictures side by side: python attention_bias_coder.py s01 anxious

The second word is the participant's group. pairs.csv lists each trial's pictures and their roles.
"""

import random
import sys
from pathlib import Path

from psychopy import core, data, event, visual

from psychopy_gazegraph import GazeSession

HERE = Path(__file__).parent
OBSERVER = sys.argv[1] if len(sys.argv) > 1 else "test"
GROUP = sys.argv[2] if len(sys.argv) > 2 else "control"

# Save your screen's width and distance as "lab" in Monitor Center first.
win = visual.Window(monitor="lab", fullscr=True, units="height", checkTiming=False)
cross = visual.ShapeStim(win, vertices="cross", size=0.03, fillColor="white")
left, right = (visual.ImageStim(win, pos=(x, 0), size=0.5) for x in (-0.38, 0.38))
pairs = data.importConditions(str(HERE / "pairs.csv"))
random.Random(OBSERVER).shuffle(pairs)
record = HERE / "data" / f"{OBSERVER}_attention_bias.xdf"

with GazeSession(win, OBSERVER, record, variables={"group": GROUP}) as gaze:
    for pair in pairs:
        left.image, right.image = HERE / pair["left_file"], HERE / pair["right_file"]
        waited = core.Clock()
        while waited.getTime() < 0.5 or (gaze.distance_deg() > 2 and waited.getTime() < 3):
            cross.draw()
            win.flip()
        stimuli = {pair["left_role"]: left, pair["right_role"]: right}
        with gaze.trial(stimuli, variables=pair) as trial:
            while trial.elapsed_s < 3:
                left.draw()
                right.draw()
                win.flip()
                if event.getKeys(["escape"]):
                    core.quit()
        print("Trial", trial.number, trial.dwell_ms())
win.close()
