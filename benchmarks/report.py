"""The report for all of OSIE: the time to write it and to open it, beside matplotlib's panels."""

import io
import sys
import time
from pathlib import Path

from matplotlib.figure import Figure

import gazegraph
from common import data_folder, report, scratch
from gazegraph.report import figures, write_report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import chromium

osie = data_folder() / "osie"
began = time.perf_counter()
study = gazegraph.analyze(osie / "fixations.csv", osie / "images", px_per_degree=24)
start = time.perf_counter()
path = write_report(study, scratch.name)
written_s = time.perf_counter() - start
size = f"{path.stat().st_size / 1e6:.0f} MB"
report(f"writing the report of {len(study.scenes)} images (s)", written_s, at_most=60, note=size)
report(
    "the same with reading, pooling and the scene models (s)", start - began + written_s, at_most=60
)

some = list(study.scenes.values())[:8]
start = time.perf_counter()
for scene in some:
    for draw in (figures.roi_graph, figures.heat_map, figures.scanpaths, figures.transition_matrix):
        figure = Figure()
        draw(scene, figure.add_subplot())
        figure.savefig(io.BytesIO(), format="jpg")
matplotlib_s = (time.perf_counter() - start) * len(study.scenes) / len(some)
report("times faster than matplotlib for every panel", matplotlib_s / written_s, at_least=2)

with chromium() as browser:
    page = browser.new_page()
    page.goto(path.as_uri())
    painted = 'performance.getEntriesByName("first-contentful-paint")[0].startTime / 1000'
    report("opening it, to the first screen (s)", page.evaluate(painted), at_most=1)
    loaded = 'performance.getEntriesByType("navigation")[0].domComplete / 1000'
    report("opening it, to the end of the file (s)", page.evaluate(loaded))
    start = time.perf_counter()
    page.fill("#jump", max(study.scenes))
    page.keyboard.press("Enter")
    page.locator(f"#image-{len(study.scenes)}.painted").wait_for()
    report("going to the last image (s)", time.perf_counter() - start)
