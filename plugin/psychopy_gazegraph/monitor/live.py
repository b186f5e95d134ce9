"""The stimulus process's end of the live monitor."""

import logging
import math
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from gazegraph.errors import GazegraphError
from gazegraph.images import ImageFolder
from gazegraph.inputs import Input
from gazegraph.pipeline.viewing import Viewing
from psychopy_gazegraph.monitor.ending import cause_of, unhandled
from psychopy_gazegraph.monitor.update import Update
from psychopy_gazegraph.package_folders import path_for_child

if TYPE_CHECKING:
    from psychopy_gazegraph.live.consumer import Consumer

TICK_S = 0.008
HEALTH_EVERY_S = 0.25
QUEUED_INPUTS = 50_000
"""Some minutes of them. A server that falls further behind is given up."""
INPUTS_A_STEP = 50
CLOSING_S = 6.0
"""The longest that the end of a run waits for the pages to get their last frame."""
_log = logging.getLogger("psychopy_gazegraph")


class LiveMonitor:
    """Shows a consumer's run in a browser, from a server in a process of its own.

    The server runs a copy of the pipeline on the same input. The reader thread only appends that
    input to a queue. A second thread writes to the server, and is the only one that waits.
    """

    def __init__(
        self,
        consumer: "Consumer",
        *,
        images: ImageFolder | None = None,
        earlier: Sequence[Viewing] = (),
        open_browser: bool = True,
        host: str = "127.0.0.1",
        port: int = 0,
    ) -> None:
        self._consumer = consumer
        self._server, self.url = _start_server(host, port, open_browser)
        self._fed: deque[Input] = deque(maxlen=QUEUED_INPUTS)
        self._closing = threading.Event()
        self.cause = ""
        """Why the run ends before its time. The page keeps it in view."""
        self._earlier_error = unhandled()
        with consumer.lock:
            beginning = pickle.dumps((consumer.pipeline, images, earlier))
            consumer.listen(lambda fed, _: self._fed.extend(fed))
        self._sender = threading.Thread(
            target=self._send, args=[beginning], name="gazegraph-monitor", daemon=True
        )
        self._sender.start()

    def close(self) -> None:
        """End the server. An open page keeps what it shows."""
        if (error := unhandled()) is not self._earlier_error:
            self.cause = self.cause or cause_of(error)
        self._closing.set()
        with suppress(subprocess.TimeoutExpired):
            self._server.wait(timeout=CLOSING_S)
        self._server.kill()
        self._server.wait()
        self._sender.join(timeout=2)

    def __enter__(self) -> "LiveMonitor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, beginning: bytes) -> None:
        consumer, pipe = self._consumer, self._server.stdin
        assert pipe is not None
        health_due_s, status, closing = 0.0, None, False
        with suppress(OSError), pipe:
            pipe.write(beginning)
            while not closing and len(self._fed) < QUEUED_INPUTS:
                closing = self._closing.wait(TICK_S)
                now_s, health = consumer.now(), None
                if closing or now_s >= health_due_s or consumer.status != status:
                    health = consumer.health()._asdict()
                    status, health_due_s = health["status"], now_s + HEALTH_EVERY_S
                    health["status"] = status.value
                # A backlog goes a little at a time, so that no step holds the interpreter for long.
                count = len(self._fed) if closing else min(len(self._fed), INPUTS_A_STEP)
                fed = [self._fed.popleft() for _ in range(count)]
                time_s = now_s if consumer.ready_made else -math.inf
                update = Update(fed, time_s, consumer.gaze, health, closing, self.cause)
                pipe.write(pickle.dumps(update))
                pipe.flush()
        if not closing:
            _log.warning("the monitor has stopped. The run and its recording go on.")


def _start_server(
    host: str, port: int, open_browser: bool
) -> tuple["subprocess.Popen[bytes]", str]:
    """Return the process, which ends when its input does, and the page's address."""
    server = subprocess.Popen(
        [sys.executable, "-m", "psychopy_gazegraph.monitor", host, str(port), str(open_browser)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | path_for_child() | {"PYTHONIOENCODING": "utf-8"},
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
