"""Stream descriptions for tests, and rows written by hand as each tracker sends them."""

import math

import numpy as np

from gazegraph.geometry import Screen
from gazegraph.inputs import Fixation
from gazegraph.settings import StreamOptions
from gazegraph.trackers import StreamDescription, decoder_for
from gazegraph.trackers.description import Channel
from gazegraph.trackers.library import built_in

SCREEN = Screen((1000, 800), 40.0)
NAN = math.nan


def stream(*channels, name="tracker", type="Gaze", **fields):
    """Each channel is a label, or a tuple of label, eye, type, unit and coordinate system."""
    made = tuple(Channel(c) if isinstance(c, str) else Channel(*c) for c in channels)
    return StreamDescription(name, type, channels=made, **fields)


def layout(name):
    return built_in()[name].layout


def row(name, *cells):
    """Return zeros, but for the cells given by place."""
    values = [0.0] * layout(name).channel_count
    for part in cells:
        for place, value in part.items():
            values[place] = value
    return values


def decode(description, rows, times=None, **options):
    decoder = decoder_for(description, StreamOptions(**options), SCREEN)
    times = np.arange(len(rows)) / 100 if times is None else np.array(times, float)
    return decoder.decode(times, np.array(rows, float)) + decoder.flush()


def whole(items):
    return [item[:4] for item in items if isinstance(item, Fixation) and item.offset_s >= 0]


def _eye(at, seen, lost, flag=None):
    flagged = ({}, {}) if flag is None else ({flag: 1}, {flag: 0})
    return {at: seen[0], at + 1: seen[1]} | flagged[0], {at: lost, at + 1: lost} | flagged[1]


_SHARES, _PIXELS = ((0.24, 0.25), (0.26, 0.25)), ((240, 200), (260, 200))
BINOCULAR = {
    "tobii_pro": (_eye(0, _SHARES[0], NAN), _eye(3, _SHARES[1], NAN)),
    "titta_37": (_eye(0, _SHARES[0], 0.9, 5), _eye(18, _SHARES[1], 0.9, 23)),
    "titta_43": (_eye(0, _SHARES[0], 0.9, 5), _eye(21, _SHARES[1], 0.9, 26)),
    "eyelink": (_eye(0, _PIXELS[0], -32768), _eye(2, _PIXELS[1], 0)),
    "eyelogic": (_eye(5, _PIXELS[0], NAN), _eye(7, _PIXELS[1], NAN)),
    "smi_iviewx": (_eye(0, _PIXELS[0], 0, 16), _eye(2, _PIXELS[1], 0, 17)),
    "gazepoint_36": (_eye(10, _SHARES[0], 0.9, 12), _eye(13, _SHARES[1], 0.9, 15)),
    "tobii_sdk": (_eye(23, _SHARES[0], 0.9, 15), _eye(25, _SHARES[1], 0.9, 16)),
    "eyetech": (_eye(9, (24, 25), 90, 0), _eye(20, (26, 25), 90, 11)),
    "tobii_legacy": (
        ({0: 0.24, 1: 0.25, 6: 0}, {0: 0.9, 1: 0.9, 6: 2}),
        ({7: 0.26, 8: 0.25, 13: 1}, {7: 0.9, 8: 0.9, 13: 4}),
    ),
    "pyeta": (_eye(0, _SHARES[0], 0), _eye(9, _SHARES[1], NAN)),
}
"""The left eye at (240, 200) and the right at (260, 200), each as seen and as lost."""

GAZE = {
    name: [row(name, left[a], right[b]) for a, b in ((0, 0), (0, 1), (1, 0), (1, 1))]
    for name, (left, right) in BINOCULAR.items()
} | {
    "tobii_stream_engine": [[0.25, 0.25]] * 3 + [[NAN, NAN]],
    "pupil_surface": [[0.9, 0.25, 0.75]] * 3 + [[0.3, 0.25, 0.75]],
    "xdf": [[250, 200, 3]] * 3 + [[NAN, NAN, NAN]],
}
"""Four rows: gaze at (250, 200) with both eyes, the left and the right, and then lost."""

FIXATIONS = {
    "fixations": [(0.0, [250, 200, 400]), (0.5, [750, 400, 300])],
    "pupil_surface_fixations": [
        (0.0, [7, 0.9, 0.24, 0.75, 1, 300, 3]),
        (0.1, [7, 0.9, 0.26, 0.75, 1, 300, 3]),
        (0.05, [7, 0.9, 0.25, 0.75, 1, 300, 3]),
        (0.5, [8, 0.9, 0.75, 0.5, 1, 300, 3]),
    ],
    "gazepoint_fpog": [
        (0.05, [0.2, 0.2, 80.0, 0.05, 7, 1]),
        (0.2, [0.24, 0.24, 80.0, 0.2, 7, 1]),
        (0.4, [0.25, 0.25, 80.0, 0.4, 7, 1]),
        (0.42, [0.5, 0.4, 80.0, 0.4, 7, 0]),
        (0.55, [0.75, 0.5, 80.5, 0.05, 8, 1]),
        (0.8, [0.75, 0.5, 80.5, 0.3, 8, 1]),
        (0.9, [26676, 0.5, 80.9, 0.05, 9, 1]),
    ],
    "gazepoint_flag": [
        (time_s, [0, x, y, flag, 3, 3, 0, 0, 0])
        for times_s, x, y, flag in (
            ((0.0, 0.15), 0.24, 0.24, 1),
            ((0.3, 0.4), 0.25, 0.25, 1),
            ((0.42,), 0.25, 0.25, 0),
            ((0.5, 0.65, 0.8), 0.75, 0.5, 1),
        )
        for time_s in times_s
    ],
    "smi_events": [
        (0.0, [-1, 1e6, 0, 0, 240, 200, 0]),
        (0.002, [1, 1e6, 0, 0, 260, 200, 0]),
        (0.4, [-1, 1e6, 1.4e6, 4e5, 240, 200, 0]),
        (0.402, [1, 1e6, 1.4e6, 4e5, 260, 200, 0]),
        (0.5, [1, 1.5e6, 0, 0, 750, 400, 0]),
        (0.8, [1, 1.5e6, 1.8e6, 3e5, 750, 400, 0]),
    ],
}
"""Timestamps and rows that all mean `TWO_FIXATIONS`."""
TWO_FIXATIONS = [(0.0, 0.4, 250, 200), (0.5, 0.8, 750, 400)]
