"""The file of ROIs that the experimenter defines, and which of its rows hold where."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from unicodedata import normalize

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph._utils.progress import Progress, no_progress
from gazegraph._utils.spelling import loosely
from gazegraph._utils.wording import listed, quoted
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Size, Stimulus
from gazegraph.images import ImageFolder
from gazegraph.images.names import SUFFIXES, UNKNOWN_SCREEN, image_stem, name_parts, same_image
from gazegraph.inputs import TrialStart
from gazegraph.io import region_shapes
from gazegraph.io.eyelink.ias import ias_table
from gazegraph.io.region_shapes import Shapes, shapes_of
from gazegraph.io.region_times import Timing, keyframes
from gazegraph.io.tabular.header import key
from gazegraph.io.tabular.table import PER_SECOND, Table
from gazegraph.rois.tracks import Track

SCREEN = "screen"
"""Under `stimulus`, it says that the row is in screen pixels."""
_TIMES = ("time", "start", "end")
_ANY_PICTURE = Stimulus(rect=(0, 0, 1, 1))
_key = lru_cache(maxsize=1024)(key)


@dataclass(frozen=True, eq=False)
class RoiRow:
    image: str
    stimulus: str
    where: dict[str, str]
    """The cells of the further columns, each of which may name a trial variable."""
    timing: Timing
    shapes: Shapes


class RoiFile:
    def __init__(
        self,
        path: Path,
        rows: Sequence[RoiRow],
        further: Mapping[str, str],
        images: ImageFolder | None = None,
    ) -> None:
        """`further` has the file's spelling of each column that is not about shape or time."""
        self.path, self.rows, self._further, self._images = path, rows, further, images
        self._variables = {"observer", "trial"} & further.keys()
        self._by_stem: dict[str, list[RoiRow]] = defaultdict(list)
        for row in rows:
            self._by_stem[image_stem(row.image)].append(row)
        self._used: set[RoiRow] = set()
        self._taken_for_comments: set[str] = set()
        """The columns in which a row held whatever its cell, as they were no variables by then."""
        self._matched = lru_cache(maxsize=4096)(self._match)
        self._tracks = lru_cache(maxsize=4096)(self._make_tracks)

    def expect(self, variables: Iterable[str]) -> None:
        """Take note of trial variables. A row with a cell under one holds only where equal."""
        if new := self._further.keys() & set(map(_key, variables)) - self._variables:
            self._variables |= new
            self._matched.cache_clear()
            self._tracks.cache_clear()

    def check_images(self, shown: Iterable[str] = ()) -> list[str]:
        """Raise if a row names a file that is neither in the folder of images nor `shown`.

        A name with no suffix may be a screen's, so it only gets a note.
        """
        if (images := self._images) is None:
            return []
        lacking = {row.image: row for row in self.rows[::-1] if not images.namesakes(row.image)}
        for image in shown if lacking.keys() - {""} else ():
            for row in self._by_stem[image_stem(image)]:
                if same_image(row.image, image):
                    lacking.pop(row.image, None)
        names = [name for name in reversed(lacking) if name]
        for name in (name for name in names if name_parts(name)[1]):
            raise GazegraphError(
                f'row {lacking[name].timing.row} of "{self.path}": the image "{name}" is not in '
                f'"{images.root}". Check its name, or give its folder with --images.'
            )
        note = f'"{self.path}" has ROIs for {quoted(names)}, which "{images.root}" lacks.'
        return [f"{note} They hold only on screens of these names."] if names else []

    def on(
        self,
        stimulus: Stimulus,
        facts: Mapping[str, str],
        screen_px: Size | None = None,
        name: str | None = None,
    ) -> tuple[Track, ...]:
        """Return a picture's ROIs in a trial. `facts` are its observer, trial and variables."""
        shown = Stimulus(stimulus.image, stimulus.size, path=stimulus.path, kind=stimulus.kind)
        if stimulus.size is None:  # the screen itself, or a picture that is only known by its place
            named = stimulus.image and not stimulus.image.startswith(UNKNOWN_SCREEN)
            whole = (0, 0, *screen_px) if screen_px and not named else None
            shown = replace(shown, rect=stimulus.rect or whole)
        role = loosely(stimulus.name if name is None else name)
        return self._tracks(self._matched(shown, role, self._values(facts)), shown, stimulus.name)

    def check(self, stimulus: Stimulus) -> None:
        """Raise if a picture's rows do not fit it."""
        for row in self._own_rows(stimulus) if stimulus.image else ():
            row.shapes.on(stimulus)

    def follow_ahead(self, stimulus: Stimulus, progress: Progress = no_progress) -> None:
        """Check a clip's rows, and follow their boxes now, so that no trial waits for that."""
        from gazegraph.clips import cache, clip, defined

        rows = [*self._own_rows(stimulus), *(r for r in self._by_stem[""] if r.stimulus != SCREEN)]
        tracks: list[Track] = []
        for group in _grouped(rows):
            tracks += (own := _tracks(self.path, group, stimulus, ""))
            _check_fit(self.path, own if group[0].image else (), stimulus)
        motion = cache.get_motion(clip.open_clip(stimulus.path), progress)
        defined.follow_ahead(motion, tracks, stimulus.extent, progress)

    def on_screen(self, facts: Mapping[str, str], screen_px: Size | None) -> tuple[Track, ...]:
        shown = Stimulus(size=screen_px)
        return self._tracks(self._matched(shown, None, self._values(facts)), shown, None)

    def added_to(self, start: TrialStart, screen_px: Size | None) -> TrialStart:
        """Return a trial's marker with its ROIs, which take the place of others of their name."""
        facts = start.facts
        self.expect(facts)
        pictures = (stimulus for stimulus in start.shown if stimulus.is_picture)
        tracks = [track for s in pictures for track in self.on(s, facts, screen_px)]
        return replace(start, tracks=(*start.tracks, *tracks, *self.on_screen(facts, screen_px)))

    def unused(self) -> list[str]:
        """Return notes on the rows and columns that have not been used as they were meant."""
        notes = []
        if late := sorted(self._taken_for_comments & self._variables):
            names = quoted(self._further[column] for column in late)
            notes.append(
                f'in "{self.path}", rows for one value of {names} also held before any trial had '
                "that variable. The tables leave that out. To have it right during the run too, "
                "give the variable an empty value from the first trial on."
            )
        if rows := [row for row in self.rows if row not in self._used]:
            named = (f"{row.timing.row} ({self._describe(row)})" for row in rows)
            notes.append(f'in "{self.path}", these rows match no trial: {listed(named, 20)}.')
        if columns := [name for own, name in self._further.items() if own not in self._variables]:
            notes.append(
                f'in "{self.path}", these columns are not used, as no trial has such a variable: '
                f"{quoted(columns)}."
            )
        return notes

    def _describe(self, row: RoiRow) -> str:
        where = (f"{self._further[name]} {value}" for name, value in row.where.items())
        return ", ".join(filter(None, (row.shapes.name, row.image, row.stimulus, *where)))

    def _values(self, facts: Mapping[str, str]) -> frozenset[tuple[str, str]]:
        own = ((_key(name), value) for name, value in facts.items()) if self._variables else ()
        return frozenset((name, loosely(value)) for name, value in own if name in self._variables)

    def _match(
        self, shown: Stimulus, role: str | None, values: frozenset[tuple[str, str]]
    ) -> tuple[RoiRow, ...]:
        """Return the rows that hold. Of those with one name, the ones that say the most win."""
        by_name: dict[str, dict[tuple[int, bool, object], list[RoiRow]]] = defaultdict(dict)
        for row in (*self._by_stem[""], *(self._own_rows(shown) if shown.image else ())):
            where = frozenset(item for item in row.where.items() if item[0] in self._variables)
            if where <= values and _is_for(row.stimulus, role, shown.image):
                weight = bool(row.image) + bool(row.stimulus) + len(where)
                group = weight, bool(row.image), (name_parts(row.image), row.stimulus, where)
                by_name[row.shapes.name].setdefault(group, []).append(row)
        rows: list[RoiRow] = []
        for name, groups in by_name.items():
            best, *others = sorted(groups, key=lambda group: group[:2], reverse=True)
            if others and others[0][:2] == best[:2]:
                numbers = " and ".join(str(groups[own][0].timing.row) for own in (best, others[0]))
                raise GazegraphError(
                    f'"{self.path}" has two ROIs named "{name}" that fit "{shown.image}", '
                    f"in rows {numbers}. Rename one, or say more exactly where each holds."
                )
            groups[best] = self._without_rivals(groups[best])
            rows += groups[best]
            self._taken_for_comments.update(c for r in groups[best] for c, _ in self._undecided(r))
            self._used.update(row for own in groups.values() for row in own)
        return tuple(rows)

    def _undecided(self, row: RoiRow) -> frozenset[tuple[str, str]]:
        """Return a row's cells in the columns that no trial has had as a variable so far."""
        return frozenset(cell for cell in row.where.items() if cell[0] not in self._variables)

    def _without_rivals(self, rows: list[RoiRow]) -> list[RoiRow]:
        """Rows of one name that cannot all hold are told apart by a variable, not by a comment."""
        if len(set(map(self._undecided, rows))) > 1:
            try:
                _tracks(self.path, rows, _ANY_PICTURE, "")
            except GazegraphError:
                return [row for row in rows if not self._undecided(row)]
        return rows

    def _own_rows(self, shown: Stimulus) -> list[RoiRow]:
        rows = [row for row in self._by_stem[image_stem(shown.image)] if row.image]
        rows = [row for row in rows if same_image(row.image, shown.image)]
        rows = [row for row in rows if shown.path and same_image(row.image, shown.path)] or rows
        for one, other in combinations(sorted({row.image for row in rows}), 2):
            if not same_image(one, other):
                raise GazegraphError(
                    f'"{self.path}" has ROIs for "{one}" and for "{other}", and both fit the image '
                    f'"{shown.image}". Name the image as the ROI file does, or keep only one.'
                )
        return rows

    def _make_tracks(
        self, rows: tuple[RoiRow, ...], shown: Stimulus, on: str | None
    ) -> tuple[Track, ...]:
        tracks = _tracks(self.path, rows, shown, on, self._further.keys() - self._variables)
        _check_fit(self.path, tracks, shown)
        return tracks


def _check_fit(path: Path, tracks: Sequence[Track], shown: Stimulus) -> None:
    """Raise if ROIs follow on what is no clip, or have times that their clip does not have."""
    following = [track.name for track in tracks if any(key.follows for key in track.keyframes)]
    if shown.kind == "clip" and shown.path:
        from gazegraph.clips.clip import open_clip
        from gazegraph.clips.defined import check_fit

        try:
            check_fit(open_clip(shown.path), tracks, shown.extent)
        except GazegraphError as error:
            raise GazegraphError(f'in "{path}", {error}') from None
    elif following and shown.kind == "clip":
        raise GazegraphError(
            f'in "{path}", "{following[0]}" follows, which needs the clip "{shown.image}". '
            "Give its folder with --images."
        )
    elif following:
        raise GazegraphError(
            f'in "{path}", "{following[0]}" has 1 under follow, but only an ROI on a clip can '
            "follow. Name its clip under image."
        )


def _is_for(cell: str, role: str | None, image: str) -> bool:
    """Say whether a cell under `stimulus` means the picture of a role or, for None, the screen."""
    if role is None or cell == SCREEN != role:
        return role is None and cell == SCREEN
    return cell in ("", role) or same_image(cell, image)


def _tracks(
    path: Path,
    rows: Iterable[RoiRow],
    shown: Stimulus,
    on: str | None,
    undecided: Collection[str] = (),
) -> tuple[Track, ...]:
    by_name, tracks = defaultdict(list), []
    for row in rows:
        for region in row.shapes.on(shown):
            by_name[region.name].append((row, region))
    for name, own in by_name.items():
        filled = [column for column in undecided if all(column in row.where for row, _ in own)]
        where = sorted({(column, row.where[column]) for column in filled for row, _ in own})
        try:
            course = keyframes(name, [(row.timing, region) for row, region in own])
        except GazegraphError as error:
            raise GazegraphError(f'in "{path}", {error}') from None
        tracks.append(Track(name, course, on, tuple(where)))
    return tuple(tracks)


def read_regions(path: Path | str, images: ImageFolder | None = None) -> RoiFile:
    """Read a table with one ROI a row. Its images get the names that they have in `images`."""
    is_ias = Path(path).suffix.lower() == ".ias"
    table = ias_table(Path(path)) if is_ias else Table.open(Path(path), is_header)
    return regions_of(table, images)


def is_header(keys: Sequence[str]) -> bool:
    return "name" in keys or "roi" in keys


def regions_of(table: Table, images: ImageFolder | None = None) -> RoiFile:
    path = table.path
    name = table.first("name", "roi") or "name"
    texts = {c: table.texts(table.first(c)) for c in ("image", "stimulus", *region_shapes.TEXTS)}
    texts["name"] = table.texts(name)
    numbers = {c: table.numbers(c) for c in region_shapes.NUMBERS if c in table}
    if not len(table):
        raise GazegraphError(f'"{path}" has a header but no ROIs. Add a row for each.')
    follows = _follows(table)
    times_s = np.column_stack([_seconds(table, stem) for stem in _TIMES]).tolist()
    spelled: dict[str, str] = {}  # or a slip in one keyframe's name would make two still ROIs
    for at, (own, (time_s, *_)) in enumerate(zip(texts["name"], times_s, strict=True)):
        if not math.isnan(time_s):
            texts["name"][at] = spelled.setdefault(normalize("NFKC", own).casefold(), own)
    known = {*texts, name, *numbers, "follow", *(table.timed(stem) for stem in _TIMES), ""}
    further = {c: list(map(loosely, table.texts(c))) for c in table.keys if c not in known}
    rows = []
    for at in range(len(table)):
        given = {c: float(v[at]) for c, v in numbers.items() if not math.isnan(v[at])}
        image, stimulus = texts["image"][at], loosely(texts["stimulus"][at])
        try:
            shapes = shapes_of(
                {c: cells[at] for c, cells in texts.items()}, given, table.path.parent
            )
            if any(region.area < 1 for region in shapes.regions):
                raise GazegraphError("the ROI covers less than a pixel. Give it in image pixels.")
            if image and stimulus == SCREEN:
                raise GazegraphError("an ROI on the screen belongs to no image. Leave image empty.")
            if images and image and (file := images.find(image)):
                image = images.name(file)
        except GazegraphError as error:
            raise GazegraphError(f'row {table.rows[at]} of "{path}": {error}') from None
        where = {column: cells[at] for column, cells in further.items() if cells[at]}
        time_s, start_s, end_s = times_s[at]
        timing = Timing(int(table.rows[at]), time_s, start_s, end_s, follows[at])
        rows.append(RoiRow(image, stimulus, where, timing, shapes))
    _check_courses(table.path, rows)
    used = {c: table.name(c) for c, cells in further.items() if any(cells)}
    return RoiFile(table.path, rows, used, images)


def _follows(table: Table) -> list[bool]:
    if "follow" not in table:
        return [False] * len(table)
    cells = list(map(loosely, table.texts("follow")))
    yes, no = ("1", "true", "yes"), ("", "0", "false", "no")
    table.refuse_any(~np.isin(cells, yes + no), "follow", "but it must be 1, 0 or empty.")
    return [cell in yes for cell in cells]


def _seconds(table: Table, stem: str) -> Floats:
    if stem in table:
        raise GazegraphError(
            f'the column "{table.name(stem)}" of "{table.path}" has no unit. Name it {stem}_s or '
            f"{stem}_ms."
        )
    columns = [f"{stem}_{unit}" for unit in PER_SECOND if f"{stem}_{unit}" in table]
    if len(columns) > 1:
        raise GazegraphError(f'"{table.path}" has both {" and ".join(columns)}. Keep one.')
    if not columns:
        return np.full(len(table), math.nan)
    return table.seconds(columns[0], required=False)


def _check_courses(path: Path, rows: Sequence[RoiRow]) -> None:
    """Refuse bad keyframes and doubled rows now, and not in the trial that they are for."""
    for group in _grouped(rows):
        tracks = _tracks(path, group, _ANY_PICTURE, "")
        if group[0].stimulus == SCREEN or name_parts(group[0].image)[1] in SUFFIXES:
            _check_fit(path, tracks, Stimulus())


def _grouped(rows: Iterable[RoiRow]) -> list[list[RoiRow]]:
    groups = defaultdict(list)
    for row in rows:
        groups[name_parts(row.image), row.stimulus, frozenset(row.where.items())].append(row)
    return list(groups.values())
