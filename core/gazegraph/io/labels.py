"""--columns for files that are no tables: a trial variable names the image, observer or trial."""

from collections.abc import Mapping
from dataclasses import replace

from gazegraph.inputs import TrialStart
from gazegraph.io.recording import Recording
from gazegraph.io.tabular.header import key

LABELS = ("observer", "image", "trial")


def relabel(recording: Recording, columns: Mapping[str, str]) -> None:
    """Give the trials the names that their variables hold. A note names what is left unused."""
    unused = []
    for ours, theirs in columns.items():
        used = False
        for at, item in enumerate(recording.inputs if key(ours) in LABELS else ()):
            if isinstance(item, TrialStart) and (named := _named(item, key(ours), key(theirs))):
                recording.inputs[at], used = named, True
        if not used:
            unused.append(f"{ours}={theirs}")
    if unused:
        recording.notes.append(
            f'--columns "{",".join(unused)}" is not used for "{recording.source}". There it can '
            "only take the observer, the trial, or a trial's only image from a trial variable."
        )


def _named(start: TrialStart, label: str, variable: str) -> TrialStart | None:
    value = next((text for name, text in start.variables.items() if key(name) == variable), "")
    if not value or (label == "image" and start.stimuli):
        return None
    if label == "image":
        return replace(start, stimulus=replace(start.stimulus, image=value, path=""))
    return replace(start, observer=value) if label == "observer" else replace(start, trial=value)
