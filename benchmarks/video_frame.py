"""What a frame of a clip pays gazegraph, beside a frame of a still image."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from common import keep_lsl_on_loopback, report, scratch
from psychopy_gazegraph.demo.virtual_screen import virtual_screen

SECONDS = 5


def per_frame_us(win, gaze, eye, stimulus):
    """Return the mean CPU time of the work after a flip with a reading, and of the whole frame."""
    own, whole, follow = [], [], gaze.running.flips.after.pop(0)
    with gaze.trial(stimulus) as trial:
        while trial.elapsed_s < SECONDS:
            eye.move_to(*((400, 300), (800, 400))[int(3 * trial.elapsed_s) % 2])
            start = time.thread_time()
            stimulus.draw()
            win.flip()
            flipped = time.thread_time()
            follow()
            _ = trial.gaze, trial.current_roi, trial.current_defined_rois
            own.append(time.thread_time() - flipped)
            whole.append(time.thread_time() - start)
            time.sleep(max(1 / 60 - whole[-1], 0))
    gaze.running.flips.after.insert(0, follow)
    return 1e6 * statistics.mean(own[2:]), 1e6 * statistics.mean(whole[2:])


def measure():
    from PIL import Image
    from psychopy import logging, visual

    from gazegraph.clips import sample
    from gazegraph.geometry import Screen
    from psychopy_gazegraph import GazeSession
    from psychopy_gazegraph.simulator.mouse import MouseTracker

    logging.console.setLevel(logging.CRITICAL)
    clip = sample.write_sample_clip(Path(scratch.name, "clip.mp4"))
    Image.fromarray(next(sample.frames())).save(still := clip.with_name("still.png"))
    win = visual.Window(sample.SIZE, units="pix", checkTiming=False)
    eye = MouseTracker(Screen((1280, 720), 30))
    with GazeSession(win, "s", clip.with_suffix(".xdf"), px_per_degree=30, scenes=False) as gaze:
        image = per_frame_us(win, gaze, eye, visual.ImageStim(win, still))
        movie = per_frame_us(win, gaze, eye, visual.MovieStim(win, str(clip), noAudio=True))
    note = f"{movie[0]:.0f} against {image[0]:.0f} us"
    report("gazegraph in a clip's frame / in an image's", movie[0] / image[0], at_most=2, note=note)
    report("the same with PsychoPy's decoding and drawing", movie[1] / image[1])


if sys.argv[1:] == ["--inside"]:
    measure()
else:
    keep_lsl_on_loopback()
    with virtual_screen((1280, 720)) as display:
        own = {"DISPLAY": display, "HOME": scratch.name}
        sys.exit(subprocess.call([sys.executable, __file__, "--inside"], env=os.environ | own))
