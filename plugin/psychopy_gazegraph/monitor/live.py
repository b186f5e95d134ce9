"""The stimulus process's end of the live monitor."""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any

from gazegraph.errors import GazegraphError
from gazegraph.events import Event
from gazegraph.images import ImageFolder, Picture
from psychopy_gazegraph.monitor.changes import Changes, Update

if TYPE_CHECKING:
    from psychopy_gazegraph.live.consumer import Consumer

TICK_S = 0.008
HEALTH_EVERY_S = 0.25
QUEUED_BATCHES = 1024
_log = logging.getLogger("psychopy_gazegraph")


class LiveMonitor:
    """Shows a consumer's run in a browser, from a server in a process of its own.

    The reader thread only appends events to a bounded queue. A second thread writes to the
    server, and is the only one that waits if the server stalls.
    """

    def __init__(
        self,
        consumer: "Consumer",
        *,
        images: ImageFolder | None = None,
        open_browser: bool = True,
        host: str = "127.0.0.1",
        port: int = 0,
    ) -> None:
        self._consumer = consumer
        self._server, self.url = _start_server(host, port, open_browser)
        self._batches: deque[tuple[int, Sequence[Event]]] = deque(maxlen=QUEUED_BATCHES)
        self._numbers = count()
        self._allowed: deque[tuple[str, Picture]] = deque()
        self._closing = threading.Event()
        consumer.listen(self._take)
        self._sender = threading.Thread(
            target=self._send, args=[images], name="gazegraph-monitor", daemon=True
        )
        self._sender.start()

    def allow(self, name: str, picture: Picture) -> None:
        """Let the page show this picture for the trials of that name which start from now on."""
        self._allowed.append((name, picture))

    def close(self) -> None:
        """End the server. An open page keeps what it shows."""
        self._closing.set()
        with suppress(subprocess.TimeoutExpired):
            self._server.wait(timeout=2)
        self._server.kill()
        self._server.wait()
        self._sender.join(timeout=2)

    def __enter__(self) -> "LiveMonitor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self, _fed: object, events: Sequence[Event]) -> None:
        if events:
            self._batches.append((next(self._numbers), tuple(events)))

    def _send(self, images: ImageFolder | None) -> None:
        consumer, changes, pipe = self._consumer, Changes(), self._server.stdin
        assert pipe is not None
        health_due_s, status, closing = 0.0, None, False
        try:
            with pipe:
                pickle.dump((consumer.screen, images), pipe)
                while not closing:
                    closing = self._closing.wait(TICK_S)
                    now_s, health = consumer.now(), None
                    if now_s >= health_due_s or consumer.status != status:
                        health = consumer.health()._asdict()
                        status, health_due_s = health["status"], now_s + HEALTH_EVERY_S
                        health["status"] = status.value
                    with consumer.lock:
                        patches = changes.collect(consumer.pipeline, _drained(self._batches))
                        time_s, gaze = consumer.pipeline.clock_s, consumer.gaze
                    time_s = max(time_s, now_s) if consumer.ready_made else time_s
                    update = Update(time_s, gaze, health, patches, _drained(self._allowed), closing)
                    pipe.write(pickle.dumps(update))
                    pipe.flush()
        except OSError:
            if not closing:
                _log.warning("the monitor has stopped. The run and its recording go on.")


def _drained(queue: deque[Any]) -> list[Any]:
    return [queue.popleft() for _ in range(len(queue))]


def _start_server(
    host: str, port: int, open_browser: bool
) -> tuple["subprocess.Popen[bytes]", str]:
    """Return the process, which ends when its input does, and the page's address."""
    server = subprocess.Popen(
        [sys.executable, "-m", "psychopy_gazegraph.monitor", host, str(port), str(open_browser)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # PsychoPy adds its plugins' folder to the path only as it runs.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"},
        # With no console of ours, Ctrl-C does not reach it before the run's last state has.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert server.stdout is not None
    with server.stdout:
        answer = server.stdout.readline().decode().strip()
    if not answer.startswith("http://"):
        server.communicate()
        raise GazegraphError(answer or "the monitor did not start. See the lines above for why.")
    return server, answer
