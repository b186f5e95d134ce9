import os
from itertools import islice
from pathlib import Path

import pytest

from gazegraph.clips.sample import frames
from gazegraph.clips.writing import write_clip
from psychopy_gazegraph.demo.sample_images import write_sample_images
from window import simulated_viewer

pytestmark = pytest.mark.slow

WATCH = """
import os, sys
def note(event, arguments):
    if event == "open" and ".nbc" in str(arguments[0]):
        with open(os.environ["KERNELS"], "a") as log:
            print(os.path.basename(arguments[0]).partition(".nbc")[0], file=log)
sys.addaudithook(note)
"""
"""Numba has a file for each kernel and its arguments' types, which it loads or else writes."""


@pytest.mark.long
def test_a_run_uses_no_kernel_that_the_doctor_has_not_compiled(cli, room, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    path = os.pathsep.join(filter(None, [str(tmp_path), room.get("PYTHONPATH")]))
    watched = room | {"PYTHONPATH": path, "GAZEGRAPH_CACHE": str(tmp_path / "cache")}
    for image in write_sample_images(tmp_path / "images")[1:]:
        image.unlink()
    write_clip(tmp_path / "images" / "clip.mp4", islice(frames(), 25), 25)
    (tmp_path / "rois.csv").write_text(
        "image,name,shape,left,top,width,height\nastronaut.png,face,ellipse,150,50,150,200\n"
    )

    def kernels(log, *arguments):
        done = cli(*arguments, env=watched | {"KERNELS": log}, cwd=tmp_path, timeout=None)
        assert done.returncode == 0, done.stdout + done.stderr
        return set(Path(tmp_path, log).read_text().split())

    run = "run images --out data --psychopy-monitor lab --duration 1.5 --start-after 0 --pool"
    run += " --cross-timeout 0.3 --overlay --rois rois.csv --monitor --no-browser --observer"
    with simulated_viewer(room):
        compiled = kernels("doctor.txt", "doctor", "--wait", 60)
        used = [kernels("run.txt", *run.split(), observer) for observer in ("s1", "s2")][-1]
    assert {"kernel", "motion", "hits"} <= {name.partition(".")[0] for name in used}
    assert used - compiled == set()
