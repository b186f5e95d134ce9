"""The worker process. Once it has said that it is ready, it answers each line of JSON with one."""

import json
import os
import sys
from dataclasses import astuple
from functools import lru_cache
from pathlib import Path
from typing import Any

from gazegraph.classify.evidence import Inspection, built_in_detectors
from gazegraph.cues.cache import get_cues
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from gazegraph.rois.graph import RoiGraph
from gazegraph.settings import Settings


@lru_cache(maxsize=4)
def _inspection(picture: Picture, _modified_ns: int) -> Inspection:
    return Inspection(picture)


def answer(request: dict[str, Any]) -> dict[str, Any]:
    picture = Picture(Path(request["path"]), request["upright"])
    if request["job"] == "prepare":
        get_cues(picture)
        return {}
    inspection = _inspection(picture, picture.path.stat().st_mtime_ns)
    if request["job"] == "open":
        return {}
    found = inspection.update(RoiGraph.restored(request["graph"], Settings(**request["settings"])))
    return {"boxes": [astuple(box) for box in found.detections], "signs": found.signs}


def main() -> None:
    # Whatever a library prints must not land among the answers.
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    built_in_detectors()
    if sys.platform != "win32":
        os.nice(10)
    print("ready", file=answers)
    for line in sys.stdin.buffer:
        try:
            reply = answer(json.loads(line))
        except GazegraphError as error:
            reply = {"error": str(error)}
        except Exception as error:  # one odd image must not end the results for the others
            reply = {"error": f"the scene models failed ({error!r})."}
        print(json.dumps(reply), file=answers)


if __name__ == "__main__":
    main()
