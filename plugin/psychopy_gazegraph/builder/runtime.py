"""What a Builder script calls: it ties `GazeSession` to routines and to PsychoPy's data file."""

import sys
from pathlib import Path
from typing import Any, NoReturn

from psychopy import logging

from gazegraph.errors import GazegraphError
from gazegraph.images.names import is_clip
from psychopy_gazegraph.builder.watcher import AtExit, Watcher
from psychopy_gazegraph.coder.check import CheckResult
from psychopy_gazegraph.coder.session import GazeSession

__all__ = ["Watcher", "applies", "check_gaze", "open_session", "prepare_clips", "stop"]


def stop(win: Any, message: str) -> NoReturn:
    """End the experiment with a message, which the Runner shows."""
    win.close()
    logging.flush()
    sys.exit(f"gazegraph: {message}")


def applies(when: str, piloting: bool) -> bool:
    return when == "always" or (when == "in pilot mode" and piloting)


def open_session(
    win: Any,
    experiment: Any,
    at_exit: AtExit,
    piloting: bool,
    mouse: str,
    pool: bool,
    **options: Any,
) -> GazeSession:
    """Record beside PsychoPy's data file, under the same name."""
    record = Path(f"{experiment.dataFileName}.xdf")
    options |= {"mouse": applies(mouse, piloting), "pool_from": record.parent if pool else None}
    try:
        session = GazeSession(win, record=record, **options)
    except GazegraphError as error:
        experiment.abort()
        stop(win, str(error))
    at_exit.append(session.close)
    return session


def prepare_clips(
    session: GazeSession, experiment: Any, fields: list[str], tables: list[str]
) -> None:
    """Get ready the clips that Movie components name, also by a column of the conditions."""
    from psychopy.data import importConditions

    columns = [field.lstrip("$") for field in fields if field.startswith("$")]
    known = [table for table in tables if columns and Path(table).is_file()]
    cells = [row.get(own) for table in known for row in importConditions(table) for own in columns]
    try:
        session.prepare_clips(f for f in (*fields, *cells) if is_clip(f) and "$" not in str(f))
    except GazegraphError as error:
        experiment.abort()
        stop(session.display.win, str(error))


def check_gaze(session: GazeSession, experiment: Any, name: str, **options: Any) -> CheckResult:
    result = session.check(**options)
    experiment.addData(f"{name}.accuracy_deg", result.accuracy_deg)
    experiment.addData(f"{name}.clock_shift_ms", round(1000 * result.clock_shift_s, 1))
    for axis, shift_px in zip("xy", result.correction_px, strict=True):
        experiment.addData(f"{name}.correction_{axis}_px", shift_px)
    return result
