"""Runs every benchmark beside its peers: python benchmarks/all.py [--accuracy]

That takes about half an hour. --accuracy also trains on half of OSIE and scores the other half,
which needs the semantic extra and takes as long again. The last lines name each benchmark that
failed or missed a target, and the exit status is then 1.
"""

import subprocess
import sys
from pathlib import Path

from common import MISSED_STATUS, scratch

HERE = Path(__file__).parent
SPEED = [
    *(["startup"], ["frame"], ["live"], ["soak", "600"], ["trackers"], ["fixations"], ["readers"]),
    *(["study"], ["binning"], ["monitor", "10"], ["report"], ["scene"], ["detect"], ["scanpath"]),
    *(["report", "large"], ["editor"]),
    ["groups"],
    *(["video"], ["video_frame"], ["builder_frame"]),
]
ACCURACY = [
    *(["fixations_tuning"], ["fixations_peers"]),
    ["../scripts/retrain", "--images", "odd", "--out", scratch.name],
    ["pooled", "--meanshift", "--weights", scratch.name],
    ["scene_accuracy", scratch.name],
    ["detect", "--accuracy", scratch.name],
    ["scanpath", "--accuracy", scratch.name],
]

if sys.argv[1:] not in ([], ["--accuracy"]):
    sys.exit(__doc__)
faults = []
for name, *arguments in SPEED + ACCURACY * len(sys.argv[1:]):
    print(f"\n== {name}", flush=True)
    if status := subprocess.call([sys.executable, HERE / f"{name}.py", *arguments]):
        faults.append(f"{name} {'missed a target' if status == MISSED_STATUS else 'failed'}")
sys.exit("\n".join(faults) or 0)
