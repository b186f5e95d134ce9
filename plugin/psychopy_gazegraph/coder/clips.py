"""The clips of a session, checked and prepared before they are shown."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from gazegraph.images.finding import ImageNames, digest_of
from psychopy_gazegraph.coder.stimuli import absolute
from psychopy_gazegraph.live.clips import get_ready

if TYPE_CHECKING:
    from gazegraph.io.regions import RoiFile


class SessionClips:
    def __init__(self, names: ImageNames, rois: "RoiFile | None") -> None:
        self._names, self._rois = names, rois
        self._ready: set[Path] = set()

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
        self._ready.add(path)
