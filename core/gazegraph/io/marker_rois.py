"""Defined ROIs for the trials that another program's markers start."""

from dataclasses import replace
from typing import TYPE_CHECKING

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.inputs import Fault, Message, StimulusOn, TrialStart
from gazegraph.rois.tracks import Track

if TYPE_CHECKING:
    from gazegraph.io.regions import RoiFile


class MarkerRois:
    """Adds a file's ROIs to one stream's messages, in order."""

    def __init__(self, file: "RoiFile", screen: Screen, observer: str = "") -> None:
        self._file, self._screen_px, self._observer = file, screen.size_px, observer
        self._facts: dict[str, dict[str, str]] = {}
        """Those of each slot's latest trial."""

    def added_to(self, message: Message) -> list[Message]:
        """Return the message with its ROIs, and a fault for those that it cannot have."""
        if not isinstance(message, TrialStart | StimulusOn):
            return [message]
        tracks: list[Track] = []
        faults: list[str] = []
        try:
            if isinstance(message, TrialStart):
                facts = message.facts | {"observer": message.observer or self._observer}
                self._facts[message.slot] = facts
            else:
                facts = self._facts.get(message.slot, {}) | message.variables
            self._file.expect(facts)
            if isinstance(message, TrialStart):
                tracks += self._file.on_screen(facts, self._screen_px)
            for shown in message.shown if isinstance(message, TrialStart) else [message.stimulus]:
                own = self._file.on(shown, facts, self._screen_px) if shown.is_picture else ()
                if own and _is_unplaced(shown):  # the ROIs would lie on the wrong things
                    faults.append("unplaced_image")
                else:
                    tracks += own
        except GazegraphError as error:
            faults.append(f"no defined ROIs, as {error}")
        with_rois = replace(message, tracks=(*message.tracks, *tracks))
        return [with_rois, *(Fault(message.time_s, kind) for kind in faults[:1])]


def _is_unplaced(stimulus: Stimulus) -> bool:
    return bool(stimulus.image) and stimulus.extent is None
