"""The worker process. Once it has said that it is ready, it answers each `Request`."""

import os
import pickle
import sys
from contextlib import suppress
from functools import lru_cache

from gazegraph.classify.action import judge
from gazegraph.classify.evidence import Evidence, Inspection, built_in_detectors
from gazegraph.cues.backbone import ModelUnavailable
from gazegraph.cues.cache import require_cues
from gazegraph.cues.maps import Cues
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from psychopy_gazegraph.inference.worker import Answer, Request


@lru_cache(maxsize=8)
def _opened(picture: Picture, _modified_ns: int) -> tuple[Inspection, Cues | None, str | None]:
    """Return an image under the detectors, and its cue maps or else why it has none."""
    try:
        cues = require_cues(picture)
    except ModelUnavailable as error:
        return Inspection(picture), None, str(error)
    return Inspection(picture, cues=cues), cues, None


def answer(request: Request) -> Answer:
    picture, look = request
    inspection, cues, problem = _opened(picture, picture.path.stat().st_mtime_ns)
    if look is None:
        return Answer(problem=problem)
    found = inspection.update(look)
    return Answer(found.detections, judge(look, Evidence(cues)), problem)


def main() -> None:
    # Whatever a library prints must not land among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    built_in_detectors()
    if sys.platform != "win32":
        os.nice(10)
    reply = Answer()
    with suppress(EOFError, BrokenPipeError):  # the experiment has gone
        while True:
            pickle.dump(reply, answers)
            answers.flush()
            request = pickle.load(sys.stdin.buffer)
            try:
                reply = answer(request)
            except GazegraphError as error:
                reply = Answer(problem=str(error))
            except Exception as error:  # one odd image must not end the results for the others
                reply = Answer(problem=f"the scene models failed ({error!r}).")


if __name__ == "__main__":
    main()
