"""The ROI editor: from a change in Chromium to its saving and its new dwell on the page."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from common import data_folder, report, scratch
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.io.options import ReadOptions
from gazegraph.study.loading import load_study

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import chromium
from editing import editor_of, served

CHANGES = 30
NUDGE = """async (key) => {
    const frame = () => new Promise(requestAnimationFrame);
    const began = performance.now();
    for (const kind of ["keydown", "keyup"]) {
        document.body.dispatchEvent(new KeyboardEvent(kind, { key, bubbles: true }));
    }
    do await frame(); while (document.body.getAttribute("aria-busy") === "true");
    return performance.now() - began;
}"""


def page_cpu_s(tools) -> float:
    metrics = tools.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def rows(images: list[str]) -> str:
    """Return ten polygons of 30 corners for each image."""
    ring = 60 * np.exp(2j * np.pi * np.arange(30) / 30)
    rings = (ring + complex(100 + 150 * (n % 5), 200 + 200 * (n // 5)) for n in range(10))
    points = ["; ".join(f"{p.real:.1f} {p.imag:.1f}" for p in own) for own in rings]
    lines = (f"{image},roi_{n},{own}\n" for image in images for n, own in enumerate(points))
    return "image,name,points\n" + "".join(lines)


osie, folder = data_folder() / "osie", Path(scratch.name)
read = ReadOptions(screen=Screen(None, 24.0), images=ImageFolder(osie / "images"))
names = sorted(path.name for path in (osie / "images").iterdir())
fixations = pd.read_csv(osie / "fixations.csv").query("image == @names[0]")
with chromium() as browser:
    for copies, images in (1, names[:1]), (1, names), (10, names):
        each = (fixations.assign(observer=fixations.observer + f"_{n}") for n in range(copies))
        pd.concat(each).to_csv(folder / "gaze.csv", index=False)
        (folder / "rois.csv").write_text(rows(images))
        study = load_study([folder / "gaze.csv"], read, {})
        with served(editor_of(folder / "rois.csv", study, read)) as url, browser.new_page() as page:
            page.goto(url)
            page.click("#rois button")
            page.evaluate(NUDGE, "ArrowLeft")
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable", {"timeDomain": "threadTicks"})
            before_s = time.process_time() + page_cpu_s(tools)
            took_ms = [page.evaluate(NUDGE, "ArrowDown") for _ in range(CHANGES)]
            cpu_ms = 1000 * (time.process_time() + page_cpu_s(tools) - before_s) / CHANGES
        what = f"{15 * copies} viewings, {10 * len(images):,} ROIs in the file"
        slow = f"95th percentile {np.percentile(took_ms, 95):.0f}"
        report(f"{what}: median (ms)", float(np.median(took_ms)), at_most=100, note=slow)
        report(f"{what}: CPU of Python and the page (ms)", cpu_ms, at_most=100)
