"""What a Builder script calls: it ties `GazeSession` to routines and to PsychoPy's data file."""

import atexit
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from psychopy import logging
from psychopy.constants import FINISHED, NOT_STARTED, STARTED
from psychopy.visual.basevisual import MinimalStim

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.coder.check import CheckResult
from psychopy_gazegraph.coder.session import GazeSession
from psychopy_gazegraph.coder.trial import Trial

AtExit = list[Callable[[], object]]
COLUMNS = {
    "fixations": "fixations",
    "rois": "viewing_rois",
    "roi_sequence": "viewing_sequence",
    "transitions": "viewing_transitions",
    **{name: name for name in ("dwell_ms", "defined_sequence", "verdict", "p_action")},
    **{name: name for name in ("lost_fraction", "accuracy_deg", "faults", "poor")},
}
"""The columns of PsychoPy's data file, each with its name in `trials.csv`."""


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


def check_gaze(session: GazeSession, experiment: Any, name: str, **options: Any) -> CheckResult:
    result = session.check(**options)
    experiment.addData(f"{name}.accuracy_deg", result.accuracy_deg)
    for axis, shift_px in zip("xy", result.correction_px, strict=True):
        experiment.addData(f"{name}.correction_{axis}_px", shift_px)
    return result


class _Layer(MinimalStim):  # type: ignore[misc]
    """Puts the overlay above the stimuli that Builder draws by itself."""

    depth = -1e9

    def __init__(self, win: Any, draw: Callable[[], None]) -> None:
        super().__init__(name="gazegraph overlay", autoLog=False)
        self.win, self.draw = win, draw


class Watcher:
    """Runs a trial for as long as the component is on and its image is shown."""

    def __init__(
        self, session: GazeSession, experiment: Any, at_exit: AtExit, name: str, overlay: bool
    ) -> None:
        self.trial: Trial | None = None
        """The trial of this routine, from its first flip on."""
        self._session, self._experiment, self._name = session, experiment, name
        self._win = session.display.win
        self._layer = _Layer(self._win, self._draw) if overlay else None
        self._status: int = NOT_STARTED
        self._picture: Any = None
        self._shapes: Mapping[str, Any] = {}
        self._shown: set[str] = set()
        self._unwritten: list[tuple[Trial, int]] = []
        self._hooked = False
        at_exit.append(self._finish)
        atexit.register(self._finish)  # an exception skips Builder's own list

    @property
    def status(self) -> int:
        """Builder's state. It never holds up a routine whose image is over."""
        over = self._status == STARTED and self._picture and self._picture.status == FINISHED
        return FINISHED if over else self._status

    @status.setter
    def status(self, status: int) -> None:
        self._status = status
        if status == NOT_STARTED:
            self.trial = None

    def start(self, picture: Any, shapes: Mapping[str, Any]) -> None:
        self._picture, self._shapes, self._shown = picture, shapes, set()
        if not self._hooked:
            self._hooked = True
            self._win.callOnFlip(self._flipped)

    def stop(self) -> None:
        self._picture = None
        if self._status == STARTED:
            self._status = FINISHED
        if self.trial is not None:
            self.trial.end(interrupted=self._experiment.status == FINISHED)
        if self._layer is not None:
            self._layer.autoDraw = False

    def looked(self, roi: str, seconds: float = 0.0) -> bool:
        stayed_s = self.trial.look_s(roi.strip()) if self.trial and self._picture else 0
        return stayed_s > 0 and stayed_s >= seconds

    def _draw(self) -> None:
        if self.trial is not None:
            self._session.draw_overlay(self.trial)

    def _flipped(self) -> None:
        if self._picture is not None and self._picture.autoDraw:
            self._watch()
        elif self._picture is not None and self.trial is not None:
            self.stop()
        while self._unwritten and self._unwritten[0][0].finished:
            self._write(*self._unwritten.pop(0))
        self._hooked = bool(self._picture is not None or self._unwritten)
        if self._hooked:
            self._win.callOnFlip(self._flipped)

    def _watch(self) -> None:
        shown = {name: shape for name, shape in self._shapes.items() if shape.autoDraw}
        if self.trial is None:
            experiment = self._experiment
            self.trial = self._session.trial(
                self._picture, rois=shown, variables=_conditions(experiment), slot=self._name
            ).start(flipped=True)
            self._unwritten.append((self.trial, len(experiment.entries)))
            if self._layer is not None:
                self._layer.autoDraw = True
        elif shown.keys() != self._shown:
            self.trial.add_rois({name: shown[name] for name in shown.keys() - self._shown})
            for name in self._shown - shown.keys():
                self.trial.remove_roi(name)
        self._shown = set(shown)

    def _write(self, trial: Trial, row: int) -> None:
        """Fill in the trial's row, which may be a past one: its last gaze comes a moment late."""
        summary, viewing = trial.summary(), trial.viewing
        assert viewing is not None
        recording = self._session.health().recording
        values: dict[str, object] = {"image": trial.stimulus.image, "trial": viewing.number}
        values |= {column: summary[name] for column, name in COLUMNS.items()}
        values["recording"] = recording.name if recording else ""
        for name in viewing.all_regions:
            dwell_s = sum(f.duration_s for f in viewing.fixations if name in f.regions)
            values[f"{name}.dwell_ms"] = round(1000 * dwell_s, 3)
        past = row if row < len(self._experiment.entries) else None
        for column, value in values.items():
            self._experiment.addData(f"{self._name}.{column}", value, row=past)

    def _finish(self) -> None:
        self._session.close()
        self.stop()
        while self._unwritten:
            self._write(*self._unwritten.pop(0))


def _conditions(experiment: Any) -> dict[str, object]:
    """Return the rows of the conditions files that the running loops are at."""
    rows = (getattr(loop, "thisTrial", None) for loop in experiment.loopsUnfinished)
    return {key: value for row in rows if isinstance(row, Mapping) for key, value in row.items()}
