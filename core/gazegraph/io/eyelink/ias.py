"""Data Viewer's `.ias` file as an ROI file."""

import math
from pathlib import Path

import numpy as np
import pyarrow as pa

from gazegraph.errors import GazegraphError
from gazegraph.io.eyelink.areas import courses, parse_area
from gazegraph.io.eyelink.commands import timed_lines
from gazegraph.io.tabular.table import Table


def ias_table(path: Path) -> Table:
    """Return an `.ias` file as the table that an ROI file would be."""
    areas = []
    for time_s, line, number in timed_lines(path):
        if (area := parse_area(line, time_s)) is None:
            raise GazegraphError(
                f'line {number} of "{path}" is no interest area. Write it as in "RECTANGLE 1 0 0 '
                '400 300 face", with ELLIPSE and a box, or with FREEHAND and corners such as 0,0.'
            )
        areas.append(area)
    names = ["name", "stimulus", "shape", "points", "x0", "y0", "x1", "y1", "start_s", "end_s"]
    rows = []
    for name, course in courses(areas).items():
        for start_s, end_s, region in course:
            is_polygon = region.shape == "polygon"
            corners = "; ".join(f"{x} {y}" for x, y in region.points) if is_polygon else ""
            box = [math.nan] * 4 if is_polygon else [*region.points[0], *region.points[1]]
            rows.append([name, "screen", region.shape, corners, *map(str, (*box, start_s, end_s))])
    columns = [
        pa.chunked_array([[row[at] for row in rows]], pa.string()) for at in range(len(names))
    ]
    return Table(path, names, names, columns, np.arange(len(rows)) + 1)
