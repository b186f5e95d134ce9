"""The editor behind the page. All tabs share it."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazegraph._utils.wording import quoted
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.images.names import is_clip
from gazegraph.io.tabular.header import key
from gazegraph.report.assets import jpeg
from gazegraph.rois.hits import warm
from gazegraph.study.study import Study
from psychopy_gazegraph.editor import dwell
from psychopy_gazegraph.editor.canvases import Canvas, Canvases
from psychopy_gazegraph.editor.draft import Draft
from psychopy_gazegraph.editor.edits import ACTIONS, Edit
from psychopy_gazegraph.editor.rois import Roi, described, figure, follow_all, read_rois, reason
from psychopy_gazegraph.editor.sheet import Row, Rows
from psychopy_gazegraph.editor.suggestions import suggest

if TYPE_CHECKING:
    from gazegraph.clips.stills import Stills

Reply = dict[str, Any]
LONGEST_PX = 4096


class Editor:
    def __init__(
        self, draft: Draft, images: ImageFolder | None, study: Study | None, screen: Screen
    ) -> None:
        self.draft, self._study = draft, study
        self.canvases = Canvases(images, study, screen, draft.rows)
        trials = study.all_trials if study else []
        own = {name for trial in trials for name in trial.variables}
        own |= {name for trial in trials for v in trial.viewings for name in v.variables}
        self._variables = sorted({"observer", "trial", *map(key, own)})
        self._lock = threading.Lock()
        self._models_lock, self._stills_lock = threading.Lock(), threading.Lock()
        self._read = lru_cache(maxsize=64)(self._read_rois)
        self._measured = lru_cache(maxsize=4096)(self._measure)
        self._stills: Stills | None = None
        self._doing = ""

    def __enter__(self) -> "Editor":
        if self._study:  # so that the first ROI does not wait for the compiled test
            threading.Thread(target=warm, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._close_stills()
        self.draft.sync()
        if not self.draft.is_saved:
            raise GazegraphError(
                f"{self.draft.problem} The last changes are not in it, so here are all its rows:\n"
                + self.draft.sheet.text(self.draft.rows)
            )

    def overview(self) -> Reply:
        return {
            "file": self.draft.path.name,
            "path": str(self.draft.path.absolute()),
            "has_gaze": self._study is not None,
            "images": [
                {"name": c.name, "is_screen": c.is_screen, "is_clip": is_clip(c.name)}
                for c in self.canvases.values()
            ],
        }

    def canvas(self, image: str) -> Reply:
        """Return what never changes about an image."""
        canvas = self.canvases[image]
        longest_s = max((trial.end_s - trial.start_s for trial in canvas.trials), default=0)
        return dwell.gaze_on(canvas) | {
            "size": canvas.size,
            "degree_px": canvas.degree_px,
            "frames_s": canvas.clip.times_s.round(4).tolist() if canvas.clip else None,
            "duration_s": canvas.clip.duration_s if canvas.clip else longest_s,
        }

    def picture(self, image: str, frame: int) -> bytes | None:
        canvas = self.canvases[image]
        if canvas.clip is None:
            return jpeg(canvas.picture, LONGEST_PX, 92) if canvas.picture else None
        from gazegraph.clips.stills import Stills

        with self._stills_lock:
            if self._stills is None or self._stills.clip is not canvas.clip:
                self._close_stills()
                self._stills = Stills(canvas.clip)
            return self._stills.jpeg(frame)

    def _close_stills(self) -> None:
        if self._stills:
            self._stills.close()

    def suggest(self, image: str, source: str, frame: int = 0) -> Reply:
        with self._models_lock:
            found = suggest(self.canvases[image], source, frame)
        return {"figures": [figure(r) | {"name": r.name, "image": image} for r in found]}

    def doing(self) -> Reply:
        """Say how far a slow change has come."""
        return {"doing": self._doing}

    def _progress(self, items: Iterable[Any], description: str, total: int) -> Iterator[Any]:
        try:
            for done, item in enumerate(items):
                self._doing = f"{description}: {done / total:.0%}"
                yield item
        finally:
            self._doing = ""

    def status(self) -> Reply:
        with self._lock:
            self.draft.sync()
            return self._status()

    def _status(self) -> Reply:
        draft = self.draft
        return {
            "revision": len(draft.revisions) - 1,
            "saved": draft.is_saved,
            "problem": draft.problem,
            "undo": draft.done[-1].label if draft.done else None,
            "redo": draft.undone[-1].label if draft.undone else None,
            "overwritten": quoted(subject.name for subject in draft.overwritten()),
        }

    def act(
        self,
        image: str,
        action: str = "look",
        revision: int = -1,
        ids: Sequence[str] = (),
        given: Mapping[str, Any] | None = None,
        margin_deg: float | None = None,
        preview: bool = False,
    ) -> Reply:
        """Do something to the ROIs with these ids, as they were at `revision`, and give the view.

        Dwell is left out where `margin_deg` is None. A `preview` changes nothing.
        """
        with self._lock:
            draft, canvas, made = self.draft, self.canvases[image], []
            draft.sync()
            if action in ACTIONS:
                base = draft.revisions[revision]
                rois = {roi.id: roi for roi in self._rois(canvas, base)[0]}
                if not rois.keys() >= set(ids):
                    raise GazegraphError("that ROI is no longer there.")
                edit = Edit(draft.sheet, base, self.canvases, canvas, [rois[own] for own in ids])
                getattr(edit, action)(**given or {})
                if preview:
                    return self._view(canvas, tuple(edit.rows), margin_deg, [])
                edit.check()
                draft.change(base, tuple(edit.rows), ACTIONS[action], image)
                draft.notes += edit.notes
                made = edit.made
            elif action in ("undo", "redo"):
                step = draft.undo() if action == "undo" else draft.redo()
                canvas = self.canvases[step.image] if step else canvas
            elif action == "restore":
                draft.restore(image)
            elif action == "let_go":
                draft.let_go()
            elif action != "look":
                raise ValueError(action)
            view = self._view(canvas, draft.rows, margin_deg, made)
            notes, draft.notes = draft.notes, []
            return view | self._status() | self._counts() | {"notes": notes}

    def _rois(self, canvas: Canvas, rows: Rows) -> tuple[list[Roi], list[str]]:
        return self._read(canvas, tuple(self.canvases.rows_on(canvas, rows)))

    def _read_rois(self, canvas: Canvas, rows: Rows) -> tuple[list[Roi], list[str]]:
        rois, problems = read_rois(self.draft.sheet, canvas, rows, self._variables)
        follow_all(canvas, rois, self._progress)
        return rois, problems

    def _measure(self, canvas: Canvas, rows: Rows, margin_deg: float) -> Reply:
        assert self._study is not None
        return dwell.measure(
            self._study, self._variables, canvas, self.draft.sheet, rows, margin_deg
        )

    def _view(self, canvas: Canvas, rows: Rows, margin_deg: float | None, made: list[Row]) -> Reply:
        rois, problems = self._rois(canvas, rows)
        shown, problems = [], list(problems)
        measures: Reply = {}
        for roi in rois:
            try:
                shown.append(described(roi, canvas))
                if margin_deg is not None and canvas.trials:
                    # Only the rows of one name bear on its dwell, so the others stay known.
                    own = tuple(row for r in rois if r.name == roi.name for row in r.rows)
                    measures |= self._measured(canvas, own, margin_deg)
            except GazegraphError as error:
                problems.append(f'"{roi.name}" cannot be used: {reason(error)}')
        return {
            "image": canvas.name,
            "rois": shown,
            "measures": measures,
            "problems": list(dict.fromkeys(problems)),
            "made": [roi.id for roi in rois if not set(made).isdisjoint(roi.rows)],
        }

    def _counts(self) -> Reply:
        """Return how many ROIs each image has of its own, and the images that are not here."""
        places = {row.subject: row.place for row in self.draft.rows if row.subject.name}
        counts: Counter[str] = Counter()
        elsewhere = []
        for (image, stimulus), count in Counter(places.values()).items():
            if not (homes := self.canvases.homes((image, stimulus))):
                elsewhere.append(image or stimulus)
            for home in homes:
                counts[home] += count
        return {"counts": counts, "elsewhere": quoted(elsewhere, 3)}


def open_draft(path: Path, inputs: Sequence[Path] = ()) -> Draft:
    """Open the ROI file, which need not be there yet."""
    if path.is_dir() or path.suffix.lower() not in (".csv", ".tsv", ".txt", ".xlsx"):
        raise GazegraphError(
            f'the editor cannot write "{path}". Give a table as --rois, such as my_rois.csv.'
        )
    if not path.absolute().parent.is_dir():
        raise GazegraphError(f'the folder "{path.parent}" does not exist. Check --rois.')
    if path.exists() and any(own.exists() and own.samefile(path) for own in inputs):
        raise GazegraphError(f'"{path}" is given both as gaze and as --rois. Name another file.')
    return Draft(path)
