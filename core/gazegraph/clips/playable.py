"""What PsychoPy's player needs of a clip."""

from pathlib import Path

import av

from gazegraph.clips import cache
from gazegraph.clips.clip import Clip, open_clip, opened
from gazegraph.errors import GazegraphError

LATE_S = 0.1
"""On a clip whose first timestamp is later, PsychoPy waits 20 s and then shows black at first."""


def check_upright(clip: Clip) -> None:
    if clip.quarter_turns % 2:
        raise GazegraphError(
            f'the clip "{clip.path}" is turned on its side by its metadata, as phones do, and '
            "PsychoPy scrambles such clips. Save it again with a video editor."
        )


def _write_from_zero(clip: Clip, path: Path) -> None:
    with opened(clip.path) as source, av.open(str(path), "w", format="matroska") as copy:
        streams = [source.streams.video[0], *source.streams.audio[:1]]
        copies = {stream.index: copy.add_stream_from_template(stream) for stream in streams}
        for packet in source.demux(streams):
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
    if clip.first_stamp_s < LATE_S or clip.counted:
        return clip
    kind = "from-zero.mkv"
    found = cache.find(clip, kind, cache.whole_clip)
    return (
        found[1]
        if found
        else open_clip(cache.keep(clip, kind, lambda p: _write_from_zero(clip, p)))
    )
