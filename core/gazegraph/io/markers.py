"""Trial markers as text: gazegraph's own JSON, and other experiments' by patterns."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, get_args

from gazegraph.clips.finding import with_media
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Stimulus, StimulusKind
from gazegraph.images import ImageFolder
from gazegraph.images.names import is_clip
from gazegraph.inputs import (
    ClipTime,
    Fault,
    Mark,
    Message,
    StimulusOff,
    StimulusOn,
    TrialEnd,
    TrialStart,
)
from gazegraph.io.placement import parse_placement, place
from gazegraph.rois.regions import polygon
from gazegraph.rois.tracks import Track, Tracks
from gazegraph.settings import StreamOptions

Spoken = TrialStart | TrialEnd | Mark | StimulusOn | StimulusOff | ClipTime
"""The messages that are sent and read as markers."""
_KINDS: dict[str, StimulusKind] = {kind: kind for kind in get_args(StimulusKind)}
_OWN_GROUPS = ("image", "observer", "trial")
_FIELDS = (
    *("event", "observer", "trial", "slot", "variables", "stimuli", "tracks", "name", "kind"),
    *("image", "size", "rect", "rotation", "shear", "flip", "outline", "upright"),
)


def _placing(stimulus: Stimulus) -> dict[str, Any]:
    fields = {
        "name": stimulus.name,
        "kind": "" if stimulus.kind == "image" else stimulus.kind,
        "image": stimulus.image,
        "size": stimulus.size,
        "rect": stimulus.rect,
        "rotation": stimulus.rotation_deg,
        "shear": stimulus.shear,
        "flip": any(stimulus.flip) and [bool(flip) for flip in stimulus.flip],
        "outline": [[round(x, 2), round(y, 2)] for x, y in stimulus.outline],
    }
    fields = {name: value for name, value in fields.items() if value}
    return fields if stimulus.upright else fields | {"upright": False}


def marker_text(message: Spoken, *, with_rois: bool = False) -> str:
    """Return one JSON object, without the fields that are empty or at their defaults.

    >>> marker_text(TrialStart(0.0, Stimulus("a.jpg", (8, 6), (1, 2, 8, 6))))
    '{"event": "trial_start", "image": "a.jpg", "size": [8, 6], "rect": [1, 2, 8, 6]}'
    """
    if isinstance(message, Mark):
        return json.dumps({"event": "mark", "text": message.text})
    fields: dict[str, Any] = {"event": "trial_end", "slot": message.slot}
    if isinstance(message, TrialStart):
        fields |= {"event": "trial_start", **_placing(message.stimulus)}
        fields |= {"stimuli": list(map(_placing, message.stimuli)), "observer": message.observer}
        fields |= {"trial": message.trial, "variables": message.variables}
    elif isinstance(message, StimulusOn):
        fields |= {"event": "stimulus_on", **_placing(message.stimulus)}
        fields |= {"variables": message.variables}
    elif isinstance(message, StimulusOff):
        fields |= {"event": "stimulus_off", "name": message.name}
    elif isinstance(message, ClipTime):
        fields |= {"event": "clip_time", "name": message.name, "playing": message.playing}
        at = {"media_s": message.media_s} if message.frame is None else {"frame": message.frame}
        return json.dumps({name: value for name, value in fields.items() if value != ""} | at)
    if with_rois and isinstance(message, TrialStart | StimulusOn):
        from gazegraph.io.xdf.journal import plain  # whose package imports this module

        fields["tracks"] = plain(message.tracks)
    kept = {name: value for name, value in fields.items() if value or value is False}
    return json.dumps(kept, default=float)


def row_text(row: Iterable[bytes | float]) -> str:
    """Return one sample of a marker stream as text, the same live and from a file.

    >>> row_text([b"show", b"a.jpg"]), row_text([11.0])
    ('show a.jpg', '11')
    """
    return " ".join(
        c.decode(errors="replace") if isinstance(c, bytes) else f"{c:.15g}" for c in row
    )


def no_match(options: StreamOptions, texts: Iterable[str], what: str = "marker") -> str:
    """Say that --trial-start cuts no trial from a file with these markers."""
    examples = ", ".join(f'"{text[:60]}"' for text in list(dict.fromkeys(texts))[:8]) or "none"
    return (
        f'no {what} matches --trial-start "{options.trial_start}". Write it to match one of the '
        f"file's {what}s, such as: {examples}."
    )


def _numbers(fields: dict[str, Any], name: str, count: int) -> Any:
    if (given := fields.get(name)) is None:
        return None
    numbers = tuple(map(float, given)) if isinstance(given, list) else ()
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise ValueError(f"{name} needs {count} numbers")
    return numbers


def _name(fields: dict[str, Any], name: str) -> str:
    given = fields.get(name)
    if isinstance(given, list | dict):
        raise ValueError(f"{name} needs text")
    return "" if given is None else str(given).encode(errors="replace").decode()


def _stimulus(fields: dict[str, Any]) -> Stimulus:
    size, flip = _numbers(fields, "size", 2), _numbers(fields, "flip", 2) or (0, 0)
    rotation_deg, shear = (float(fields.get(name) or 0) for name in ("rotation", "shear"))
    if not math.isfinite(rotation_deg + shear):
        raise ValueError("rotation and shear need numbers")
    kind = _KINDS[_name(fields, "kind") or ("clip" if is_clip(_name(fields, "image")) else "image")]
    outline = tuple(_numbers({"point": point}, "point", 2) for point in fields.get("outline") or ())
    if outline:
        polygon("outline", outline)
    return Stimulus(
        _name(fields, "image"),
        size and (round(size[0]), round(size[1])),
        _numbers(fields, "rect", 4),
        rotation_deg,
        (bool(flip[0]), bool(flip[1])),
        upright=bool(fields.get("upright", True)),
        shear=shear,
        name=_name(fields, "name"),
        kind=kind,
        outline=outline,
    )


def _tracks(fields: dict[str, Any]) -> tuple[Track, ...]:
    """Return the defined ROIs, which are written as in a recording."""
    if not fields.get("tracks"):
        return ()
    from gazegraph.io.xdf.journal import built

    try:
        tracks = built(tuple[Track, ...], fields["tracks"])
        Tracks(tracks)  # fails here on what would fail in the trial
    except (AttributeError, IndexError) as error:
        raise ValueError("tracks needs ROIs") from error
    return tracks


def _variables(fields: dict[str, Any]) -> dict[str, str]:
    """Return the variables, among them any field that has no meaning of its own."""
    given = {
        name: json.dumps(value) if isinstance(value, list | dict) else value
        for name, value in fields.items()
        if name not in _FIELDS
    }
    given |= dict(fields.get("variables") or {})
    return {name: _name(given, name) for name in given}


def _trial_start(fields: dict[str, Any], time_s: float) -> TrialStart:
    stimuli = [_stimulus(dict(own)) for own in fields.get("stimuli") or ()]
    numbered = (replace(s, name=s.name or f"stimulus_{n}") for n, s in enumerate(stimuli, 1))
    return TrialStart(
        time_s,
        _stimulus(fields | {"name": ""}),
        _name(fields, "observer"),
        _name(fields, "trial"),
        _name(fields, "slot"),
        variables=_variables(fields),
        stimuli=tuple(numbered),
        tracks=_tracks(fields),
    )


def _clip_time(fields: dict[str, Any], time_s: float) -> ClipTime:
    frame = None if fields.get("frame") is None else int(fields["frame"])
    media_s, playing = float(fields["media_s"] if frame is None else 0), fields.get("playing", True)
    if not math.isfinite(media_s) or playing not in (True, False):
        raise ValueError("media_s needs a number, and playing true or false")
    return ClipTime(time_s, media_s, playing, _name(fields, "name"), _name(fields, "slot"), frame)


def parse_marker(text: str, time_s: float) -> list[Message]:
    """Read a marker in gazegraph's format. Other text is a `Mark`, and nothing raises."""
    body = text.strip("\ufeff\0 \t\r\n")
    if not body.startswith("{"):
        return [Mark(time_s, text)]
    try:
        fields = json.loads(body)
        event = _name(fields, "event").strip().lower()
        if event == "trial_start":
            return [_trial_start(fields, time_s)]
        if event == "stimulus_on":
            shown, slot = _stimulus(fields), _name(fields, "slot")
            return [StimulusOn(time_s, shown, slot, _tracks(fields), _variables(fields))]
        if event == "stimulus_off":
            return [StimulusOff(time_s, _name(fields, "name"), _name(fields, "slot"))]
        if event == "clip_time":
            return [_clip_time(fields, time_s)]
        if event == "trial_end":
            return [TrialEnd(time_s, _name(fields, "slot"))]
        return [
            Mark(time_s, _name(fields, "text") if event == "mark" and "text" in fields else text)
        ]
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, GazegraphError):
        return [Fault(time_s, "malformed_marker"), Mark(time_s, text)]


def _compiled(option: str, pattern: str | None) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern) if pattern else None
    except re.error as error:
        raise GazegraphError(
            f'{option} is "{pattern}", which is no regular expression ({error}). '
            'Write it as in "show (.+)", where the brackets take the image\'s name.'
        ) from error


def check_patterns(options: StreamOptions) -> None:
    if options.trial_end and not options.trial_start:
        raise GazegraphError("--trial-end needs --trial-start. Give both, or the start alone.")


def find_in_marker(pattern: re.Pattern[str] | None, text: str) -> re.Match[str] | None:
    """Search the text, but not within a number: trigger 1 is not trigger 10."""
    if pattern is None:
        return None
    inside = {match.start() for match in re.finditer(r"(?<=\d)(?=\d)", text)}
    matches = (pattern.fullmatch(text), *pattern.finditer(text))
    return next((match for match in matches if match and inside.isdisjoint(match.span())), None)


def _literal_length(match: re.Match[str]) -> int:
    return len(match[0]) - sum(map(len, match.groups("")))


class MarkerReader:
    """Reads one stream's markers in order."""

    def __init__(self, options: StreamOptions, screen: Screen, images: ImageFolder | None) -> None:
        self._start = _compiled("--trial-start", options.trial_start)
        self._end = _compiled("--trial-end", options.trial_end)
        self._placement, self._screen, self._images = options.placement, screen, images
        self._started = False
        check_patterns(options)
        if options.placement is not None:
            parse_placement(options.placement)

    def check(self) -> None:
        """Raise now if the images that the patterns will name can't be placed on the screen."""
        if self._start and self._start.groups and (self._images or self._placement):
            name = self._images.name(self._images.files[0]) if self._images else "of each trial"
            self._placed(Stimulus(name))

    def read(self, text: str, time_s: float) -> list[Message]:
        """Return what a marker means, with its image placed on the screen. Nothing raises."""
        messages, unplaced = self.parse(text, time_s), []

        def placed(stimulus: Stimulus) -> Stimulus:
            try:
                if not (stimulus.rect and stimulus.size):
                    return self._placed(stimulus)
                return with_media(stimulus, self._images) if stimulus.kind == "clip" else stimulus
            except GazegraphError:
                unplaced.append(Fault(time_s, "unplaced_image"))
                return replace(stimulus, size=None)

        if isinstance(last := messages[-1], TrialStart):
            messages[-1] = last.with_pictures(placed)
        elif isinstance(last, StimulusOn) and last.stimulus.is_picture:
            messages[-1] = replace(last, stimulus=placed(last.stimulus))
        return [*messages, *unplaced[:1]]

    def parse(self, text: str, time_s: float) -> list[Message]:
        """Return what a marker itself says."""
        start, end = (
            find_in_marker(self._start, text.strip()),
            find_in_marker(self._end, text.strip()),
        )
        # "end a.jpg" and "show weekend.jpg" may match both, so the more exact pattern decides.
        if end and (not start or _literal_length(end) > _literal_length(start)):
            # A cross or a blank screen that ends each trial often comes before the first one too.
            return [TrialEnd(time_s) if self._started else Mark(time_s, text)]
        if start is None:
            messages = parse_marker(text, time_s)
            self._started |= bool(self._end) and isinstance(messages[-1], TrialStart)
            return messages
        named = {name: value.strip() for name, value in start.groupdict("").items()}
        places = set(start.re.groupindex.values())
        unnamed = [value for at, value in enumerate(start.groups(""), 1) if at not in places]
        trial = TrialStart(
            time_s,
            Stimulus(named.get("image", next(filter(None, unnamed), "").strip())),
            named.get("observer", ""),
            named.get("trial", ""),
            variables={name: value for name, value in named.items() if name not in _OWN_GROUPS},
        )
        ends_last, self._started = self._started and self._end is None, True
        return [TrialEnd(time_s), trial] if ends_last else [trial]

    def _placed(self, stimulus: Stimulus) -> Stimulus:
        found = with_media(stimulus, self._images)
        return found if found.name and found.rect else place(found, self._placement, self._screen)
