"""The experiment's end of the worker process."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

from gazegraph.images import Picture

Reply = Callable[[dict[str, Any]], None]
_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
)
_QUIET_AND_LOW = sum(
    getattr(subprocess, flag, 0) for flag in ("CREATE_NO_WINDOW", "BELOW_NORMAL_PRIORITY_CLASS")
)


class Worker:
    """Takes requests without waiting. Each gets a reply, with `error` in it if it failed."""

    def __init__(self) -> None:
        # Not multiprocessing: its spawn would run a script with no main guard a second time.
        self.process = subprocess.Popen(
            [sys.executable, "-m", "psychopy_gazegraph.inference"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # PsychoPy adds its plugins' folder to the path only as it runs.
            env=os.environ
            | dict.fromkeys(_THREAD_VARIABLES, "1")
            | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
            creationflags=_QUIET_AND_LOW,
        )
        self._waiting: dict[Hashable, tuple[dict[str, Any], Reply]] = {}
        self._changed, self._closing = threading.Condition(), False
        self.ready = threading.Event()
        """Set once the detectors are loaded and compiled, or the process has failed to."""
        self._thread = threading.Thread(target=self._run, name="gazegraph-worker", daemon=True)
        self._thread.start()

    def ask(self, key: Hashable, job: str, picture: Picture, reply: Reply, **more: Any) -> None:
        """Queue a request in place of any that waits under `key`, so a backlog never grows old."""
        path = str(picture.path.absolute())  # a script may change its folder after the start
        request = {"job": job, "path": path, "upright": picture.upright, **more}
        with self._changed:
            self._waiting[key] = request, reply
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self.process.kill()  # it holds nothing that could be lost
        self.process.wait()
        self._thread.join()

    def _run(self) -> None:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests is not None and answers is not None
        with suppress(OSError), requests, answers:
            answers.readline()
            self.ready.set()
            while (taken := self._next()) is not None:
                try:
                    requests.write(json.dumps(taken[0]).encode() + b"\n")
                    requests.flush()
                    answer = json.loads(answers.readline())
                except (OSError, ValueError):
                    answer = {"error": "the scene models' process has stopped."}
                if not self._closing:
                    taken[1](answer)

    def _next(self) -> tuple[dict[str, Any], Reply] | None:
        """Wait for a request. The newest goes first, as it is about the trial on the screen."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing)
            return None if self._closing else self._waiting.popitem()[1]
