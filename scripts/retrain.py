"""Train every shipped weight file again, from OSIE in $GAZEGRAPH_DATA.

python scripts/retrain.py [--images all|odd] [--out DIR]

It needs the extras semantic and benchmark.
"""

import subprocess
import sys
from pathlib import Path

STEPS = "detectors", "votes", "density", "cues", "action", "photographs", "pooling", "scanpath"
"""Each builds on those before it."""

if __name__ == "__main__":
    for step in STEPS:
        print(f"== {step}", flush=True)
        script = Path(__file__).parent / "training" / f"{step}.py"
        if status := subprocess.call([sys.executable, script, *sys.argv[1:]]):
            sys.exit(status)
