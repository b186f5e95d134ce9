"""The experiment's end of the worker process."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from gazegraph.images import Picture
from gazegraph.inputs import Detection, Verdict
from gazegraph.rois.snapshot import Snapshot
from psychopy_gazegraph.package_folders import path_for_child

_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
)
_STOPPED = OSError, EOFError, ValueError, pickle.UnpicklingError
_QUIET_AND_LOW = sum(
    getattr(subprocess, flag, 0) for flag in ("CREATE_NO_WINDOW", "BELOW_NORMAL_PRIORITY_CLASS")
)


class Request(NamedTuple):
    picture: Picture
    look: Snapshot | None
    """The gaze to search and judge by. With none, the image is only made ready."""


class Answer(NamedTuple):
    detections: tuple[Detection, ...] | None = None
    verdict: Verdict | None = None
    problem: str | None = None


Reply = Callable[[Answer], None]


class Worker:
    """Takes requests without waiting. They go by pickle, so their cost is that of copying bytes."""

    def __init__(self) -> None:
        # Not multiprocessing: its spawn would run a script with no main guard a second time.
        self.process = subprocess.Popen(
            [sys.executable, "-m", "psychopy_gazegraph.inference"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_THREAD_VARIABLES, "1") | path_for_child(),
            start_new_session=True,
            creationflags=_QUIET_AND_LOW,
        )
        self._waiting: dict[Hashable, tuple[Request, Reply]] = {}
        self._changed, self._closing = threading.Condition(), False
        self.ready = threading.Event()
        """Set once the detectors are loaded and compiled, or the process has failed to."""
        self._thread = threading.Thread(target=self._run, name="gazegraph-worker", daemon=True)
        self._thread.start()

    def ask(
        self, key: Hashable, picture: Picture, reply: Reply, look: Snapshot | None = None
    ) -> None:
        """Queue a request in place of any that waits under `key`, so a backlog never grows old."""
        # A script may change its folder after the start.
        request = Request(replace(picture, path=picture.path.absolute()), look)
        with self._changed:
            self._waiting[key] = request, reply
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self.process.kill()  # it holds nothing that could be lost
        self.process.wait()
        self._thread.join(timeout=5)  # a pipe that stays open must not keep the run from ending

    def _run(self) -> None:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests is not None and answers is not None
        with suppress(OSError), requests, answers:
            with suppress(*_STOPPED):
                pickle.load(answers)
            self.ready.set()
            for request, reply in iter(self._next, None):
                try:
                    pickle.dump(request, requests)
                    requests.flush()
                    answer = pickle.load(answers)
                except _STOPPED:
                    answer = Answer(problem="the scene models' process has stopped.")
                if not self._closing:
                    reply(answer)

    def _next(self) -> tuple[Request, Reply] | None:
        """Wait for a request. The newest goes first, as it is about the trial on the screen."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing)
            return None if self._closing else self._waiting.popitem()[1]
