"""Which stream may take over from one that is gone. Another station's tracker never does."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from gazegraph.errors import GazegraphError
from gazegraph.trackers import StreamDescription
from psychopy_gazegraph.lsl.library import pylsl

_ASK_EVERY_S = {True: 0.25, False: 2.0}
"""By whether the source is known to be lost. What it sends before it is found again is gone."""
_RETRY_S = 2.0
_SLACK_S = 0.05
Choose = Callable[[Sequence[StreamDescription]], StreamDescription | None]


def _identity(stream: StreamDescription) -> tuple[str, str, str]:
    return stream.hostname, stream.name, stream.source_id


class Reconnection:
    """Looks for a source without ever waiting.

    `others` were there beside it at the start, `named` is what the user called it, and `choose`
    picks a first source where there has been none.
    """

    def __init__(
        self,
        others: Sequence[StreamDescription],
        named: str | None,
        warn: Callable[[str], None],
        choose: Choose = lambda streams: None,
    ) -> None:
        self._others, self._named, self._warn, self._choose = others, named, warn, choose
        self._last: StreamDescription | None = None
        # One resolver asks only every second or two, so several take turns.
        self._resolvers: deque[pylsl.ContinuousResolver] = deque(maxlen=4)
        self._ask_s = -math.inf
        self._visible: set[str] = set()
        self._retry_s: dict[str, float] = {}
        self._said: set[str] = set()

    def follow(self, stream: StreamDescription) -> None:
        self._last = stream
        self._others = [other for other in self._others if other.uid != stream.uid]
        self.rest()

    def rest(self) -> None:
        self._resolvers.clear()
        self._ask_s, self._visible = -math.inf, set()

    def failed(self, info: pylsl.StreamInfo, error: GazegraphError) -> None:
        self._retry_s[info.uid()] = time.monotonic() + _RETRY_S
        if self._last is None or info.uid() != self._last.uid:
            self.say(str(error))
        self.rest()

    def search(self, heard_s: float, *, lost: bool) -> pylsl.StreamInfo | None:
        """Return the stream to go on with. The source was last heard at `heard_s`."""
        if time.monotonic() - self._ask_s >= _ASK_EVERY_S[lost]:
            self._ask_s = time.monotonic()
            with suppress(RuntimeError):  # as when the network is down
                self._resolvers.append(pylsl.ContinuousResolver())
        infos = {info.uid(): info for resolver in self._resolvers for info in resolver.results()}
        settled, self._visible = self._visible == infos.keys(), set(infos)
        if not settled:  # a rival's answer may be on its way
            return None
        streams = []
        for uid, info in infos.items():
            if time.monotonic() >= self._retry_s.get(uid, -math.inf):
                with suppress(GazegraphError):
                    streams.append(StreamDescription.from_xml(info.as_xml()))
        try:
            if self._last is None:
                chosen = self._choose(streams)
            else:
                chosen = self._heir(
                    self._last, streams, lost, lambda s: _born_s(infos[s.uid]) - heard_s
                )
        except GazegraphError as error:
            self.say(str(error))
            return None
        return chosen and infos[chosen.uid]

    def _heir(
        self,
        last: StreamDescription,
        streams: list[StreamDescription],
        lost: bool,
        born_after_s: Callable[[StreamDescription], float],
    ) -> StreamDescription | None:
        itself = [stream for stream in streams if stream.uid == last.uid]
        if lost and itself:
            return itself[0]
        alike = [
            stream
            for stream in streams
            if stream.uid != last.uid
            and (stream.name == last.name or stream.source_id == last.source_id != "")
        ]
        strangers = set(map(_identity, self._others))
        near = [s for s in alike if s.hostname == last.hostname and _identity(s) not in strangers]
        heirs = [s for s in near if s.source_id and _identity(s) == _identity(last)]
        if not heirs and not itself:
            heirs = [
                stream
                for stream in near
                if (not self._named or stream.is_called(self._named))
                and born_after_s(stream) > -_SLACK_S
            ]
        if len(heirs) == 1:
            return heirs[0]
        for stream in alike if lost else ():
            if stream not in heirs:
                self._retry_s[stream.uid] = time.monotonic() + _RETRY_S
            self.say(f"{stream.title} is not read, as it may not be the same as {last.title}.")
        return None

    def say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._warn(text)


def _born_s(info: pylsl.StreamInfo) -> float:
    """Return when a stream was opened, on this computer's clock."""
    try:
        inlet = pylsl.StreamInlet(info, max_buflen=1, recover=False)
        return float(info.created_at() + inlet.time_correction(_RETRY_S))
    except RuntimeError:
        return -math.inf
