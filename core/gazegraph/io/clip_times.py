"""What files say about the course of a clip, and whether that fits the clip."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.clips.finding import with_media
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder
from gazegraph.images.names import same_image
from gazegraph.inputs import ClipTime, StimulusOn, TrialStart
from gazegraph.io.recording import Recording
from gazegraph.io.timeline import Trial

_SLACK_S = 0.002
OUTSIDE = 0.35
"""A trial may run on after its clip, but not for this share of its rows."""


def _cues(time_s: Floats, media_s: Floats) -> list[ClipTime]:
    """Return as few messages as say the same as these rows. A time that repeats is a pause."""
    known = np.isfinite(time_s + media_s)
    time_s, media_s = time_s[known], media_s[known]
    repeats = np.diff(media_s) == 0
    held = np.append(repeats, False) | np.append(False, repeats)
    cues: list[ClipTime] = []
    for now_s, own_s, stays in zip(time_s.tolist(), media_s.tolist(), held.tolist(), strict=False):
        last = cues[-1] if cues else None
        due_s = last.media_s + last.playing * (now_s - last.time_s) if last else math.inf
        if abs(due_s - own_s) > _SLACK_S or (last and last.playing == stays):
            cues.append(ClipTime(now_s, own_s, not stays))
    return cues


def _duration_s(stimulus: Stimulus) -> float:
    from gazegraph.clips.clip import open_clip  # PyAV is slow to load

    return open_clip(stimulus.path).duration_s if stimulus.path else math.inf


def _check_rows(stimulus: Stimulus, trial: Trial, media_s: Floats) -> None:
    from gazegraph.clips.clip import LATE_S

    duration_s, media_s = _duration_s(stimulus), media_s[np.isfinite(media_s)]
    outside = (media_s < -LATE_S) | (media_s > duration_s + LATE_S)
    if len(media_s) and outside.mean() > OUTSIDE:
        who = f'"{trial.start.observer}"' if trial.start.observer else "a trial"
        raise GazegraphError(
            f'the times of {who} on "{stimulus.image}" run from {media_s.min():g} to '
            f"{media_s.max():g} s, but the clip lasts {duration_s:.1f} s. Count them from the "
            "clip's first frame, or add a column media_s with the clip's own time."
        )


def timed_by_rows(
    trials: Sequence[Trial], media_s: Sequence[Floats] | None, images: ImageFolder | None
) -> list[Trial]:
    """Give a table's trials on clips their course: by `media_s` for each row, or by their times."""
    find, timed = cache(lambda stimulus: with_media(stimulus, images)), list(trials)
    for at, trial in enumerate(trials):
        if (stimulus := find(trial.start.stimulus)).kind != "clip":
            continue
        if not trial.start.onsets_known:
            raise GazegraphError(
                f'the fixations on "{stimulus.image}" have no onsets, so it is unknown which '
                "frame each lay on. Add a column onset_s."
            )
        onsets_s = np.array([fixation.onset_s for fixation in trial.fixations])
        time_s = trial.samples.time_s if trial.samples else onsets_s
        own_s = time_s if media_s is None else media_s[at]
        if not np.isfinite(own_s).any():
            raise GazegraphError(f'media_s is empty in a trial on "{stimulus.image}". Fill it in.')
        if stimulus.path:
            _check_rows(stimulus, trial, own_s)
        cues = [ClipTime(trial.start.time_s, trial.start.time_s)]
        if media_s is not None:
            cues = _cues(time_s, np.minimum(own_s, _duration_s(stimulus)))
        timed[at] = trial._replace(markers=(*trial.markers, *cues))
    return timed


def check_clip_times(recording: Recording) -> None:
    """Raise if a file names a frame that its clip does not have.

    A live run cannot be repeated, so there the trial's row names the fault instead.
    """
    if recording.settings is not None or ClipTime not in set(map(type, recording.inputs)):
        return
    from gazegraph.clips.clip import open_clip

    shown: dict[str, Stimulus] = {}
    for item in recording.inputs:
        if isinstance(item, TrialStart):
            shown = {stimulus.name: stimulus for stimulus in item.shown}
        elif isinstance(item, StimulusOn):
            shown[item.stimulus.name] = item.stimulus
        elif isinstance(item, ClipTime) and item.frame is not None:
            for own in (s for s in shown.values() if s.kind == "clip" and s.path):
                meant = item.name in ("", own.name) or same_image(item.name, own.image)
                if meant and item.frame > (count := len(open_clip(own.path))):
                    raise GazegraphError(
                        f'it has frame {item.frame + 1} of "{own.image}", which has {count}. Give '
                        "the file that was shown, and check how the experiment counts frames."
                    )
