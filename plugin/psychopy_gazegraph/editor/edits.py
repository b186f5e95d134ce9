"""The changes that the page can ask for. Each gives new rows, and saves nothing."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from gazegraph._utils.wording import counted, quoted
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Point, Stimulus
from gazegraph.io.regions import regions_of
from gazegraph.rois.regions import Region, check_name
from psychopy_gazegraph.editor import geometry
from psychopy_gazegraph.editor.canvases import EVERY_IMAGE, THE_SCREEN, Canvas, Canvases
from psychopy_gazegraph.editor.draft import free_name
from psychopy_gazegraph.editor.rois import Roi, drawn, reason, timed
from psychopy_gazegraph.editor.sheet import Row, Rows, Sheet

Figure = Mapping[str, Any]
"""A shape and its points as the page gives them, and perhaps a name, a grid and a time."""
SAME_TIME_S = 0.001
ACTIONS = {
    "add": "drawing",
    "reshape": "moving or resizing",
    "rename": "renaming",
    "delete": "deleting",
    "duplicate": "duplicating",
    "copy": "copying",
    "detach": "making it the image's own",
    "grow": "the margin",
    "merge": "merging",
    "split": "splitting",
    "keyframe": "the keyframe",
    "remove_keyframe": "removing the keyframe",
    "period": "the start or end",
}
"""The methods of `Edit` that the page may call, each with its name for Undo."""


def _region(figure: Figure, name: str) -> Region:
    if figure["shape"] not in ("rectangle", "ellipse", "polygon"):
        raise GazegraphError(f'"{name}" is a mask. Change its image file, or draw a polygon.')
    return Region(name, figure["shape"], tuple((float(x), float(y)) for x, y in figure["points"]))


class Edit:
    """One change to `rows`, made on a canvas to the ROIs that are chosen there."""

    def __init__(
        self, sheet: Sheet, rows: Rows, canvases: Canvases, canvas: Canvas, chosen: Sequence[Roi]
    ) -> None:
        self._sheet, self._canvases, self._canvas, self._chosen = sheet, canvases, canvas, chosen
        self.rows = list(rows)
        self.made: list[Row] = []
        self.notes: list[str] = []

    def _put(self, old: Sequence[Row], new: Iterable[Row]) -> None:
        at = self.rows.index(old[0]) if old else len(self.rows)
        for row in old:
            self.rows.remove(row)
        self.rows[at:at] = (new := list(new))
        self.made += new

    def _names(self, canvas: Canvas | None = None) -> set[str]:
        """Those of ROIs on the screen count on every image, since the tables would mix them up."""
        canvas, rows_on = canvas or self._canvas, self._canvases.rows_on
        rows = self.rows if canvas.is_screen else rows_on(canvas, self.rows)
        screen = self._canvases.get(THE_SCREEN)
        on_screen = rows_on(screen, self.rows) if screen else ()
        return {row.subject.name for row in (*rows, *on_screen)}

    def _drawn(self, row: Row, region: Region, grid: Sequence[int] | None = None) -> Row:
        """A grid that all images share, and that covers this one, is meant to cover each."""
        whole = not row.subject.image and region.box == (0, 0, *self._canvas.size)
        return drawn(self._sheet, row, region, grid, whole)

    def _still(self, doing: str) -> list[Region]:
        for roi in self._chosen:
            if roi.grid or roi.moves:
                kind = "is a grid" if roi.grid else "moves"
                raise GazegraphError(f'"{roi.name}" {kind}, so it cannot be {doing}.')
        return [roi.keys[0].region for roi in self._chosen]

    def check(self) -> None:
        """Raise what `analyze` would raise for the rows that were made."""
        if not self.made:
            return
        try:
            file = regions_of(self._sheet.table(self.made))
            for name in {home for row in self.made for home in self._canvases.homes(row.place)}:
                if name == EVERY_IMAGE:
                    file.on(Stimulus(size=self._canvas.stimulus.size), {})
                elif not self._canvases[name].is_screen:
                    file.on(self._canvases[name].stimulus, {})
        except GazegraphError as error:
            raise GazegraphError(reason(error)) from None

    def add(self, figures: Sequence[Figure], margin_deg: float = 0.0) -> None:
        """Add ROIs. One that is there already, as a suggestion may be, is left out."""
        there, names = set(self.rows), cache(self._names)
        for figure in figures:
            canvas = self._canvases[figure.get("image", self._canvas.name)]
            region = _region(figure, name := figure.get("name", "roi_1"))
            if margin_deg:
                region = geometry.grown(region, canvas.require_degree_px(), margin_deg) or region
            row = self._drawn(Row().changed(canvas.cells), region, figure.get("grid"))
            row = timed(self._sheet, row, "time", figure.get("time_s"))
            if "name" not in figure or row.named(name) not in there:
                names(canvas).add(name := free_name(name, names(canvas)))
                self._put([], [row.named(name)])

    def reshape(self, figures: Sequence[Figure], time_s: float | None = None) -> None:
        """Give each chosen ROI a shape. One that has keyframes gets it at this time."""
        for roi, figure in zip(self._chosen, figures, strict=True):
            region, grid = _region(figure, roi.name), figure.get("grid")
            if roi.is_timed and time_s is not None and grid == (roi.grid and list(roi.grid)):
                self._set_keyframe(roi, region, time_s, None)
            elif roi.moves:
                self._put(roi.rows, (self._drawn(k.row, k.region, grid) for k in roi.keys))
            else:
                self._put(roi.rows, [self._drawn(roi.rows[0], region, grid)])

    def keyframe(self, figures: Sequence[Figure], time_s: float, follows: bool) -> None:
        for roi, figure in zip(self._chosen, figures, strict=True):
            self._set_keyframe(roi, _region(figure, roi.name), time_s, follows)

    def _set_keyframe(self, roi: Roi, region: Region, time_s: float, follows: bool | None) -> None:
        """With `follows` None, an ROI that was following goes on from its new place."""
        before = [key for key in roi.keys if key.timing.time_s < time_s + SAME_TIME_S]
        near = before[-1] if before else roi.keys[0]
        row = timed(self._sheet, self._drawn(near.row, region, roi.grid), "time", time_s)
        follows = bool(before) and near.timing.follows if follows is None else follows
        earlier = (key.row for key in roi.keys if key.timing.time_s <= time_s - SAME_TIME_S)
        later = (key.row for key in roi.keys if key.timing.time_s >= time_s + SAME_TIME_S)
        self._put(roi.rows, [*earlier, row.changed({"follow": "1" * follows}), *later])

    def remove_keyframe(self, time_s: float) -> None:
        """An ROI that loses its only keyframe stays, and lies still."""
        for roi in self._chosen:
            kept = [k.row for k in roi.keys if not abs(k.timing.time_s - time_s) < SAME_TIME_S]
            still = timed(self._sheet, roi.rows[0], "time", None).changed({"follow": ""})
            self._put(roi.rows, kept or [still])

    def period(self, edge: str, time_s: float | None) -> None:
        stem = {"start_s": "start", "end_s": "end"}[edge]
        for roi in self._chosen:
            self._put(roi.rows, (timed(self._sheet, row, stem, time_s) for row in roi.rows))

    def rename(self, name: str) -> None:
        check_name(name := " ".join(name.split()), "the ROI")
        (roi,) = self._chosen
        if name != roi.name and name in self._names():
            raise GazegraphError(f'there is an ROI named "{name}" already. Choose another name.')
        self._put(roi.rows, (row.named(name) for row in roi.rows))

    def delete(self) -> None:
        for roi in self._chosen:
            self._put(roi.rows, [])

    def duplicate(self) -> None:
        for roi in self._chosen:
            name, shift = free_name(roi.name, self._names()), self._canvas.size[0] // 50
            rows = self._mapped(roi, (1, 0, shift, 0, 1, shift))
            self._put([], (row.named(name) for row in rows))

    def _mapped(self, roi: Roi, affine: Sequence[float]) -> list[Row]:
        if tuple(affine) == (1, 0, 0, 0, 1, 0) or roi.keys[0].region.shape == "mask":
            return roi.rows
        return [self._drawn(k.row, k.region.mapped(affine) or k.region, roi.grid) for k in roi.keys]

    def copy(self, images: Sequence[str], scale: bool = False) -> None:
        """Copy to these images, in place of their own ROIs of the same names.

        A copy to `EVERY_IMAGE` takes the place of the original.
        """
        if self._canvas.is_screen:
            raise GazegraphError("an ROI on the screen holds in every trial, and needs no copies.")
        if EVERY_IMAGE in images:
            self._share()
            return
        names, replaced = {roi.name for roi in self._chosen}, 0
        for target in (self._canvases[name] for name in images):
            sx, sy = (
                b / a if scale else 1 for a, b in zip(self._canvas.size, target.size, strict=True)
            )
            old = [
                row
                for row in self.rows
                if row.subject.name in names and self._canvases.homes(row.place) == (target.name,)
            ]
            new = (row for roi in self._chosen for row in self._mapped(roi, (sx, 0, 0, 0, sy, 0)))
            self._put(old, (row.changed(target.cells) for row in new))
            replaced += len({row.subject for row in old})
        self.notes.append(
            f"Copied to {counted(len(images), 'image')}"
            + (f", in place of {counted(replaced, 'ROI')} of the same name." if replaced else ".")
        )

    def _share(self) -> None:
        names = {roi.name for roi in self._chosen}
        old = [row for roi in self._chosen for row in roi.rows]
        old += [row for row in self.rows if row.subject.name in names and not any(row.place)]
        new = [
            self._drawn(row, key.region, roi.grid) if roi.grid else row
            for roi in self._chosen
            for key in roi.keys
            for row in [key.row.changed({"image": ""})]
        ]
        self._put(list(dict.fromkeys(old)), new)
        images = (row.subject.image for row in self.rows if row.subject.name in names)
        if own := list(filter(None, images)):
            self.notes.append(f"These images keep their own ROI of that name: {quoted(own, 5)}.")

    def detach(self) -> None:
        """Give this image its own copy of ROIs that all images share."""
        for roi in self._chosen:
            if not roi.rows[0].subject.image:
                self._put([], (row.changed(self._canvas.cells) for row in roi.rows))

    def grow(self, margin_deg: float) -> None:
        degree_px = self._canvas.require_degree_px()
        for roi in self._chosen:
            if roi.grid:
                raise GazegraphError(f'"{roi.name}" is a grid, whose cells can have no margin.')
            rows = []
            for key in roi.keys:
                if not (region := geometry.grown(key.region, degree_px, margin_deg, roi.moves)):
                    raise GazegraphError(f'nothing would be left of "{roi.name}".')
                rows.append(self._drawn(key.row, region))
            self._put(roi.rows, rows)

    def merge(self) -> None:
        first, *others = self._chosen
        region = geometry.joined(self._still("merged"))
        if any(roi.is_shared != first.is_shared for roi in others):
            raise GazegraphError('one of these ROIs is on all images. Choose "Only here" for it.')
        self._put(first.rows, [self._drawn(first.rows[0], region)])
        self._put([row for roi in others for row in roi.rows], [])

    def split(self, start: Point, end: Point) -> None:
        for roi, region in zip(self._chosen, self._still("split"), strict=True):
            one, other = geometry.halves(region, start, end)
            row, name = roi.rows[0], free_name(roi.name, self._names())
            self._put(roi.rows, [self._drawn(row, one), self._drawn(row, other).named(name)])
