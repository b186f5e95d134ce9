"""A trial seen through a clip."""

import math
from contextlib import suppress
from typing import TYPE_CHECKING

from gazegraph.clips.cache import get_motion
from gazegraph.clips.clip import LATE_S, open_clip
from gazegraph.clips.defined import followed
from gazegraph.clips.graph import ClipGraph
from gazegraph.clips.motion import Motion
from gazegraph.clips.playback import Cue, Playback
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.inputs import ClipTime
from gazegraph.pipeline.viewing import Binned, ViewedFixation, Viewing
from gazegraph.rois.tracks import Track

if TYPE_CHECKING:
    from gazegraph.pipeline.trial import Trial


class ClipViewing(Viewing):
    """A clip plays from its start each time that it comes up, unless a `ClipTime` says otherwise.

    Whoever feeds a live pipeline has prepared the clip, so that its motion is only looked up here.
    """

    def __init__(self, trial: "Trial", stimulus: Stimulus, slot: str, time_s: float) -> None:
        super().__init__(trial, stimulus, slot)
        self.playback = Playback(Cue(time_s, 0.0, True))
        self.motion: Motion | None = None
        """None where the file is missing. Its ROIs then stay still."""
        with suppress(GazegraphError):
            self.motion = get_motion(open_clip(stimulus.path)) if stimulus.path else None
        if self.motion is None:
            trial.add_fault("clip_missing")
        else:
            still = self.graph
            self.graph = ClipGraph(still.px_per_degree, trial.settings, still.size, self.motion)

    def cue(self, told: ClipTime) -> None:
        media_s, clip = told.media_s, self.motion.clip if self.motion else None
        if told.frame is not None:
            # Scripts that count the changes of frame often end one too high.
            known = clip is not None and 0 <= told.frame <= len(clip)
            media_s = float(clip.times_s[: told.frame + 1][-1]) if clip and known else math.inf
        if math.isfinite(media_s) and (clip is None or media_s <= clip.duration_s + LATE_S):
            self.playback.add(Cue(max(told.time_s, self.periods[0][0]), media_s, told.playing))
        elif clip is not None:
            self.trial.add_fault("time_outside_clip")

    def followed(self, tracks: tuple[Track, ...]) -> tuple[Track, ...]:
        """Return ROIs with their course. Without the clip, one that follows is left out."""
        if not any(key.follows for track in tracks for key in track.keyframes):
            return tracks
        if self.motion is None:
            return tuple(t for t in tracks if not any(key.follows for key in t.keyframes))
        return followed(self.motion, tracks, self.stimulus.extent)

    @property
    def plays_until_s(self) -> float:
        """When the clip ends, unless another `ClipTime` comes."""
        last = self.playback.cues[-1]
        left_s = self.motion.clip.duration_s - last.media_s if self.motion else 60.0
        return last.time_s + last.playing * left_s

    def frame_at(self, time_s: float) -> int | None:
        """Return the frame that was on the screen, counted from 0."""
        if self.motion is None:
            return None
        return int(self.motion.clip.frame_at(self.playback.media_s(time_s)))

    def begin(self, new: ViewedFixation, seen_s: float) -> Binned:
        if isinstance(self.graph, ClipGraph) and self.on_image(new.x, new.y):
            self.graph.sight(self.frame_at(max(new.onset_s, seen_s)) or 0, new.x, new.y)
        return super().begin(new, seen_s)

    def settle(self, fixation: ViewedFixation, x: float, y: float, offset_s: float) -> None:
        super().settle(fixation, x, y, offset_s)
        if isinstance(self.graph, ClipGraph) and fixation.handle is not None:
            middle_s = (fixation.onset_s + offset_s) / 2
            if path := self.trial.fixations[fixation.index].path:
                middle_s, *place = min(path, key=lambda point: abs(point[0] - middle_s))
                x, y = self.to_image(place[0], place[1], middle_s)
            self.graph.resight(fixation.handle, self.frame_at(middle_s) or 0, x, y)
