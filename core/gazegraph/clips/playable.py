"""What PsychoPy's player needs of a clip."""

from pathlib import Path

import av
import numpy as np

from gazegraph.clips import cache
from gazegraph.clips.clip import Clip, open_clip, opened
from gazegraph.errors import GazegraphError

LATE_START_S = 0.1
"""On a clip whose first timestamp is later, PsychoPy waits 20 s and then shows black at first."""
_originals: dict[Path, Path] = {}


def original(path: Path) -> Path:
    """Return the clip that `playable` made this copy of, or else the path itself."""
    return _originals.get(path, path)


def check_upright(clip: Clip) -> None:
    if clip.quarter_turns % 2:
        raise GazegraphError(
            f'the clip "{clip.path}" is turned on its side by its metadata, as phones do, and '
            "PsychoPy scrambles such clips. Save it again with a video editor."
        )


def stalls(clip: Clip) -> str | None:
    """Say why PsychoPy will not play a clip smoothly, if it will not."""
    steps_s = np.diff(clip.times_s)
    if clip.first_stamp_s >= LATE_START_S and clip.path not in _originals.values():
        cause = f"begins at {clip.first_stamp_s:.1f} s, so PsychoPy shows black until then"
    elif len(steps_s) and steps_s.max() > 1.5 * np.median(steps_s):
        cause = "has a variable frame rate, so PsychoPy may hold some frames too long"
    else:
        return None
    return f'the clip "{clip.path}" {cause}. To mend that, save it again with a video editor.'


def _write_from_zero(clip: Clip, path: Path) -> None:
    with opened(clip.path) as source, av.open(str(path), "w", format="matroska") as copy:
        streams = [source.streams.video[0], *source.streams.audio[:1]]
        copies = {
            stream.index: copy.add_stream_from_template(stream, opaque=True) for stream in streams
        }
        for packet in source.demux(*streams):
            if packet.pts is None or packet.stream is None:
                continue
            shift = round(clip.first_stamp_s / packet.time_base)
            if packet.stream is streams[0] or packet.pts >= shift:
                packet.pts -= shift
                packet.dts = None if packet.dts is None else packet.dts - shift
                packet.stream = copies[packet.stream.index]
                copy.mux(packet)


def playable(clip: Clip) -> Clip:
    """Return the clip or, where it starts late, a copy of its frames and sound that starts at 0."""
    check_upright(clip)
    if clip.first_stamp_s < LATE_START_S or clip.counted:
        return clip
    kind = "from-zero.mkv"
    found = cache.find(clip, kind, cache.whole_clip)
    path = found[0] if found else cache.keep(clip, kind, lambda own: _write_from_zero(clip, own))
    _originals[path.absolute()] = clip.path
    return open_clip(path)
