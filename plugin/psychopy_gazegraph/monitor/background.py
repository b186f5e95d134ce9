"""What the models make of a replayed image, worked out while the page goes on playing."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from gazegraph.errors import GazegraphError
from gazegraph.pipeline.scene import Scene

Work = Callable[[Scene], Any]


class Outcome(NamedTuple):
    done: bool
    result: Any = None
    failure: str = ""


class Background:
    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._tasks: dict[tuple[Work, str], Future[Any]] = {}

    def get(self, work: Work, scene: Scene) -> Outcome:
        """Start the work if need be, and say how it stands. This never waits."""
        if (work, scene.image) not in self._tasks:
            for (other, image), task in list(self._tasks.items()):
                if image != scene.image and task.cancel():  # the user has moved on
                    self._tasks.pop((other, image), None)
            self._tasks[work, scene.image] = self._worker.submit(work, scene)
        task = self._tasks[work, scene.image]
        if not task.done():
            return Outcome(done=False)
        try:
            return Outcome(done=True, result=task.result())
        except GazegraphError as error:
            return Outcome(done=True, failure=str(error))
        except Exception as error:  # a model's failure must not end the replay
            return Outcome(done=True, failure=repr(error))
