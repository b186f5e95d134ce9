"""What the benchmarks share: the data's folder, timing, and one way to print a figure."""

import atexit
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from psychopy_gazegraph.lsl import private_settings

scratch = tempfile.TemporaryDirectory(prefix="gazegraph-benchmark-")
MISSED_STATUS = 3
missed = []


@atexit.register
def fail_on_a_miss():
    """A script prints all its figures first. Only `os._exit` can change the status this late."""
    crashed = hasattr(sys, "last_value")
    if missed and not crashed:
        print("missed:", *missed, sep="\n  ", flush=True)
        scratch.cleanup()
        os._exit(MISSED_STATUS)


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
    """Print one figure beside its target. After a miss, the script ends with `MISSED_STATUS`."""
    limits = {}
    if at_least is not None:
        limits[f">= {at_least:g}"] = value >= at_least
    if at_most is not None:
        limits[f"<= {at_most:g}"] = value <= at_most
    target = ", ".join(f"{limit} {'met' if met else 'MISSED'}" for limit, met in limits.items())
    if not all(limits.values()):
        missed.append(what)
    print(f"{what:<66}{value:>10.4g}  {target:<16}{note}", flush=True)
