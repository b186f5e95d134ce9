"""How long the command, the import and PsychoPy's loading of the plugin take."""

import statistics
import subprocess
import sys

from common import median_s, report

COMMAND = [sys.executable, "-m", "psychopy_gazegraph.cli"]
LOAD_ENTRY_POINTS = """
import importlib, time
from psychopy import data, iohub, plugins  # as every Builder script does
plugins.scanPlugins()
start = time.perf_counter()
for group in plugins._installed_plugins_["psychopy-gazegraph"]:
    importlib.import_module(group)
between = time.perf_counter()
plugins.loadPlugin("psychopy-gazegraph")
print("TOOK", between - start, time.perf_counter() - between)
"""


def wall_s(*command):
    return median_s(lambda: subprocess.run(command, check=True, capture_output=True), 7)


if __name__ == "__main__":
    report("gazegraph --help, s", wall_s(*COMMAND, "--help"), at_most=0.3)
    report("import gazegraph, s", wall_s(sys.executable, "-c", "import gazegraph"), at_most=0.3)
    runs = [subprocess.check_output([sys.executable, "-c", LOAD_ENTRY_POINTS]) for _ in range(5)]
    theirs, ours = (
        statistics.median(float(run.split(b"TOOK")[1].split()[i]) for run in runs) for i in (0, 1)
    )
    note = f"beside {1000 * theirs:.0f} ms that PsychoPy takes for any Builder plugin"
    report("loading the four entry points, ms", 1000 * ours, at_most=50, note=note)
