"""Trial markers as text: gazegraph's own JSON, and other experiments' by patterns."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.images import ImageFolder
from gazegraph.inputs import Fault, Mark, Message, TrialEnd, TrialStart
from gazegraph.io.placement import parse_placement, place
from gazegraph.io.reading import with_file
from gazegraph.settings import StreamOptions

_OWN_GROUPS = ("image", "observer", "trial")


def marker_text(message: TrialStart | TrialEnd | Mark) -> str:
    """Return one JSON object, without the fields that are empty or at their defaults.

    >>> marker_text(TrialStart(0.0, Stimulus("a.jpg", (8, 6), (1, 2, 8, 6))))
    '{"event": "trial_start", "image": "a.jpg", "size": [8, 6], "rect": [1, 2, 8, 6]}'
    """
    if isinstance(message, Mark):
        return json.dumps({"event": "mark", "text": message.text})
    fields: dict[str, Any] = {"event": "trial_end", "slot": message.slot}
    if isinstance(message, TrialStart):
        stimulus = message.stimulus
        fields |= {
            "event": "trial_start",
            "image": stimulus.image,
            "size": stimulus.size,
            "rect": stimulus.rect,
            "observer": message.observer,
            "trial": message.trial,
            "rotation": stimulus.rotation_deg,
            "shear": stimulus.shear,
            "flip": any(stimulus.flip) and [bool(flip) for flip in stimulus.flip],
            "variables": message.variables,
        }
    fields = {name: value for name, value in fields.items() if value}
    if isinstance(message, TrialStart) and not message.stimulus.upright:
        fields["upright"] = False
    return json.dumps(fields, default=float)


def row_text(row: Iterable[bytes | float]) -> str:
    """Return one sample of a marker stream as text, the same live and from a file.

    >>> row_text([b"show", b"a.jpg"]), row_text([11.0])
    ('show a.jpg', '11')
    """
    return " ".join(
        c.decode(errors="replace") if isinstance(c, bytes) else f"{c:.15g}" for c in row
    )


def no_match(options: StreamOptions, texts: Iterable[str]) -> str:
    """Say that --trial-start cuts no trial from a file with these markers."""
    examples = ", ".join(f'"{text[:60]}"' for text in list(dict.fromkeys(texts))[:8]) or "none"
    return (
        f'no marker matches --trial-start "{options.trial_start}". Write it to match one of the '
        f"file's markers, which begin: {examples}."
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


def _trial_start(fields: dict[str, Any], time_s: float) -> TrialStart:
    size, flip = _numbers(fields, "size", 2), _numbers(fields, "flip", 2) or (0, 0)
    rotation_deg, shear = (float(fields.get(name) or 0) for name in ("rotation", "shear"))
    if not math.isfinite(rotation_deg + shear):
        raise ValueError("rotation and shear need numbers")
    stimulus = Stimulus(
        _name(fields, "image"),
        size and (round(size[0]), round(size[1])),
        _numbers(fields, "rect", 4),
        rotation_deg,
        (bool(flip[0]), bool(flip[1])),
        upright=bool(fields.get("upright", True)),
        shear=shear,
    )
    variables = dict(fields.get("variables") or {})
    return TrialStart(
        time_s,
        stimulus,
        _name(fields, "observer"),
        _name(fields, "trial"),
        _name(fields, "slot"),
        variables={name: _name(variables, name) for name in variables},
    )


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
        if event == "trial_end":
            return [TrialEnd(time_s, _name(fields, "slot"))]
        return [
            Mark(time_s, _name(fields, "text") if event == "mark" and "text" in fields else text)
        ]
    except (ValueError, TypeError, OverflowError, RecursionError, GazegraphError):
        return [Fault(time_s, "malformed_marker"), Mark(time_s, text)]


def _compiled(option: str, pattern: str | None) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern) if pattern else None
    except re.error as error:
        raise GazegraphError(
            f'{option} is "{pattern}", which is no regular expression ({error}). '
            'Write it as in "show (.+)", where the brackets take the image\'s name.'
        ) from error


def _find(pattern: re.Pattern[str] | None, text: str) -> re.Match[str] | None:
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
        self._open = False
        if self._end and not self._start:
            raise GazegraphError("--trial-end needs --trial-start. Give both, or the start alone.")
        if options.placement is not None:
            parse_placement(options.placement)

    def check(self) -> None:
        """Raise now if the images that the patterns will name can't be placed on the screen."""
        if self._start and self._start.groups and (self._images or self._placement):
            name = self._images.name(self._images.paths[0]) if self._images else "of each trial"
            self._placed(Stimulus(name))

    def read(self, text: str, time_s: float) -> list[Message]:
        """Return what a marker means, with its image placed on the screen. Nothing raises."""
        messages = self.parse(text, time_s)
        start = messages[-1]
        if not isinstance(start, TrialStart) or (start.stimulus.rect and start.stimulus.size):
            return messages
        try:
            return [*messages[:-1], replace(start, stimulus=self._placed(start.stimulus))]
        except GazegraphError:
            unplaced = replace(start, stimulus=replace(start.stimulus, size=None))
            return [*messages[:-1], unplaced, Fault(time_s, "unplaced_image")]

    def parse(self, text: str, time_s: float) -> list[Message]:
        """Return what a marker itself says."""
        start, end = _find(self._start, text.strip()), _find(self._end, text.strip())
        # "end a.jpg" and "show weekend.jpg" may match both, so the more exact pattern decides.
        if end and (not start or _literal_length(end) > _literal_length(start)):
            return [TrialEnd(time_s)]
        if start is None:
            return parse_marker(text, time_s)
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
        ends_last, self._open = self._open and self._end is None, True
        return [TrialEnd(time_s), trial] if ends_last else [trial]

    def _placed(self, stimulus: Stimulus) -> Stimulus:
        return place(with_file(stimulus, self._images), self._placement, self._screen)
