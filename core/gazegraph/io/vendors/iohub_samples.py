"""Gaze from ioHub's tables of samples, which each tracker's plugin fills in its own way."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gazegraph._utils.arrays import Bools, Floats
from gazegraph.clocks import strays
from gazegraph.coordinates import Axes
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Fault, Samples
from gazegraph.io import eyes

Rows = Any
"""One of the file's tables, as a structured array."""

TABLES = ("BinocularEyeSampleEvent", "GazepointSampleEvent", "MonocularEyeSampleEvent")
EYES = {21: "left", 22: "right"}
_LAST_STATUS = 44
"""Each eye has a digit of 0 to 4. A device that never sets the status leaves 255."""
_SAME_FRAME_S = 0.01


def samples(tables: Sequence[Rows], eye: str, axes: Axes) -> tuple[Samples, list[Fault]]:
    """Return the gaze of all the tables as one run, and the places of wild timestamps."""
    parts: list[eyes.Part] = []
    directions, faults = [], []
    for rows in map(_with_gaze, tables):
        arrival_s = rows["logged_time"].astype(float) if rows["logged_time"].any() else None
        wild = strays.wild(rows["time"].astype(float), arrival_s)
        rows = rows[~wild] if wild.any() else rows
        faults += strays.faults(rows["time"], wild)
        rows = rows[np.argsort(rows["time"], kind="stable")]
        if _holds_directions(rows):
            directions.append(rows)
        elif len(rows):
            parts += _parts(rows)
    if not parts:
        raise GazegraphError(
            "it holds only pupil sizes or the eyes' directions, and no gaze on the screen. "
            "Check that the tracker had found the screen's surface."
        )
    time_s, found = eyes.on_one_clock(parts)
    gaze = eyes.gaze(time_s, found, eye, axes)
    if directions and gaze.pupil is None:
        gaze = gaze._replace(pupil=_pupil_at(gaze, directions[0]))
    return gaze, faults


def _with_gaze(rows: Rows) -> Rows:
    """Leave out the rows that Pupil Core adds for each image of a pupil. They are no lost gaze."""
    if "gaze_x" not in rows.dtype.names:
        return rows
    return rows[~(np.isnan(rows["gaze_x"]) & (rows["status"] == 0) & (rows["pupil_measure1"] > 0))]


def _holds_directions(rows: Rows) -> bool:
    """Tell Neon's optical axes, which are vectors of length 1, from points on the screen."""
    if "left_gaze_z" not in rows.dtype.names or not rows["left_gaze_z"].any():
        return False
    length = np.sqrt(sum(rows[f"left_gaze_{axis}"].astype(float) ** 2 for axis in "xyz"))
    return bool(2 * np.count_nonzero(abs(length - 1) < 0.02) >= np.count_nonzero(length > 0) > 0)


def _parts(rows: Rows) -> list[eyes.Part]:
    status = rows["status"]
    if "left_gaze_x" in rows.dtype.names:
        # The tens are the left eye's status and the ones the right's; from 2 on it is lost.
        lost = {"left": status // 10 >= 2, "right": status % 10 >= 2}
        return [(side, rows["time"], _columns(rows, f"{side}_", lost[side])) for side in lost]
    own = (rows[rows["eye"] == code] for code in np.unique(rows["eye"]))
    return [
        (EYES.get(int(r["eye"][0]), "both"), r["time"], _columns(r, "", r["status"] != 0))
        for r in own
    ]


def _columns(rows: Rows, prefix: str, flagged: Bools) -> Floats:
    values = np.column_stack([rows[prefix + n] for n in ("gaze_x", "gaze_y", "pupil_measure1")])
    has_pupil = values[:, 2] > 0
    lost = np.where(rows["status"] > _LAST_STATUS, has_pupil.any() & ~has_pupil, flagged)
    return np.where(lost[:, None], np.nan, values)


def _pupil_at(gaze: Samples, rows: Rows) -> Floats | None:
    """Return the mean of both pupils in the row that belongs to each sample."""
    at = np.searchsorted((rows["time"][1:] + rows["time"][:-1]) / 2, gaze.time_s)
    left, right = (rows[f"{side}_pupil_measure1"][at].astype(float) for side in EYES.values())
    known = (abs(rows["time"][at] - gaze.time_s) < _SAME_FRAME_S) & (left > 0) & (right > 0)
    return np.where(known, (left + right) / 2, np.nan) if known.any() else None
