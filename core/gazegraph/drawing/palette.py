"""The one colour of each ROI, in the overlay, the monitor and the figures."""

import zlib

ROI_COLOURS = (
    *("#E69F00", "#56B4E9", "#009E73", "#F0E442", "#CC79A7"),
    *("#D55E00", "#0072B2", "#BBBBBB"),
)
"""Okabe and Ito's set, which colour-blind readers can tell apart, with grey for its black."""


def roi_colour(roi: int | str) -> str:
    """Return an ROI's colour from its id or name alone, so that it is the same everywhere."""
    place = zlib.crc32(roi.encode()) if isinstance(roi, str) else roi - 1
    return ROI_COLOURS[place % len(ROI_COLOURS)]
