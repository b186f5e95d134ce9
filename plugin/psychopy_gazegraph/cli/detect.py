"""`gazegraph detect`"""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions
from psychopy_gazegraph.cli.options import Inputs, Jobs, read_options, setting_changes, with_options
from psychopy_gazegraph.cli.studies import fail_for, opened_study, progress

_NAMES = "face, head, person, detr, detr:FOLDER, or your own as module:name."


@with_options(read=read_options, changes=setting_changes)
def command(
    inputs: Inputs,
    read: ReadOptions,
    changes: dict[str, Any],
    detector: Annotated[list[str], Option(help=_NAMES, metavar="NAME")],
    out: Annotated[Path, Option(help="The table of boxes.", metavar="FILE.csv")],
    exhaustive: Annotated[
        bool, Option("--exhaustive", help="Search the whole image, whatever was looked at.")
    ] = False,
    scale_rule: Annotated[
        Literal["learned", "katti"], Option(help="katti searches windows of the ROI's own size.")
    ] = "learned",
    jobs: Jobs = 1,
) -> None:
    """Find faces, heads, persons or other objects where people looked."""
    from gazegraph.classify.whole_study import has_maps
    from gazegraph.detect import get_detector
    from gazegraph.detect.search import uses_maps
    from gazegraph.detect.studies import detect_scenes
    from gazegraph.io.tabular.output import write_csv

    detectors = [get_detector(name, scale_rule=scale_rule) for name in dict.fromkeys(detector)]
    with opened_study(inputs, read, changes, jobs, out) as study:
        scenes = [scene for scene in study.scenes.values() if scene.image]
        if not scenes:
            raise GazegraphError("the input names no image. Give it markers or an image column.")
        with_maps = any(map(uses_maps, detectors)) and has_maps(study, progress)
        outcomes = detect_scenes(scenes, detectors, exhaustive, jobs, with_maps)
        failures = [why for why in progress(outcomes, "Detecting", len(scenes)) if why]
        if done := len(scenes) - len(failures):
            write_csv(study.detections, out)
            print(f'{len(study.detections)} boxes in {done} images are in "{out}".')
    fail_for(failures, len(scenes), "images")
