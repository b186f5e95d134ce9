"""Trials, images and variables from an ASC file's messages, by Data Viewer's conventions."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from gazegraph.clips.finding import with_media
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Rect, Screen, Stimulus
from gazegraph.inputs import ClipTime, Mark, TrialStart
from gazegraph.io.eyelink.areas import with_areas
from gazegraph.io.messages import Text, marked_trials, within
from gazegraph.io.options import ReadOptions
from gazegraph.io.timeline import Trial, showing

Period = tuple[float, float]
"""When the tracker's data begins and ends, from a START to its END."""

_GLIMPSE_S = 0.15
"""An image with less data than this after its message was a backdrop, or was logged afterwards."""
_NEARLY_ALL = 0.9
_NUMBER = r"\s+(-?\d+(?:\.\d+)?)"
_IMAGE = re.compile(
    rf"!V\s+IMGLOAD\s+(?:FILL\s+(.+)|(CENTER|TOP_LEFT)\s+(.+?)"
    rf"(?:{_NUMBER * 2}(?:{_NUMBER * 2})?)?)$"
)
_FRAME = re.compile(
    rf"!V\s+VFRAME\s+(\d+){_NUMBER * 2}\s+(.+?)(?:\s+(?i:resize){_NUMBER * 2})?\s*$"
)
"""Frames count from 1, and 0 ends the clip."""
_VARIABLE = re.compile(r"!V\s+TRIAL_VAR\s+(\S+)\s*(.*)")
_CLEAR = re.compile(r"!V\s+CLEAR\b")
_THE_TRACKERS_OWN = re.compile(
    r"[!{]|ELCL|RECCFG|THRESHOLDS|VALIDATE|DRIFTCORRECT|TRIALID|TRIAL_RESULT|PUPIL_DATA_TYPE"
    r"|CAMERA_LENS|RETRACE_INTERVAL|(GAZE|DISPLAY)_COORDS"
)


def marks(texts: Sequence[Text]) -> list[Mark]:
    """Return the experiment's own messages."""
    return [Mark(*text) for text in texts if text.text and not _THE_TRACKERS_OWN.match(text.text)]


def trials_of(
    texts: Sequence[Text],
    periods: Sequence[Period],
    options: ReadOptions,
    screen_at: Callable[[float], Screen],
    notes: list[str],
) -> list[Trial]:
    """Return a trial for each marked stretch that has data. `notes` is added to."""
    by_id = _by_trial_id(texts, periods)
    marked = _with_ids(marked_trials(texts, options), by_id, texts) or by_id
    trials = marked or [Trial(TrialStart(first_s), end_s) for first_s, end_s in periods]
    times_s = [text.time_s for text in texts]
    firsts_s, ends_s = zip(*periods, strict=True)
    found: list[Trial] = []
    starts_s = [trial.start.time_s for trial in trials]
    ids_s = [-math.inf, *(trial.start.time_s for trial in by_id), math.inf]
    for at, trial in enumerate(trials):
        # TRIALID goes before all of a trial's messages. Other marks may come after its image's.
        before_s = trials[at - 1].end_s if at else -math.inf
        after_s = trials[at + 1].start.time_s if at + 1 < len(trials) else math.inf
        own = texts[bisect_left(times_s, trial.start.time_s) : bisect_left(times_s, after_s)]
        about = own
        if options.trial_start or not marked:
            about = texts[bisect_left(times_s, before_s) : bisect_left(times_s, trial.end_s)]
        first, stop = bisect_right(ends_s, trial.start.time_s), bisect_left(firsts_s, trial.end_s)
        if first < stop:
            start = replace(trial.start, variables=_variables(own) | trial.start.variables)
            recorded = within(trial._replace(start=start), firsts_s[first], ends_s[stop - 1])
            screen = screen_at(recorded.start.time_s)
            shown = _with_images(recorded, _as_images(about), options, screen, notes)
            shown = shown._replace(markers=(*shown.markers, *_frames(about, shown)))
            # Areas are often sent after the display has ended, but before the next TRIALID.
            outer = bisect_right(ids_s, trial.start.time_s)
            from_s, to_s = ids_s[outer - 1 : outer + 1]
            if outer > 1 and bisect_left(starts_s, to_s) - bisect_left(starts_s, from_s) == 1:
                about = texts[bisect_left(times_s, from_s) : bisect_left(times_s, to_s)]
            found.append(with_areas(shown, about, options))
    if not found:
        raise GazegraphError("no gaze was recorded during its trials. Check --trial-start.")
    return found


def _with_ids(marked: list[Trial], by_id: list[Trial], texts: Sequence[Text]) -> list[Trial]:
    """Give trials cut by other messages the TRIALID and the variables that they lie in."""
    starts_s, times_s = [t.start.time_s for t in by_id], [text.time_s for text in texts]
    places = [bisect_right(starts_s, trial.start.time_s) - 1 for trial in marked]
    counts, seen, found = Counter(places), Counter[int](), []
    for trial, place in zip(marked, places, strict=True):
        if place < 0 or trial.start.trial:
            found.append(trial)
            continue
        seen[place] += 1
        outer, next_s = by_id[place].start, min(starts_s[place + 1 : place + 2], default=math.inf)
        name = outer.trial and outer.trial + (f"_{seen[place]}" if counts[place] > 1 else "")
        own = texts[bisect_left(times_s, outer.time_s) : bisect_left(times_s, next_s)]
        variables = outer.variables | _variables(own) | trial.start.variables
        found.append(trial._replace(start=replace(trial.start, trial=name, variables=variables)))
    return found


def _variables(texts: Sequence[Text]) -> dict[str, str]:
    return {match[1]: match[2] for _, text in texts if (match := _VARIABLE.match(text))}


def _by_trial_id(texts: Sequence[Text], periods: Sequence[Period]) -> list[Trial]:
    firsts_s = [first_s for first_s, _ in periods]
    trials: list[Trial] = []
    for time_s, text in texts:
        starts = text.startswith("TRIALID")
        if trials and trials[-1].end_s == math.inf and (starts or text.startswith("TRIAL_RESULT")):
            # Many scripts start the next trial's recording just before they send its TRIALID.
            at = bisect_right(firsts_s, time_s) - 1
            resumed = starts and at > 0 and periods[at - 1][1] > trials[-1].start.time_s
            trials[-1] = trials[-1]._replace(
                end_s=firsts_s[at] if resumed and time_s < periods[at][1] else time_s
            )
        if starts:
            name = text.removeprefix("TRIALID").strip()
            trials.append(Trial(TrialStart(time_s, trial=name), math.inf))
    if len({trial.start.trial for trial in trials}) == len(trials):
        return trials
    return [
        Trial(TrialStart(start.time_s, variables={"TRIALID": start.trial}), end_s)
        for start, end_s, *_ in trials
    ]


def _as_images(texts: Sequence[Text]) -> list[Text]:
    """Say the first frame of each clip as an image would be said, and its end as a clearing."""
    said, last = [], None
    for text in texts:
        if (match := _FRAME.match(text.text)) is None:
            said.append(text)
            last = None if _IMAGE.match(text.text) or _CLEAR.match(text.text) else last
            continue
        frame, x, y, name, *size = match.groups("")
        now = f"!V IMGLOAD TOP_LEFT {name} {x} {y} {' '.join(size)}".strip() if int(frame) else None
        if now != last:
            said.append(text._replace(text=now or "!V CLEAR"))
        last = now
    return said


def _frames(texts: Sequence[Text], trial: Trial) -> list[ClipTime]:
    start = trial.start
    return [
        ClipTime(
            max(time_s, start.time_s),
            playing=False,
            name=PureWindowsPath(match[4].strip('"')).name,
            slot=start.slot,
            frame=int(match[1]) - 1,
        )
        for time_s, text in texts
        if time_s < trial.end_s and (match := _FRAME.match(text)) and int(match[1])
    ]


def _stimulus(match: re.Match[str], options: ReadOptions, screen: Screen) -> Stimulus:
    filling, anchor, name, *numbers = match.groups()
    stimulus = with_media(Stimulus((filling or name).strip('"').replace("\\", "/")), options.images)
    given = [float(number) for number in numbers if number is not None]
    if filling:
        return replace(stimulus, rect=screen.size_px and (0.0, 0.0, *screen.size_px))
    if not given and (anchor == "TOP_LEFT" or screen.size_px):
        given = [0.0 if anchor == "TOP_LEFT" else side / 2 for side in screen.size_px or (0, 0)]
    size = given[2:] if given[2:] and min(given[2:]) > 0 else stimulus.size
    if not size and anchor == "TOP_LEFT" and screen.size_px:
        # Its corner is known, so gaze can be in its pixels, up to the screen's edge.
        size = [max(side - edge, 1) for side, edge in zip(screen.size_px, given, strict=False)]
    if not (given and size):
        return stimulus
    share = 0.5 if anchor == "CENTER" else 0.0
    width, height = size
    return replace(
        stimulus, rect=(given[0] - share * width, given[1] - share * height, width, height)
    )


def _replaces(new: Rect | None, old: Rect | None) -> bool:
    """Say whether an image takes the place of an older one, or only lies on it or beside it.

    Few scripts send a CLEAR between two photographs, one of which may be upright.
    """
    if new is None or old is None:
        return True
    shared, area = _shared_area(new, old), old[2] * old[3]
    is_inset = shared > _NEARLY_ALL * new[2] * new[3]
    return shared > (_NEARLY_ALL if is_inset else 0.5) * area


def _shared_area(one: Rect, other: Rect) -> float:
    return math.prod(
        max(min(one[at] + one[at + 2], other[at] + other[at + 2]) - max(one[at], other[at]), 0)
        for at in (0, 1)
    )


def _overlap_note(new: Stimulus, old: Stimulus) -> str:
    """Say what was assumed, where an image may have left part of another in view."""
    if not (new.image and old.rect):
        return ""
    if new.rect is None:
        return "an image of unknown size is taken to replace those before it. Give --images."
    if not 0 < _shared_area(new.rect, old.rect) <= _NEARLY_ALL * old.rect[2] * old.rect[3]:
        return ""
    if _replaces(new.rect, old.rect):
        return "an image that covers most of another, with no !V CLEAR, is taken to replace it."
    return "an image lies on part of another, with no !V CLEAR, so both count as shown."


def _with_images(
    trial: Trial, texts: Sequence[Text], options: ReadOptions, screen: Screen, notes: list[str]
) -> Trial:
    """Return the trial with its images, each from its message until it is cleared or drawn over."""
    shown: list[Trial] = []
    visible: list[int] = []
    assumed = []
    for time_s, text in texts:
        match = _IMAGE.match(text)
        if not (match or _CLEAR.match(text)):
            continue
        stimulus = _stimulus(match, options, screen) if match else Stimulus()
        others = {at: old for at in visible if (old := shown[at].start.stimulus) != stimulus}
        is_new = len(others) == len(visible)
        for at, old in others.items():
            assumed.append(_overlap_note(stimulus, old))
            # A redrawn image hides only what was drawn on it since.
            if _replaces(stimulus.rect, old.rect) and (is_new or at > min({*visible} - {*others})):
                shown[at] = shown[at]._replace(end_s=time_s)
                visible.remove(at)
        if match and is_new:
            start = replace(trial.start, time_s=time_s, stimulus=stimulus)
            visible.append(len(shown))
            shown.append(Trial(start, math.inf))
    if trial.start.stimuli:
        return trial
    if named := trial.start.stimulus.image:
        stem = PureWindowsPath(named).stem
        same = [
            s.start.stimulus for s in shown if PureWindowsPath(s.start.stimulus.image).stem == stem
        ]
        return trial._replace(start=replace(trial.start, stimulus=same[0])) if same else trial
    notes += [note for note in dict.fromkeys(assumed) if note and note not in notes]
    seen = [within(image, trial.start.time_s, trial.end_s) for image in shown]
    seen = [image for image in seen if image.end_s - image.start.time_s >= _GLIMPSE_S] or [
        Trial(replace(shown[at].start, time_s=trial.start.time_s), trial.end_s)
        for at in visible or range(len(shown))[-1:]
    ]
    placed = [(image.start.stimulus, image.start.time_s, image.end_s) for image in seen]
    return showing(trial.start, placed) if placed else trial
