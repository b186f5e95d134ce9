"""The clips of a session, checked and prepared before they are shown."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gazegraph.geometry import Stimulus
from gazegraph.images.finding import ImageNames, digest_of
from gazegraph.rois.tracks import Track
from psychopy_gazegraph.coder.stimuli import absolute
from psychopy_gazegraph.live.clips import announced, get_ready

if TYPE_CHECKING:
    from gazegraph.io.regions import RoiFile


class SessionClips:
    def __init__(self, names: ImageNames, rois: "RoiFile | None", *, faces: bool) -> None:
        self._names, self._rois, self._with_faces = names, rois, faces
        self._ready: dict[Path, tuple[Track, ...]] = {}

    def faces(self, shown: Stimulus) -> list[Track]:
        """Return the ROIs of a prepared clip's faces, if those were asked for."""
        return [replace(face, on=shown.name) for face in self._ready.get(Path(shown.path), ())]

    def prepare(self, file: Path) -> None:
        if (path := absolute(file)) in self._ready:
            return
        from gazegraph.clips.clip import open_clip
        from gazegraph.clips.playable import check_upright, stalls

        check_upright(clip := open_clip(path))
        if why := stalls(clip):
            logging.getLogger("psychopy_gazegraph").warning("%s", why)
        get_ready(path, self._names.name(path), self._rois)
        digest_of(path)
        self._ready[path] = ()
        if self._with_faces:
            from gazegraph.clips.cache import get_motion
            from gazegraph.detect.faces import face_tracks

            self._ready[path] = face_tracks(get_motion(clip), None, announced)
