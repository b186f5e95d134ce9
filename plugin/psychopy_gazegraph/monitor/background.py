"""What the models make of a replayed image, worked out while the page goes on playing."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from gazegraph.errors import GazegraphError
from gazegraph.pipeline.scene import Scene

Work = Callable[[Scene], Any]


class Background:
    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._tasks: dict[tuple[Work, str], Future[Any]] = {}

    def get(self, work: Work, scene: Scene) -> tuple[bool, Any, str]:
        """Start the work if need be. Return whether it is done, its result, and why it failed."""
        if (work, scene.image) not in self._tasks:
            for key, task in list(self._tasks.items()):
                if key[1] != scene.image and task.cancel():  # the user has moved on
                    self._tasks.pop(key, None)
            self._tasks[work, scene.image] = self._worker.submit(work, scene)
        task = self._tasks[work, scene.image]
        if not task.done():
            return False, None, ""
        try:
            return True, task.result(), ""
        except GazegraphError as error:
            return True, None, str(error)
        except Exception as error:  # a model's failure must not end the replay
            return True, None, repr(error)
