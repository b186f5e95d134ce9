"""Whole studies through the `analyze` command: all of OSIE, and how time and memory grow."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from common import data_folder, report, scratch

FOLDER = Path(scratch.name)
# A child's peak memory starts from its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def analyze(*inputs):
    """Return the command's wall time in seconds and its peak memory in MB."""
    options = "--px-per-degree", "24", "--no-report", "--out", FOLDER / "out"
    command = [sys.executable, "-m", "psychopy_gazegraph.cli", "analyze", *inputs, *options]
    measured = subprocess.check_output([sys.executable, "-c", MEASURE, *command])
    return [float(word) for word in measured.split()]


def recording(name, seconds, rate_hz, field_px=800):
    rng, count = np.random.default_rng(0), seconds * rate_hz
    time_s = np.arange(count) / rate_hz
    x, y = rng.uniform(0, field_px, (2, seconds * 4))[:, (4 * time_s).astype(int)]
    noise = rng.normal(0, 0.5, (2, count))
    table = pd.DataFrame({"time_s": time_s, "x": x + noise[0], "y": y + noise[1]})
    from gazegraph.io.tabular.output import write_csv

    write_csv(table, FOLDER / name)
    return FOLDER / name


if __name__ == "__main__":
    analyze(recording("warm.csv", 3, 30))
    report("3 s at 30 Hz, s", analyze(FOLDER / "warm.csv")[0])
    long_s, long_mb = analyze(recording("long.csv", 7200, 2000, field_px=4000))
    rois = len(pd.read_csv(FOLDER / "out" / "rois.csv"))
    report("2 hours at 2,000 Hz in one trial, s", long_s, note=f"{rois} ROIs, {long_mb:.0f} MB")
    (FOLDER / "long.csv").unlink()
    files = [recording(f"s{i}.csv", 60, 1000) for i in range(200)]
    (few_s, few_mb), (many_s, many_mb) = analyze(*files[:20]), analyze(*files)
    note = f"{few_s:.1f} and {many_s:.1f} s"
    report("200 observers against 20: times the time", many_s / few_s, at_most=10, note=note)
    report(
        "the same: times the memory", many_mb / few_mb, note=f"{few_mb:.0f} and {many_mb:.0f} MB"
    )
    osie = data_folder() / "osie" / "fixations.csv"
    report("all of OSIE to tables, s", np.median([analyze(osie)[0] for _ in range(5)]), at_most=5)
