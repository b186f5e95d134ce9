"""What a Builder script calls: it ties `GazeSession` to routines and to PsychoPy's data file."""

import sys
from pathlib import Path
from typing import Any, NoReturn

from psychopy import logging

from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from gazegraph.images.names import SUFFIXES, is_clip
from psychopy_gazegraph.builder.at_exit import AtExit, at_exit_list
from psychopy_gazegraph.builder.loops import condition_rows, files_named
from psychopy_gazegraph.builder.watcher import Watcher
from psychopy_gazegraph.coder.check import CheckResult
from psychopy_gazegraph.coder.session import GazeSession
from psychopy_gazegraph.coder.stimuli import absolute

__all__ = ["Watcher", "applies", "at_exit_list", "check_gaze", "open_session", "prepare", "stop"]
_FEW_IMAGES = 60
_PILOT_FOLDER = "mouse_pilot"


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
    """Record beside PsychoPy's data file, under the same name.

    A pilot run with the mouse goes elsewhere, or it would be analysed and pooled as a participant.
    """
    record = Path(f"{experiment.dataFileName}.xdf")
    options |= {"mouse": applies(mouse, piloting), "pool_from": record.parent if pool else None}
    if piloting and options["mouse"]:
        record = Path(_PILOT_FOLDER, record.name)
    try:
        session = GazeSession(win, record=record, **options)
    except GazegraphError as error:
        experiment.abort()
        stop(win, str(error))
    at_exit.append(session.close)
    return session


def prepare(session: GazeSession, experiment: Any, fields: list[str], tables: list[str]) -> None:
    """Get ready for what the conditions hold, and for the files that components name.

    A trial may be over before the models have seen its image, and its verdict would then be by gaze
    alone. So they see a study's images first, unless that would take minutes.
    """
    from psychopy.data import importConditions

    rows = condition_rows(tables, importConditions)
    if session.roi_file is not None:
        session.roi_file.expect({name for row in rows for name in row})
    files = dict.fromkeys(file for field in fields for file in files_named(field, rows))
    images = [file for file in files if file.suffix.lower() in SUFFIXES and file.is_file()]
    try:
        session.prepare_clips(filter(is_clip, files))
    except GazegraphError as error:
        experiment.abort()
        stop(session.display.win, str(error))
    if len(images) <= _FEW_IMAGES:
        session.prepare(Picture(absolute(file), upright=False) for file in images)


def check_gaze(session: GazeSession, experiment: Any, name: str, **options: Any) -> CheckResult:
    result = session.check(**options)
    experiment.addData(f"{name}.accuracy_deg", result.accuracy_deg)
    experiment.addData(f"{name}.clock_shift_ms", round(1000 * result.clock_shift_s, 1))
    for axis, shift_px in zip("xy", result.correction_px, strict=True):
        experiment.addData(f"{name}.correction_{axis}_px", shift_px)
    return result
