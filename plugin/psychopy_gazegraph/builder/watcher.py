"""A Builder component at work: it runs the routine's trial, and fills in PsychoPy's data file."""

import atexit
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

from psychopy.constants import FINISHED, NOT_STARTED, STARTED
from psychopy.visual.basevisual import MinimalStim

from gazegraph._utils.spelling import as_text
from gazegraph.errors import GazegraphError
from psychopy_gazegraph.builder.at_exit import AtExit
from psychopy_gazegraph.builder.names import table_names
from psychopy_gazegraph.coder.movies import is_movie
from psychopy_gazegraph.coder.session import GazeSession
from psychopy_gazegraph.coder.stimuli import file_of, is_picture, named
from psychopy_gazegraph.coder.trial import Trial

COLUMNS = {
    **{name: name for name in ("image", "trial", "fixations")},
    "rois": "viewing_rois",
    "roi_sequence": "viewing_sequence",
    "transitions": "viewing_transitions",
    **{name: name for name in ("dwell_ms", "defined_sequence", "stimulus_sequence")},
    **{name: name for name in ("verdict", "p_action", "model")},
    **{name: name for name in ("lost_fraction", "accuracy_deg", "lag_ms", "faults", "poor")},
}
"""The columns of PsychoPy's data file, each with its name in `trials.csv`."""
_PSYCHOPYS_OWN = {
    *("participant", "date", "expName", "expVersion", "psychopyVersion", "frameRate", "expStart"),
}


class _Layer(MinimalStim):  # type: ignore[misc]
    """Puts the overlay above the stimuli that Builder draws by itself."""

    depth = -1e9

    def __init__(self, win: Any, draw: Callable[[], None]) -> None:
        super().__init__(name="gazegraph overlay", autoLog=False)
        self.win, self.draw = win, draw


class Watcher:
    """Runs a trial from the first flip that shows one of its images until they are all over.

    Without images, its other stimuli count in their place.
    """

    def __init__(
        self, session: GazeSession, experiment: Any, at_exit: AtExit, name: str, overlay: bool
    ) -> None:
        self.trial: Trial | None = None
        """The trial of this routine, from its first flip on."""
        self._session, self._experiment, self._name = session, experiment, name
        self._layer = _Layer(session.display.win, self._draw) if overlay else None
        self._status: int = NOT_STARTED
        self._on, self._slot, self._screen = False, name, ""
        self._stimuli: Mapping[str, Any] = {}
        self._shapes: Mapping[str, Any] = {}
        self._leads: Sequence[Any] = ()
        """The components whose start and end are the trial's."""
        self._shown: set[str] = set()
        self._unwritten: list[tuple[Trial, int]] = []
        flips = session.running.flips
        flips.before.insert(0, self._before_flip)
        flips.after.append(self._write_finished)
        at_exit.append(self._finish)
        atexit.register(self._finish)  # an exception skips Builder's own list

    @property
    def status(self) -> int:
        """Builder's state. It never holds up a routine whose stimuli are over."""
        over = self._status == STARTED and all(lead.status == FINISHED for lead in self._leads)
        return FINISHED if over else self._status

    @status.setter
    def status(self, status: int) -> None:
        self._status = status
        if status == NOT_STARTED:
            self.trial = None

    def start(
        self,
        stimuli: Mapping[str, Any],
        shapes: Mapping[str, Any],
        names: object = "",
        screen: object = "",
        others: Sequence[Any] = (),
    ) -> None:
        """`stimuli` go by their components' names, the images first, until `names` says otherwise.

        `others` are the components of a routine that shows nothing.
        """
        self._stimuli = self._renamed(stimuli, names, shapes)
        self._shapes, self._shown = shapes, set()
        images = [shape for shape in stimuli.values() if hasattr(shape, "image") or is_movie(shape)]
        self._leads, self._on = images or list(stimuli.values()) or others, True
        self._screen = "" if any(map(is_picture, images)) else as_text(screen).strip()
        self._slot = self._name
        if len(stimuli) == 1 and images and self._stimuli.keys() == stimuli.keys():
            self._slot, self._stimuli = next(iter(stimuli)), {"": images[0]}
        for file in filter(None, map(file_of, images)):  # now, and not while a frame is waiting
            self._session.running.flips.guarded(partial(self._session.read_ahead, file))

    def _renamed(
        self, stimuli: Mapping[str, Any], names: object, shapes: Collection[str]
    ) -> Mapping[str, Any]:
        try:
            own = table_names(names, list(stimuli), shapes)
            return named(zip(own, stimuli.values(), strict=True))
        except GazegraphError as error:
            self._session.consumer.warn(f'in "{self._name}", {error} Component names are used.')
            return stimuli

    def stop(self) -> None:
        self._over()
        if self.trial is not None:
            self.trial.end(interrupted=self._experiment.status == FINISHED)

    def _over(self) -> None:
        self._on = False
        if self._status == STARTED:
            self._status = FINISHED
        if self._layer is not None:
            self._layer.autoDraw = False

    def looked(self, roi: object, seconds: float | None = 0.0) -> bool:
        """An empty cell for `seconds` is never, as it is for Builder's durations."""
        stayed_s = self.trial.look_s(as_text(roi).strip()) if self.trial and self._on else 0
        return stayed_s > 0 and seconds is not None and stayed_s >= seconds

    def _draw(self) -> None:
        if self.trial is not None:
            self._session.running.flips.guarded(partial(self._session.draw_overlay, self.trial))

    def _before_flip(self) -> None:
        if not self._on:
            return
        on = not self._stimuli or any(map(_is_drawn, self._leads))
        if self.trial is None:
            if on:
                self._begin()
        elif on or any(lead.status == NOT_STARTED for lead in self._leads):
            self._follow(self.trial)
        elif self._experiment.status == FINISHED:
            self.stop()
        else:
            self._over()
            self._session.running.end_at_flip(self.trial)

    def _begin(self) -> None:
        session, self._on = self._session, False  # so that a failure is not repeated
        taken = any(other.slot == self._slot for other in session.running)
        self.trial = session.trial(
            name=self._screen,
            variables=_variables(self._experiment),
            slot=self._name if taken else self._slot,
        ).start()
        self._on = True
        self._unwritten.append((self.trial, len(self._experiment.entries)))
        if self._layer is not None:
            self._layer.autoDraw = True
        self._follow(self.trial)

    def _follow(self, trial: Trial) -> None:
        """Each is guarded on its own, so that one which cannot be read costs no other."""
        both, guarded = {**self._stimuli, **self._shapes}, self._session.running.flips.guarded
        for name, shape in both.items():
            if _is_drawn(shape) == (name in self._shown):
                continue
            self._shown ^= {name}
            if name not in self._shown:
                guarded(partial(trial.remove_roi if name in self._shapes else trial.hide, name))
            elif name in self._shapes:
                guarded(partial(trial.add_rois, {name: shape}))
            else:
                guarded(partial(trial.show, {name: shape} if name else shape))

    def _write_finished(self) -> None:
        # The gaze of a silent tracker may yet come. Its rows wait for that, or for the end.
        while self._unwritten and (trial := self._unwritten[0][0]).settled and trial.finished:
            self._write(*self._unwritten.pop(0))

    def _write(self, trial: Trial, row: int) -> None:
        """Fill in the trial's row, which may be a past one: its last gaze comes a moment late."""
        summary, recording = trial.summary(), self._session.health().recording
        values = {column: summary[name] for column, name in COLUMNS.items()}
        values["recording"] = recording.name if recording else ""
        values |= {f"{name}.dwell_ms": dwell_ms for name, dwell_ms in trial.dwell_ms().items()}
        past = row if row < len(self._experiment.entries) else None
        for column, value in values.items():
            self._experiment.addData(f"{self._name}.{column}", value, row=past)

    def _finish(self) -> None:
        self._session.close()
        self.stop()
        while self._unwritten:
            self._write(*self._unwritten.pop(0))


def _is_drawn(shape: Any) -> bool:
    """Until it is first set, an image's `autoDraw` is PsychoPy's setter, which counts as true."""
    return shape in shape.win._toDraw


def _variables(experiment: Any) -> dict[str, object]:
    """Return the info dialog's fields, and the rows of conditions that the running loops are at."""
    info = {str(key).split("|")[0]: value for key, value in (experiment.extraInfo or {}).items()}
    rows = (getattr(loop, "thisTrial", None) for loop in experiment.loopsUnfinished)
    own = {key: value for key, value in info.items() if key not in _PSYCHOPYS_OWN}
    return own | {
        key: value for row in rows if isinstance(row, Mapping) for key, value in row.items()
    }
