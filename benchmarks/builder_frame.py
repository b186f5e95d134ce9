"""What a frame of a Builder experiment pays, beside PsychoPy's Region of Interest components.

Both sides run their compiled script. Ours also has all that it does within each flip.
"""

import json
import os
import statistics
import sys
from itertools import chain, groupby
from pathlib import Path

from common import report, scratch
from lab import simulated_lab
from psychopy_gazegraph.cli.new import command as new

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from builder import run_psyexp

BOTH = """
del exp.flow[0]
viewing, gaze = exp.routines["viewing"], part("viewing", "gaze")
viewing.remove(gaze)
change(part("viewing", "picture"), stopVal="2")
change(part("fixation", "cross"), stopVal="0.3")
boxes = {
    f"box{i}": dict(pos=str((i % 10 * 90 - 400, i // 10 * 90 - 200)), size="(60, 60)", stopVal="2")
    for i in range(COUNT)
}
for name, place in boxes.items():
    add("viewing", "PolygonComponent", name, shape="rectangle", **place)
add("viewing", "CodeComponent", "before", **{
    "Before Experiment": "import json, time; from flip_timer import flips_timed; spent_s = [0.0]",
    "Each Frame": "spent_s.append(-time.perf_counter())",
})
after = {
    "Each Frame": "spent_s[-1] += time.perf_counter()",
    "End Routine": "spent_s.append(-1e9)  # which takes the flips between trials",
    "End Experiment": "open('spent.json', 'w').write(json.dumps(spent_s[1:]))",
}
"""
OURS = """
viewing.addComponent(change(gaze, shapes=", ".join(boxes), overlay="never"))
timer = "timer = flips_timed(win, gaze._session.running.flips, spent_s); timer.__enter__()"
add("viewing", "CodeComponent", "after", **after, **{"Begin Experiment": timer})
"""
STOCK = """
change(exp.settings, eyetracker="eyetracker.hw.mouse.EyeTracker", mgBlink=["MIDDLE_BUTTON"])
add("viewing", "EyetrackerRecordComponent", "record", stopVal="2")
for name, place in boxes.items():
    add("viewing", "RegionOfInterestComponent", f"on_{name}", shape="rectangle", **place)
add("viewing", "CodeComponent", "after", **after)
"""


def frames_us(side, count, environment):
    """Return the medians over all frames, and over each trial's longest."""
    folder = Path(scratch.name, f"{'ours' if side is OURS else 'stock'}{count}")
    new(folder)
    changes = BOTH.replace("COUNT", str(count)) + side
    done = run_psyexp(folder / "free_viewing.psyexp", environment, changes)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    spent_s = json.loads((folder / "spent.json").read_text())
    trials = [list(own) for timed, own in groupby(spent_s, lambda each: each > 0) if timed]
    return 1e6 * statistics.median(chain(*trials)), 1e6 * statistics.median(map(max, trials))


if __name__ == "__main__":
    with simulated_lab():
        path = os.pathsep.join([str(Path(__file__).parent.resolve()), *sys.path[1:]])
        environment = os.environ | {"PYTHONPATH": path}
        for count in 2, 50:
            own, peer = (frames_us(side, count, environment) for side in (OURS, STOCK))
            for frame, own_us, peer_us in zip(("median", "longest"), own, peer, strict=True):
                what = f"{count} ROIs in Builder, the {frame} frame: times cheaper"
                note = f"{own_us:.0f} against {peer_us:.0f} us"
                report(what, peer_us / own_us, at_least=2, note=note)
