"""The HTML report: one file, with nothing to fetch.

Its figures are stored as shapes and painted as they scroll into view, so it is written in
seconds and opens at once however many images the study has.
"""

import base64
import hashlib
import math
from itertools import chain
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from joblib import Parallel, delayed

from gazegraph import __version__
from gazegraph._utils.files import replacing
from gazegraph._utils.spelling import natural
from gazegraph.drawing import keys, layers, panels, screen
from gazegraph.errors import GazegraphError, in_python
from gazegraph.measures.defined import DefinedSums
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.report import clips, methods, paths, screens, summaries
from gazegraph.report import groups as compared
from gazegraph.report.assets import WEB, embedded, packed
from gazegraph.report.overview import Overview
from gazegraph.report.prediction import predicted_path
from gazegraph.study.earlier_report import report_path
from gazegraph.study.study import Study

PREDICTED_UNASKED = 100
"""Beyond this many images, their paths would double a wait that is already felt."""
_BATCH = 32


@in_python
def write_report(
    study: Study, folder: Path | str, jobs: int = 1, predicted: bool | None = None
) -> Path:
    """Write `report.html` and return its path.

    `predicted` says whether to add the scanpath model's paths. By default a small study has them.
    """
    path = report_path(Path(folder))
    scenes, groups, undrawn = screens.sections(study)
    scenes.sort(key=lambda scene: natural(scene.image.casefold()))
    with_paths = len(scenes) <= PREDICTED_UNASKED if predicted is None else predicted
    # A large study gets smaller pictures, so that its report can still be sent to someone.
    longest_px = round(min(max(11_000 / math.sqrt(len(scenes) + len(groups)), 480), 1200))
    # Each section is made as it is written, so that only a few are ever in memory.
    batches = (scenes[start : start + _BATCH] for start in range(0, len(scenes), _BATCH))
    images = chain.from_iterable(
        Parallel(n_jobs=jobs, require="sharedmem")(
            delayed(_image)(study, scene, longest_px, with_paths) for scene in batch
        )
        for batch in batches
    )
    places = {f"image-{n}": scene.image or "No image" for n, scene in enumerate(scenes, 1)}
    places |= {
        f"screen-{n}": screens.title(study.all_trials[g[0]]) for n, g in enumerate(groups, 1)
    }
    script = "".join((WEB / name).read_text(encoding="utf-8") for name in ("draw.js", "report.js"))
    paragraph = methods.paragraph(study, bool(predicted) and any(s.picture for s in scenes))
    page = (
        _environment()
        .get_template("report.html")
        .stream(
            study=study,
            version=__version__,
            groups=compared.section(study),
            quality=summaries.quality(study, _sections_of(study, scenes, groups)),
            means=summaries.by_image(study),
            rois=summaries.rois_by_image(study),
            listed_rois=summaries.LISTED_ROIS,
            places=places,
            images=images,
            image_count=sum(screen.names_file(scene.viewings[0].stimulus) for scene in scenes),
            has_images=bool(scenes),
            has_detections=any(scene.detections for scene in scenes),
            screens=(_screen(study, group, longest_px) for group in groups) if groups else None,
            undrawn_screens=undrawn,
            methods=paragraph,
            references=methods.references(paragraph),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    with replacing(path) as scratch:
        page.dump(str(scratch), encoding="utf-8", errors="replace")
    study.reported_in.add(path.parent.resolve())
    return path


def _sections_of(study: Study, scenes: list[Scene], groups: list[list[int]]) -> dict[Trial, str]:
    """Return the section that shows each trial: that of its screen, or else of its image."""
    found = {t: f"image-{n}" for n, scene in enumerate(scenes, 1) for t in scene.trials}
    for n, group in enumerate(groups, 1):
        found |= {study.all_trials[key]: f"screen-{n}" for key in group}
    return found


def _section(said: dict[str, Any], drawn: dict[str, Any], picture: str) -> dict[str, Any]:
    """Keep the rasters apart from the shapes: a page must have loaded them before it prints."""
    heat = "".join(f"data:image/png;base64,{raster.png}" for raster in drawn.pop("heat"))
    return said | {"box": drawn["box"], "drawn": packed(drawn), "picture": picture, "heat": heat}


def _screen(study: Study, group: list[int], longest_px: int) -> dict[str, Any]:
    first = study.all_trials[group[0]]
    picture = embedded(screens.picture(study, first), longest_px) if first.stimuli[1:] else ""
    said, drawn = screens.figures(study, group)
    return _section(said | {"has_graph": bool(drawn["graph"])}, drawn, picture)


def _image(study: Study, scene: Scene, longest_px: int, predicted: bool) -> dict[str, Any]:
    overview, picture, model, notes = Overview(scene), "", [], []
    remarks = overview.remarks()
    try:
        if overview.picture is not None:
            picture = embedded(overview.picture, longest_px)
            model = layers.predicted(predicted_path(scene)) if predicted and scene.picture else []
        elif overview.is_screenshot:
            picture = embedded(screens.picture(study, scene.trials[0]), longest_px)
    except GazegraphError as error:  # the gaze is worth showing even so
        notes.append(str(error))
        remarks += [] if picture else [layers.remark(screen.DAMAGED, overview.box)]
    own = ((v.trial, [place for place, _ in overview.path(v)]) for v in scene.viewings)
    moves = study.defined.get(scene.image, DefinedSums()).transitions["defined"]
    drawn = {
        "box": overview.box,
        "backdrop": layers.BACKDROP,
        "graph": overview.roi_graph(),
        "detections": overview.detections(),
        "heat": overview.heat_map(),
        "paths": overview.scanpaths(),
        "choices": paths.to_choose(own, overview.box),
        "predicted": model,
        "frames": clips.key_frames(scene, overview.box),
        "remarks": remarks,
        "keys": keys.for_saving(overview.box, scene.px_per_degree[0]),
        "matrices": [
            panels.defined_matrix(moves, screens.MATRIX_ROIS),
            panels.graph_matrix(scene.graph, scene.labels),
        ],
    }
    verdict = panels.verdict(scene.verdict, "all observers")
    said = {"image": scene.image, "verdict": verdict, "notes": notes}
    return _section(said | {"clip": clips.section(scene, longest_px // 2)}, drawn, picture)


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(WEB),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = lambda value, form: (
        "–" if math.isnan(value) else form.format(value)
    )
    return environment
