"""The rows being edited, with their history. Each change is saved at once.

Other tabs and other programs change the file too, so every change is merged into what is there.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import count, takewhile
from operator import is_
from pathlib import Path
from typing import NamedTuple

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.editor.sheet import Row, Rows, Subject, read_sheet


class Step(NamedTuple):
    before: Rows
    after: Rows
    label: str
    image: str


def free_name(name: str, taken: Container[str]) -> str:
    """
    >>> free_name("face", {"face", "face_2"}), free_name("roi_1", {"roi_1"}), free_name("a", {})
    ('face_3', 'roi_2', 'a')
    """
    stem, _, end = name.rpartition("_")
    stem = stem if stem and end.isdecimal() else name
    others = (f"{stem}_{number}" for number in count(2))
    return next(own for own in others if own not in taken) if name in taken else name


def _by_subject(rows: Iterable[Row]) -> dict[Subject, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.subject].append(row)
    return dict(groups)


def _changes(before: Rows, after: Rows) -> dict[Subject, list[Row]]:
    first = sum(takewhile(bool, map(is_, before, after)))
    last = sum(takewhile(bool, map(is_, before[first:][::-1], after[first:][::-1])))
    touched = {row.subject for rows in (before, after) for row in rows[first : len(rows) - last]}
    old, new = (_by_subject([r for r in rows if r.subject in touched]) for rows in (before, after))
    return {own: new.get(own, []) for own in new | old if old.get(own) != new.get(own)}


def _with(rows: Rows, groups: Mapping[Subject, list[Row]]) -> Rows:
    """Put each group in the place of its subject's rows, or else at the end."""
    left = dict(groups)
    placed = [
        r for row in rows for r in (left.pop(row.subject, ()) if row.subject in groups else [row])
    ]
    return (*placed, *(row for group in left.values() for row in group))


def merged(base: Rows, ours: Rows, theirs: Rows) -> tuple[Rows, list[str]]:
    """Return `theirs` with our changes to `base`, and notes. What both changed stays twice."""
    if base == theirs:
        return ours, []
    their_changes, groups, notes = _changes(base, theirs), {}, []
    names = {row.subject.name for row in (*ours, *theirs)}
    for subject, rows in _changes(base, ours).items():
        name = subject.name
        if not their_changes.get(subject) or their_changes[subject] == rows:
            groups[subject] = rows
        elif rows:
            names.add(other := free_name(name, names))
            groups[subject._replace(name=other)] = [row.named(other) for row in rows]
            notes.append(f'"{name}" was also changed elsewhere. Your version is now "{other}".')
        else:
            notes.append(f'"{name}" was changed elsewhere meanwhile, so it was kept.')
    return _with(theirs, groups), notes


class Draft:
    def __init__(self, path: Path) -> None:
        self.path, self._content = path, _content_of(path)
        self.sheet, self._on_disk = read_sheet(path, self._content)
        self.revisions = [self._on_disk]
        self.undone: list[Step] = []
        self.done: list[Step] = []
        self.problem = ""
        """Why the file cannot be read or written just now."""
        self.notes: list[str] = []
        """For the next page that asks."""
        self._ours: dict[Subject, list[Row]] = {}

    @property
    def rows(self) -> Rows:
        return self.revisions[-1]

    @property
    def is_saved(self) -> bool:
        return self.rows == self._on_disk and bool(self._content or not self.rows)

    def sync(self) -> None:
        """Take in what has changed in the file, and write what has changed here."""
        try:
            content = _content_of(self.path)
            if self._content and not content:
                # Some programs remove or empty a file as they save it, so they get until next time.
                self._content = content
                return
            if content != self._content:
                self._take_in(content)
            if not self.is_saved:
                self._content, self._on_disk = self.sheet.write(self.rows), self.rows
            self.problem = ""
        except GazegraphError as error:
            self.problem = str(error)

    def _take_in(self, content: bytes) -> None:
        self.sheet, theirs = read_sheet(self.path, content)
        rows, notes = merged(self._on_disk, self.rows, theirs)
        self._content, self._on_disk = content, theirs
        self.revisions.append(rows)
        self.notes += [
            f'"{self.path.name}" was changed by another program, and read again.',
            *notes,
        ]

    def change(self, base: Rows, rows: Rows, label: str, image: str) -> None:
        """Make the change from `base` to `rows`. The page may have seen an older `base`."""
        before = self.rows
        self._merge(base, rows)
        if self.rows != before:
            self.done.append(Step(before, self.rows, label, image))
            self.undone.clear()

    def undo(self) -> Step | None:
        if not self.done:
            return None
        self.undone.append(step := self.done.pop())
        self._merge(step.after, step.before)
        return step

    def redo(self) -> Step | None:
        if not self.undone:
            return None
        self.done.append(step := self.undone.pop())
        self._merge(step.before, step.after)
        return step

    def _merge(self, base: Rows, ours: Rows) -> None:
        rows, notes = merged(base, ours, self.rows)
        self._ours |= _changes(self.rows, rows)
        self.notes += notes
        self.revisions.append(rows)
        self.sync()

    def overwritten(self) -> dict[Subject, list[Row]]:
        """Return the ROIs edited here that another program has since changed or removed.

        A spreadsheet that was open all along does that when it saves.
        """
        now = _by_subject(row for row in self.rows if row.subject in self._ours)
        return {own: rows for own, rows in self._ours.items() if rows and rows != now.get(own)}

    def restore(self, image: str) -> None:
        self.change(self.rows, _with(self.rows, self.overwritten()), "bringing back", image)

    def let_go(self) -> None:
        for subject in self.overwritten():
            del self._ours[subject]


def _content_of(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise GazegraphError(
            f'"{path}" cannot be read ({error.strerror}). Close it if another program has it open.'
        ) from error
