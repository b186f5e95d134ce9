"""Working out a clip's optical flow (Kroeger et al. 2016) and its cuts, a frame at a time."""

from collections import deque
from statistics import median
from typing import BinaryIO

import cv2
import numpy as np

from gazegraph._utils.arrays import Floats32, Ints, Pixels
from gazegraph._utils.progress import Progress
from gazegraph.clips.clip import Clip, Scaler
from gazegraph.clips.motion import BLOCK, UNITS, block_type, cells_of

FLOW_PIXELS = 320 * 180
MOST_STEPS_HZ = 31
CUT_CHANGE = (2.0, 2.0)
"""A cut changes the picture by so many times the usual, and so many grey levels more."""
CUT_LIKENESS = 0.75
"""Across a cut, the frames correlate less than this even when motion is taken out."""
_BLANK = 2.0
"""The standard deviation, in grey levels, of a frame with nothing on it."""


class _Flow:
    def __init__(self) -> None:
        self._search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._search.setFinestScale(1)

    def __call__(self, before: Pixels, after: Pixels) -> Floats32:
        return np.asarray(self._search.calc(before, after, None), dtype=np.float32)  # type: ignore[call-overload]


def _is_cut(before: Pixels, after: Pixels, flow: Floats32) -> bool:
    """Say whether motion and a change of light leave the new frame unexplained."""
    blank = [float(frame.std()) < _BLANK for frame in (before, after)]
    if any(blank):
        return not all(blank)
    # Flow can bend any picture into the outline of another. Smoothed, it keeps only real motion.
    smooth = cv2.blur(flow, (31, 31))
    rows, columns = np.indices(before.shape, dtype=np.float32)
    places = columns + smooth[..., 0], rows + smooth[..., 1]
    back = cv2.remap(after, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    detail = [
        np.subtract(cv2.blur(frame, (5, 5)), cv2.blur(frame, (41, 41)), dtype=np.float32)
        for frame in (before, back)
    ]
    return bool(cv2.matchTemplate(detail[0], detail[1], cv2.TM_CCOEFF_NORMED)[0, 0] < CUT_LIKENESS)


def _steps(clip: Clip) -> Ints:
    """Return the frames between which flow is kept: all, unless the clip is a fast one."""
    steps = [0]
    for index, time_s in enumerate(clip.times_s.tolist()):
        if time_s - clip.times_s[steps[-1]] >= 1 / MOST_STEPS_HZ:
            steps.append(index)
    return np.array(steps, dtype=np.int64)


def measure(clip: Clip, file: BinaryIO, progress: Progress) -> dict[str, Ints]:
    """Write the blocks of a `Motion` to a file as they come, and return its steps and cuts."""
    steps, cuts = _steps(clip), []
    # The search needs a few patches' room each way, so a tiny or narrow clip is stretched.
    width, height = (max(side, 64) for side in clip.scaled(FLOW_PIXELS))
    block, cells = np.zeros((), block_type(clip)), cells_of(clip)
    greys = Scaler(clip, (width, height), "gray")
    colours = Scaler(clip, block["thumbnail"].shape[1::-1])
    find_flow, units = _Flow(), UNITS / np.array([width, height])
    changes, step, cut = deque([0.0], maxlen=5), 0, False
    previous = stepped = np.zeros((height, width), np.uint8)
    for index, frame in progress(clip.decoded(), f"Motion in {clip.path.name}", len(clip)):
        grey = greys(frame)
        if index:
            change = cv2.norm(grey, previous, cv2.NORM_L1) / grey.size
            sudden = change > CUT_CHANGE[0] * median(changes) + CUT_CHANGE[1]
            blinks = (grey.std() < _BLANK) != (previous.std() < _BLANK)
            if (sudden or blinks) and _is_cut(previous, grey, find_flow(previous, grey)):
                cuts.append(index)
                cut = True
            changes.append(change)
        previous = grey
        if step == len(steps) or index < steps[step]:
            continue
        if step:
            moved = cv2.resize(find_flow(stepped, grey), cells, interpolation=cv2.INTER_AREA)
            stored = np.rint(moved * units).clip(-32767, 32767)
            block["flow"][(step - 1) % BLOCK] = 0 if cut else stored
        if step % BLOCK == 0:
            if step:
                file.write(block.tobytes())
            block["flow"], block["thumbnail"] = 0, colours(frame)
        stepped, step, cut = grey, step + 1, False
    file.write(block.tobytes())
    return {"steps": steps, "cuts": np.array(cuts, dtype=np.int64)}
