"""What the benchmarks share: the data's folder, timing, and one way to print a figure."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from psychopy_gazegraph.lsl import private_settings

scratch = tempfile.TemporaryDirectory(prefix="gazegraph-benchmark-")


def keep_lsl_on_loopback():
    """Call before pylsl is used. Child processes inherit it."""
    os.environ["LSLAPICFG"] = str(private_settings(Path(scratch.name)))


def data_folder():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("GAZEGRAPH_DATA", default))
    if not folder.is_dir():
        print("skipped: set GAZEGRAPH_DATA to the folder of public data sets")
        sys.exit(0)
    return folder.resolve()


def median_s(work, repeats=5):
    """Return the median wall time of `work`, after one call to warm it."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def report(what, value, *, at_least=None, at_most=None, note=""):
    """Print one figure beside its target."""
    target = ""
    if at_least is not None:
        target = f">= {at_least:g} {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"<= {at_most:g} {'met' if value <= at_most else 'MISSED'}"
    print(f"{what:<66}{value:>10.4g}  {target:<16}{note}", flush=True)
