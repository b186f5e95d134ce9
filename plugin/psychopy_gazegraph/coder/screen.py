"""What one trial has on the screen, and the messages that say how that changes."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from gazegraph._utils.spelling import as_text
from gazegraph.errors import GazegraphError, as_arguments
from gazegraph.geometry import IDENTITY, Stimulus
from gazegraph.images import Picture
from gazegraph.inputs import (
    ClipTime,
    Fault,
    ImageMove,
    Moves,
    RegionChange,
    StimulusOff,
    StimulusOn,
    Timed,
    TrialStart,
)
from gazegraph.io.marker_rois import MarkerRois
from gazegraph.rois.regions import Region, check_name
from gazegraph.rois.tracks import Track, packed_placements
from psychopy_gazegraph.coder.following import Followed
from psychopy_gazegraph.coder.movies import Frames
from psychopy_gazegraph.coder.stimuli import (
    file_of,
    is_blank,
    is_picture,
    locatable,
    picture_shown,
    shape_shown,
)
from psychopy_gazegraph.coder.untouched import Untouched

if TYPE_CHECKING:
    from psychopy_gazegraph.coder.session import GazeSession

Rois = Iterable[Region] | Mapping[str, Any]
"""Regions in pixels, or PsychoPy stimuli by name."""
_STILL_FRAMES = 8
"""After so many frames without a change, it pays to expect none."""
Showing = TypeVar("Showing", TrialStart, StimulusOn)


class TrialScreen:
    """Changes are gathered as they are asked for, and told at the flip that shows them."""

    def __init__(self, session: "GazeSession", marker: TrialStart) -> None:
        self.marker = marker
        self.stimuli: dict[str, Followed] = {}
        self.pictures: dict[str, Stimulus] = {}
        """What each `ImageStim` shows, or last showed, as it first lay."""
        self.movies: dict[str, Frames] = {}
        self._session, self._display = session, session.display
        self._shapes: dict[str, Followed] = {}
        self._regions: dict[tuple[str | None, str], Region] = {}
        """By the picture that they lie on, and their name."""
        self._told: dict[str, Stimulus] = {}
        self._waiting: list[Timed] = []
        self._removed: set[str] = set()
        self._begun = False
        self._still: Untouched | None = None
        self._same_forms: Untouched | None = None
        self._still_frames = self._same_form_frames = 0
        file = session.roi_file
        self._file = None if file is None else MarkerRois(file, self._display.screen)

    @property
    def has_rois(self) -> bool:
        return bool(self._shapes or self._regions or self.marker.tracks)

    def show(self, name: str, shape: Any, image: str = "", file: Picture | None = None) -> None:
        if name in self._shapes:
            raise GazegraphError(f'"{name}" is an ROI already. Give the stimulus another name.')
        self.stimuli[name] = Followed(shape, self._display)
        self._expect_changes()
        self.movies.pop(name, None)
        if is_picture(shape):
            shown = picture_shown(shape, self._session.image_names, file)
            self._take_picture(name, replace(shown, image=image or shown.image))
        elif is_blank(shape):
            self.pictures[name] = Stimulus(name=name)
        else:
            self.pictures.pop(name, None)
        if self._begun:
            self._tell(name)

    def hide(self, name: str) -> None:
        if self.stimuli.pop(name, None) is None:
            raise GazegraphError(f'no stimulus named "{name}" is on. Check its name.')
        self.movies.pop(name, None)
        if self._told.pop(name, None) is not None:
            self._waiting.append(StimulusOff(0.0, name, self.marker.slot))

    def add_rois(self, rois: Rois, on: str | None) -> None:
        if on is not None and on not in self.pictures:
            raise GazegraphError(f'the trial has no picture named "{on}". Check the name.')
        on = next(iter(self.pictures)) if on is None and len(self.pictures) == 1 else on
        named = list(rois.items() if isinstance(rois, Mapping) else ((r.name, r) for r in rois))
        for name, count in Counter(name for name, _ in named).items():
            check_name(name)
            if count > 1:
                raise GazegraphError(f'two ROIs are named "{name}". Give each its own name.')
        for name, roi in named:
            if isinstance(roi, Region):
                if self._shapes.pop(name, None) and on is not None:
                    self._change(name, None, None)
                self._regions[on, name] = replace(roi, name=name)
                self._change(name, self._regions[on, name], on)
            elif name in self.stimuli:
                raise GazegraphError(f'"{name}" is a stimulus already, and so an ROI as well.')
            else:
                followed = Followed(locatable(name, roi), self._display)
                if name not in self._shapes:
                    self.remove_roi(name)
                self._shapes[name] = followed
                self._expect_changes()
                if self._begun:
                    self._outline(name)

    def remove_roi(self, name: str) -> None:
        places = {on for on, own in self._regions if own == name}
        places |= {track.on for track in self.marker.tracks if track.name == name}
        for on in places | ({None} if self._shapes.pop(name, None) else set()):
            self._regions.pop((on, name), None)
            self._change(name, None, on)
        if not self._begun:
            self._removed.add(name)

    def check(self) -> None:
        """Place the pictures, and raise now what the first flip could only log."""
        for name, shown in self.pictures.items():
            if is_blank(self.stimuli[name].shape):
                continue
            self.pictures[name] = self._display.placed(shown, self.stimuli[name].shape)[0]
            if (file := self._session.roi_file) is not None:
                file.check(self.pictures[name])

    def begin(self, marker: TrialStart) -> TrialStart:
        """Return the trial's marker, with everything as it lies in the frame about to be shown."""
        shown = list(filter(None, map(self._read, self.stimuli)))
        self._told = {stimulus.name: stimulus for stimulus in shown}
        own = self._told.get("", marker.stimulus)
        variables = {str(name): as_text(value) for name, value in marker.variables.items()}
        named = tuple(stimulus for stimulus in shown if stimulus.name)
        marker = self._with_file(replace(marker, stimulus=own, stimuli=named, variables=variables))
        tracks = [track for track in marker.tracks if track.name not in self._removed]
        tracks[:0] = [face for own in shown for face in self._session.clips.faces(own)]
        tracks += [Track.still(r, on) for (on, _), r in self._regions.items() if self._is_on(on)]
        self.marker, self._begun = replace(marker, tracks=tuple(tracks)), True
        for name in self._shapes:
            self._outline(name)
        return self.marker

    def changes(self) -> list[Callable[[float], Timed]]:
        """Return what has changed since the last flip. Each is given the flip's time."""
        if self._still and not self._waiting and self._still.lasts():
            return []
        if not (self._same_forms and self._same_forms.lasts()):
            self._follow_forms()
        moves = self._moves("stimuli", self.stimuli) + self._moves("rois", self._shapes)
        changing = moves or self._waiting or self.movies
        self._still, self._still_frames = None, 0 if changing else self._still_frames + 1
        if self._still_frames == _STILL_FRAMES:
            followed = self._followed()
            self._still = Untouched(
                (attribute for own in followed for attribute in own.attributes()),
                (own.shape for own in followed if own.is_telling),
            )
            self._still_frames = 0
        for name, frames in self.movies.items():
            if (media_s := frames.changed_to_s()) is not None:
                told, slot = name or self.pictures[name].image, self.marker.slot
                moves.append(
                    partial(ClipTime, media_s=media_s, playing=False, name=told, slot=slot)
                )
        return self.waiting() + moves

    def leave(self) -> None:
        """Stop listening to the stimuli, or each trial would slow down their later moves."""
        self._expect_changes()

    def relocate(self) -> None:
        """Tell again where everything lies, as the window or its view has moved."""
        self._expect_changes()
        for name in self.stimuli if self._begun else ():
            self._tell(name)
        for name in self._shapes if self._begun else ():
            self._outline(name)

    def waiting(self) -> list[Callable[[float], Timed]]:
        waiting, self._waiting = self._waiting, []
        return list(map(_stamped, waiting))

    def _followed(self) -> list[Followed]:
        return [*self.stimuli.values(), *self._shapes.values()]

    def _expect_changes(self) -> None:
        self._still = self._same_forms = None

    def _follow_forms(self) -> None:
        """Tell again of all that has changed in more than position, size and angle."""
        self._same_forms, self._same_form_frames = None, self._same_form_frames + 1
        for followed, tell in (self.stimuli, self._tell), (self._shapes, self._outline):
            for name, own in followed.items():
                if own.reshaped():
                    self._same_form_frames = 0
                    tell(name)
        if self._same_form_frames == _STILL_FRAMES:
            self._same_forms = Untouched(
                a for own in self._followed() for a in own.form_attributes()
            )
            self._same_form_frames = 0

    def _moves(
        self, of: Literal["stimuli", "rois"], followed: dict[str, Followed]
    ) -> list[Callable[[float], Timed]]:
        names: list[str] = []
        numbers: list[float] = []
        for name, own in followed.items():
            if own.moved():
                names.append(name)
                numbers += own.placement or ()
        if not names:
            return []
        placements = packed_placements(numbers)
        return [lambda now_s: Moves(now_s, of, tuple(names), placements, self.marker.slot)]

    def _with_file(self, message: Showing) -> Showing:
        """Add the ROI file's rows. Those that do not fit must not cost the trial its stimuli."""
        message_with_rois, *faults = self._file.added_to(message) if self._file else [message]
        for fault in cast(list[Fault], faults):
            self._session.consumer.warn(f"this trial has {as_arguments(fault.kind)}")
            self._waiting.append(fault)
        return cast(Showing, message_with_rois)

    def _is_on(self, name: str | None) -> bool:
        """The ROIs of a picture that is not shown wait for it."""
        return name not in self.pictures or name in self._told

    def _change(self, name: str, region: Region | None, on: str | None) -> None:
        if self._begun and self._is_on(on):
            self._waiting.append(RegionChange(0.0, name, region, self.marker.slot, on))

    def _outline(self, name: str) -> None:
        followed = self._shapes[name]
        region = self._display.outline(name, followed.shape)
        if region or followed.placement:
            self._change(name, region, None)
        followed.lies(IDENTITY if region else None)

    def _take_picture(self, name: str, shown: Stimulus) -> None:
        self.pictures[name] = replace(shown, name=name)
        if shown.kind == "clip":
            self._session.prepare_clips([shown.path])
            self.movies[name] = Frames(self.stimuli[name].shape)
        elif shown.path:
            self._session.expect(shown)

    def _read(self, name: str) -> Stimulus | None:
        followed = self.stimuli[name]
        if not is_picture(shape := followed.shape):
            stimulus = None if is_blank(shape) else shape_shown(name, shape, self._display)
            followed.lies(stimulus.affine if stimulus else None)
            return stimulus
        # An image made in memory is taken for a version of the same, as in a moving window.
        is_first = self.pictures.get(name) in (None, Stimulus(name=name))
        if (file := file_of(shape)) or is_first:
            now = picture_shown(shape, self._session.image_names, file)
            if is_first or now.path != self.pictures[name].path:
                self._take_picture(name, now)
        placed, size = self._display.placed(self.pictures[name], shape)
        followed.lies(placed.affine, size)
        self.pictures[name] = placed
        return placed

    def _tell(self, name: str) -> None:
        slot, before, now = self.marker.slot, self._told.pop(name, None), self._read(name)
        if now is None:
            self._waiting += [StimulusOff(0.0, name, slot)] * (before is not None)
            return
        self._told[name] = now
        if before and (before.image, before.digest) == (now.image, now.digest):
            self._waiting.append(ImageMove(0.0, now, slot))
            return
        tracks = [Track.still(own, on) for (on, _), own in self._regions.items() if on == name]
        from_file = self._with_file(StimulusOn(0.0, now, slot)).tracks
        tracks[:0] = (*self._session.clips.faces(now), *from_file)
        self._waiting.append(StimulusOn(0.0, now, slot, tuple(tracks)))


def _stamped(change: Timed) -> Callable[[float], Timed]:
    return lambda now_s: replace(change, time_s=now_s)
