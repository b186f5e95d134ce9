"""What the markers do to the open trial: slots join and leave, stimuli and ROIs change."""

from collections.abc import Callable

from gazegraph._utils.spelling import unlike
from gazegraph.geometry import Stimulus
from gazegraph.images.names import same_image
from gazegraph.inputs import (
    ClipTime,
    ImageMove,
    Moves,
    RegionChange,
    ScreenChange,
    StimulusOff,
    StimulusOn,
    TrialStart,
)
from gazegraph.pipeline.defined_rois import as_clip
from gazegraph.pipeline.trial import joined
from gazegraph.pipeline.trial_fixations import TrialFixations
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.tracks import Track


class OpenTrial:
    """Slots that overlap in time are one trial, which lasts until the last of them ends."""

    def __init__(self, fixations: TrialFixations, register: Callable[[Viewing], None]) -> None:
        """`register` is given each new picture."""
        self.fixations, self.trial, self.events = fixations, fixations.trial, fixations.events
        self.slots: dict[str, TrialStart] = {}
        self._register = register
        self._variables: dict[Viewing, dict[str, str]] = {}

    def join(self, marker: TrialStart, known_s: float) -> None:
        trial = self.trial
        self.slots[marker.slot] = marker
        trial.starts.append(marker)
        shown = [self._show(stimulus, marker.slot, marker.time_s) for stimulus in marker.shown]
        self._variables |= dict.fromkeys(shown, self._own_variables(marker))
        if len(trial.starts) > 1:
            self._share_variables()
            self.fixations.pictures_changed(marker.time_s, known_s)
        still = (Track.still(region) for region in marker.regions)
        self._add_tracks((*still, *marker.tracks), marker.slot)
        if len(trial.stimuli) > 1:
            self._name_all()

    def leave(self, slot: str, time_s: float, known_s: float) -> None:
        """End a slot while others go on."""
        del self.slots[slot]
        for viewing in self.trial.stimuli:
            if viewing.slot == slot and viewing.is_on:
                self.trial.hide(viewing, time_s)
        self.fixations.pictures_changed(time_s, known_s)

    def change(self, change: ScreenChange, known_s: float) -> None:
        trial, slot, time_s = self.trial, change.slot, change.time_s
        if isinstance(change, Moves):
            (trial.move if change.of == "stimuli" else trial.rois.move)(change)
        elif isinstance(change, RegionChange):
            on = None if change.on is None else trial.showing(change.on, slot)
            if trial.rois.change(on, change.name, time_s, change.region) and self.events:
                text = "removed" if change.region is None else "added"
                self.events.tell("region", time_s, known_s, on, roi=change.name, text=text)
        elif isinstance(change, ClipTime):
            on_now = (v for v in trial.viewings if v.is_on and v.slot == slot)
            for clip in filter(None, map(as_clip, on_now)):
                if change.name in ("", clip.name) or same_image(change.name, clip.stimulus.image):
                    clip.cue(change)
                    trial.rois.plays(clip)
        elif isinstance(change, ImageMove):
            if viewing := trial.showing(change.stimulus.name, slot):
                trial.place(viewing, change.stimulus, time_s)
        else:
            self._swap(change, known_s)

    def _swap(self, change: StimulusOn | StimulusOff, known_s: float) -> None:
        trial, slot, time_s = self.trial, change.slot, change.time_s
        new = change.stimulus if isinstance(change, StimulusOn) else None
        name = change.stimulus.name if isinstance(change, StimulusOn) else change.name
        gone = [trial.showing(name, slot)]
        if new and new.is_picture and name:  # the screen itself stood in while there was no picture
            gone += [v for v in [trial.showing("", slot)] if v and v.stimulus.extent is None]
        for viewing in filter(None, gone):
            trial.hide(viewing, time_s)
            if self.events:
                self.events.tell("stimulus_off", time_s, known_s, viewing)
        if isinstance(change, StimulusOn):
            count = len(trial.stimuli)
            viewing = self._show(change.stimulus, slot, time_s)
            if len(trial.stimuli) > count:
                self._add_tracks(change.tracks, slot)
                self._variables[viewing] = self._own_variables(self.slots[slot]) | change.variables
                if change.variables or len(trial.starts) > 1:
                    self._share_variables()
            self._name_all()
            if self.events:
                image = viewing.stimulus.image or None
                self.events.tell("stimulus_on", time_s, known_s, viewing, text=image)
        if self.events:
            self.events.changed_s = max(self.events.changed_s, time_s)
        self.fixations.pictures_changed(time_s, known_s)

    def _show(self, stimulus: Stimulus, slot: str, time_s: float) -> Viewing:
        name, taken = stimulus.name, {v.name for v in self.trial.stimuli if v.is_on and v.name}
        if name in taken:
            self.trial.add_fault(f'two stimuli named "{name}"')
        if name and stimulus.extent is None:
            self.trial.add_fault(f'the stimulus "{name}" has no place')
        viewing, new = self.trial.show(stimulus, slot, time_s)
        viewing.name = unlike(viewing.name, taken, "_2")
        if viewing.name:
            self.trial.rois.stimulus_names |= {viewing.name}
        if new and stimulus.is_picture:
            self._register(viewing)
        return viewing

    def _name_all(self) -> None:
        """A picture among others is an ROI, so it needs a name: that of its slot, if no other."""
        for viewing in self.trial.stimuli:
            if not viewing.name and viewing.stimulus.extent and len(self.trial.stimuli) > 1:
                viewing.name = viewing.slot or "picture"
                self.trial.rois.stimulus_names |= {viewing.name}

    def _add_tracks(self, tracks: tuple[Track, ...], slot: str) -> None:
        for on in dict.fromkeys(track.on for track in tracks):
            own = {track.name: track for track in tracks if track.on == on}
            viewing = None if on is None else self.trial.showing(on, slot)
            self.trial.rois.add(viewing, tuple(own.values()))

    def _own_variables(self, marker: TrialStart) -> dict[str, str]:
        is_other = marker.trial not in ("", self.trial.name)
        return marker.variables | ({"trial": marker.trial} if is_other else {})

    def _share_variables(self) -> None:
        """Where stimuli differ in a variable, each keeps its own, or none. The trial has all."""
        trial, given = self.trial, self._variables.values()
        names = dict.fromkeys((name for own in given for name in own if name != "trial"), "")
        for viewing, own in self._variables.items():
            viewing.variables = names | own
        trial.variables |= {name: joined(own.get(name, "") for own in given) for name in names}
