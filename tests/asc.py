"""Small EyeLink ASC files, line by line as edf2asc writes them."""

SCREEN = "** TYPE: EDF_FILE\nMSG\t10 DISPLAY_COORDS 0 0 1023 767\n"


def block(start_ms, points, *, eyes="RIGHT", step_ms=2, inside=(), end=True):
    """Return a recording. A point is (x, y) for each eye in a row, with None for lost gaze."""
    lines = [f"START\t{start_ms} \t{eyes}\tSAMPLES\tEVENTS", f"SAMPLES\tGAZE\t{eyes}\tRATE\t500.00"]
    lines += inside
    for number, point in enumerate(points):
        cells = [
            "   .\t   .\t    0.0" if x is None else f"{x:7.1f}\t{y:7.1f}\t  900.0"
            for x, y in zip(point[::2], point[1::2], strict=True)
        ]
        lines.append("\t".join([str(int(start_ms + number * step_ms)), *cells, "..."]))
    if end:
        end_ms = int(start_ms + max(len(points), 500 * (not points)) * step_ms)
        lines.append(f"END\t{end_ms} \tSAMPLES\tEVENTS\tRES\t  35.00\t  37.00")
    return "\n".join(lines) + "\n"
