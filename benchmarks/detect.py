"""The built-in detectors: focused beside exhaustive search, and beside OpenCV and scikit-image.

--accuracy scores OSIE's even images, given the folder of `retrain.py --images odd --out DIR`.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from skimage import data
from skimage.feature import Cascade
from threadpoolctl import threadpool_limits

from common import data_folder, report, scratch
from gazegraph.cues.cache import require_cues
from gazegraph.detect import Search, detect, get_detector, votes
from gazegraph.rois.graph import RoiGraph
from gazegraph.settings import Settings

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "training"))
import boxes
import osie

import detect_accuracy

LABELS = ("face", "head", "person")
OPENCV_HOG = """
import sys, time, cv2
cv2.setNumThreads(1)
hog = cv2.HOGDescriptor()
hog.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
images = [cv2.imread(path) for path in sys.argv[1:]]
start = time.process_time()
for image in images:
    hog.detectMultiScale(image, winStride=(8, 8))
print((time.process_time() - start) / len(images))
"""


def cpu_s(work, *columns):
    """Return the mean CPU time of `work` over the rows of `columns`."""
    start = time.process_time()
    for row in zip(*columns, strict=True):
        work(*row)
    return (time.process_time() - start) / len(columns[0])


def opencv_hog_s(names):
    """OpenCV 5 has no HOG, so version 4 goes into a folder of its own. None if it can't."""
    folder = Path(scratch.name) / "opencv4"
    if not hasattr(cv2, "HOGDescriptor"):
        install = ["install", "--quiet", "--no-deps", "--target", folder, "opencv-python<5"]
        for tool in (["uv", "pip"], ["pip"]):
            run = subprocess.run([sys.executable, "-m", *tool, *install], capture_output=True)
            if run.returncode == 0:
                break
        else:
            return None
    command = [sys.executable, "-c", OPENCV_HOG, *(osie.picture(name).path for name in names)]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(folder)}))


def search_times(names, images):
    exhaustive_s, maps = {}, [require_cues(osie.picture(name)) for name in names]
    for label in LABELS:
        detector = get_detector(label)

        def run(image, cues, graph=None, detector=detector):
            votes.read_out.cache_clear()  # each search pays for reading the votes from the maps
            return detect(image, detector, graph, cues=cues)

        exhaustive_s[label] = cpu_s(run, images[::3], maps[::3])
        report(f"{label}: exhaustive, ms", 1e3 * exhaustive_s[label])
        for what, kind in (("15 observers", {}), ("one observer", detect_accuracy.ONE_OBSERVER)):
            focused_s = cpu_s(run, images, maps, [boxes.gaze(name, **kind) for name in names])
            report(
                f"{label}: focused by {what}, share of that",
                focused_s / exhaustive_s[label],
                at_most=0.1 if label != "face" and not kind else None,
                note=f"{1e3 * focused_s:.1f} ms",
            )
    return exhaustive_s


def peers(names, images, exhaustive_s):
    if (peer_s := opencv_hog_s(names[:12])) is None:
        print("skipped OpenCV's HOG: opencv-python 4 could not be installed")
    else:
        ratio, note = exhaustive_s["person"] / peer_s, f"OpenCV {1e3 * peer_s:.0f} ms"
        report("person: exhaustive / OpenCV 4's HOG", ratio, at_most=2, note=note)
    cascade = Cascade(data.lbp_frontal_face_cascade_filename())
    steps = 2 ** (1 / 6), 1, (24, 24), (600, 600)
    peer_s = cpu_s(lambda image: cascade.detect_multi_scale(image, *steps), images[:4])
    ratio, note = peer_s / exhaustive_s["face"], f"scikit-image {1e3 * peer_s:.0f} ms"
    report("face: scikit-image's search / exhaustive", ratio, at_least=2, note=note)


def live_delays(names, images, zoom):
    """Feed one observer's fixations, and time all three detectors after each new ROI."""
    delays_s, costs_s = [], []
    for name, image in zip(names, images, strict=True):
        image = cv2.resize(image, None, fx=zoom, fy=zoom)
        cues = require_cues(osie.picture(name))
        searches = [Search(image, get_detector(label), cues=cues) for label in LABELS]
        graph = RoiGraph((osie.PX_PER_DEGREE * zoom,) * 2, Settings(), image.shape[1::-1])
        for x, y, duration_s, _ in boxes.gaze(name, observers=1).points.tolist():
            created = graph.add(x * zoom, y * zoom, duration_s)[2]
            start, start_cpu = time.perf_counter(), time.process_time()
            for search in searches:
                search.update(graph)
            if created:
                delays_s.append(time.perf_counter() - start)
                costs_s.append(time.process_time() - start_cpu)
    what = f"new ROI to all three results at {image.shape[1]}x{image.shape[0]}, 99th percentile, ms"
    note = f"median {1e3 * np.median(delays_s):.1f}, most CPU {1e3 * max(costs_s):.1f}"
    report(what, 1e3 * np.percentile(delays_s, 99), at_most=100, note=note)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accuracy", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    data_folder()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        if arguments.accuracy:
            for label in ("head", "person"):
                detect_accuracy.box_f1(label, arguments.accuracy)
            return
        names = osie.names("even")[::4]
        images = [osie.picture(name).load() for name in names]
        peers(names, images, search_times(names, images))
        live_delays(names[:20], images[:20], zoom=1)
        live_delays(names[:8], images[:8], zoom=4.8)
        detect_accuracy.rois_as_detections()


if __name__ == "__main__":
    main()
