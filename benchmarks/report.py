"""The report for all of OSIE: the time to write and open it, and its figures beside matplotlib's.

`python benchmarks/report.py large` takes OSIE's observers ten times over, for memory and size.
"""

import io
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import gazegraph
from common import data_folder, report, scratch
from gazegraph.report import figures, write_report
from study import MEASURE

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import chromium

OSIE, FOLDER, COMPARED_IMAGES = data_folder() / "osie", Path(scratch.name), 20
# A canvas only notes its strokes until its pixels are asked for.
DRAW_ALL = """() => {
    dispatchEvent(new Event("beforeprint"));
    const all = [...document.querySelectorAll(".image canvas")];
    for (const canvas of all) canvas.toDataURL("image/jpeg");
    return all.map(({ width, height }) => [width, height]);
}"""


def whole_study(browser):
    began = time.perf_counter()
    study = gazegraph.analyze(OSIE / "fixations.csv", OSIE / "images", px_per_degree=24)
    start = time.perf_counter()
    path = write_report(study, FOLDER)
    written_s, size = time.perf_counter() - start, f"{path.stat().st_size / 1e6:.0f} MB"
    count = len(study.scenes)
    report(f"writing the report of {count} images (s)", written_s, at_most=60, note=size)
    all_s = start - began + written_s
    report("the same with reading, pooling and the scene models (s)", all_s, at_most=60)

    page = browser.new_page()
    page.goto(path.as_uri())
    painted = 'performance.getEntriesByName("first-contentful-paint")[0].startTime / 1000'
    report("opening it, to the first screen (s)", page.evaluate(painted), at_most=1)
    loaded = 'performance.getEntriesByType("navigation")[0].domComplete / 1000'
    report("opening it, to the end of the file (s)", page.evaluate(loaded))
    start = time.perf_counter()
    page.fill("#jump", max(study.scenes))
    page.keyboard.press("Enter")
    page.locator(f"#image-{count}.painted").wait_for()
    report("going to the last image (s)", time.perf_counter() - start)
    page.close()


def beside_matplotlib(browser):
    """Both sides go from a study to the same three figures of each image, as JPEG of one size."""
    table = pd.read_csv(OSIE / "fixations.csv")
    some = table[table["image"].isin(table["image"].unique()[:COMPARED_IMAGES])]
    some.to_csv(FOLDER / "some.csv", index=False)
    study = gazegraph.analyze(FOLDER / "some.csv", OSIE / "images", px_per_degree=24)
    kinds = figures.roi_graph, figures.heat_map, figures.scanpaths
    wanted = [(draw, scene) for scene in study.scenes.values() for draw in kinds]
    write_report(study, FOLDER, predicted=False)  # to warm both sides
    figures.save_picture(wanted[0][1], FOLDER / "warm.jpg")

    page, start = browser.new_page(), time.perf_counter()
    page.goto(write_report(study, FOLDER, predicted=False).as_uri())
    page.locator("body.ready").wait_for()
    sizes = page.evaluate(DRAW_ALL)
    ours_s, start = time.perf_counter() - start, time.perf_counter()
    for (draw, scene), (width, height) in zip(wanted, sizes, strict=True):
        figure = Figure((width / 100, height / 100), dpi=100)
        draw(scene, figure.add_axes((0, 0, 1, 1)))
        figure.savefig(io.BytesIO(), format="jpg")
    peer_s = time.perf_counter() - start
    what = f"{len(sizes)} figures written and drawn: times faster than matplotlib"
    report(what, peer_s / ours_s, at_least=2, note=f"{ours_s:.1f} and {peer_s:.1f} s")


def large_study():
    table = pd.read_csv(OSIE / "fixations.csv")
    copies = (table.assign(observer=table["observer"] + f"_{n}") for n in range(10))
    pd.concat(copies).to_csv(FOLDER / "large.csv", index=False)
    given = FOLDER / "large.csv", "--images", OSIE / "images", "--px-per-degree", "24"
    command = [sys.executable, "-m", "psychopy_gazegraph.cli", "analyze", *given, "--out", FOLDER]
    measured = subprocess.check_output([sys.executable, "-c", MEASURE, *command])
    seconds, peak_mib = map(float, measured.split())
    peak_gb, note = peak_mib * 2**20 / 1e9, f"{seconds:.0f} s"
    report("analyze on 84,000 trials, peak memory (GB)", peak_gb, at_most=1.25, note=note)
    report("its report (MB)", (FOLDER / "report.html").stat().st_size / 1e6, at_most=50)


if sys.argv[1:] == ["large"]:
    large_study()
else:
    with chromium() as launched:
        beside_matplotlib(launched)
        whole_study(launched)
