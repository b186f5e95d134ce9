"""The names under which labs and their programs save the columns of a plain table."""

from collections.abc import Sequence
from itertools import product


def _joined(*parts: str) -> list[str]:
    """Return every name with one word from each part, where `-` leaves the part out."""
    names = product(*(part.split() for part in parts))
    return ["".join(word for word in name if word != "-") for name in names]


_FIXATION = "- fix fixation"
_SPELLINGS = {
    "observer": _joined("observer participant subject subj sub ppt", "- id name nr no number code"),
    "image": _joined("image stimulus stimuli stim img picture media", "- name file filename id"),
    "trial": _joined("trial", "- id index nr no num number"),
    "index": ["index", *_joined("fix fixation", "index id nr no num number")],
    "pupil": _joined("pupil", "- size diameter area", "- mm px"),
    **{
        axis: _joined("- gaze gazepoint fix fixation pos", axis, "- px pix pos coordinate")
        for axis in "xy"
    },
    **{
        f"{ours}_{unit}": _joined(*parts, units)
        for ours, parts in {
            "time": ["time timestamp t"],
            "onset": [_FIXATION, "onset start starttime"],
            "duration": [_FIXATION, "duration dur"],
        }.items()
        for unit, units in {"s": "s sec seconds", "ms": "ms msec", "us": "us", "ns": "ns"}.items()
    },
}
_OURS = {
    spelling: (ours, rank)
    for ours, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate(spellings)
    if spelling not in ("ts", "times", "timestamps", "onsets", "starts", "durations", "durs")
}


def respelled(keys: Sequence[str]) -> list[str]:
    """Return the keys with ours for their usual spellings. Of two rivals the plainer is taken.

    >>> respelled(["subject_id", "gazex", "x", "fix_duration_ms"])
    ['observer', 'gazex', 'x', 'duration_ms']
    """
    best: dict[str, tuple[int, str]] = {}
    for column in keys:
        if found := _OURS.get(column.replace("_", "")):
            ours, rank = found
            best[ours] = min(best.get(ours, (rank, column)), (rank, column))
    present = {column.partition("_")[0] for column in keys if column in _SPELLINGS}
    taken = {k: ours for ours, (_, k) in best.items() if ours.partition("_")[0] not in present}
    return [taken.get(column, column) for column in keys]
