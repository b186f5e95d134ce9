"""The HTML report: one file, with nothing to fetch.

Its figures are stored as shapes and painted as they scroll into view, so it is written in
seconds and opens at once however many images the study has.
"""

import base64
import hashlib
import math
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from joblib import Parallel, delayed

from gazegraph import __version__
from gazegraph._utils.files import replacing
from gazegraph.drawing import layers, panels
from gazegraph.errors import GazegraphError
from gazegraph.measures.defined import DefinedSums
from gazegraph.pipeline.scene import Scene
from gazegraph.report import groups as compared
from gazegraph.report import methods, screens, summaries
from gazegraph.report.assets import WEB, Shown, jpeg
from gazegraph.report.overview import Overview
from gazegraph.report.prediction import predicted_path
from gazegraph.study.study import Study

OFFERED_VIEWINGS = 200
"""For each image, how many viewings can be chosen to see their paths alone."""
DRAWN_SCREENS = 200
PREDICTED_UNASKED = 100
"""Beyond this many images, their paths would double a wait that is already felt."""


def write_report(
    study: Study, folder: Path | str, jobs: int = 1, predicted: bool | None = None
) -> Path:
    """Write `report.html` and return its path.

    `predicted` says whether to add the scanpath model's paths. By default a small study has them.
    """
    asked = bool(predicted)
    if predicted is None:
        predicted = len(study.scenes) <= PREDICTED_UNASKED
    groups = screens.screens(study)
    # A large study gets smaller pictures, so that its report can still be sent to someone.
    longest_px = round(min(max(11_000 / math.sqrt(len(study.scenes) + len(groups)), 480), 1200))
    drawn = Parallel(n_jobs=jobs, require="sharedmem")(
        delayed(_figures)(study, scene, longest_px, predicted) for scene in study.scenes.values()
    )
    script = "".join((WEB / name).read_text(encoding="utf-8") for name in ("draw.js", "report.js"))
    paragraph = methods.paragraph(study, asked and any(image["predicted"] for image in drawn))
    page = (
        _environment()
        .get_template("report.html")
        .stream(
            study=study,
            version=__version__,
            groups=compared.section(study),
            quality=summaries.quality(study),
            means=summaries.by_image(study),
            rois=summaries.rois_by_image(study),
            listed_rois=summaries.LISTED_ROIS,
            images=list(zip(study.scenes.values(), drawn, strict=True)),
            screens=[_screen(study, keys, longest_px) for keys in groups[:DRAWN_SCREENS]],
            undrawn_screens=max(len(groups) - DRAWN_SCREENS, 0),
            methods=paragraph,
            references=methods.references(paragraph),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    path = Path(folder) / "report.html"
    with replacing(path) as scratch:
        page.dump(str(scratch), encoding="utf-8", errors="replace")
    return path


def _embedded(picture: Shown, longest_px: int) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(picture, longest_px, 70)).decode()}"


def _screen(study: Study, keys: list[int], longest_px: int) -> dict[str, Any]:
    picture = _embedded(screens.picture(study, study.all_trials[keys[0]]), longest_px)
    return screens.figures(study, keys, OFFERED_VIEWINGS) | {"picture": picture}


def _figures(study: Study, scene: Scene, longest_px: int, predicted: bool) -> dict[str, Any]:
    picture, model, notes = None, [], []
    try:
        if scene.picture is not None:
            picture = _embedded(scene.picture, longest_px)
            model = layers.predicted(predicted_path(scene)) if predicted else []
        elif scene.size is None and scene.trials[0].screenshot:
            picture = _embedded(screens.picture(study, scene.trials[0]), longest_px)
    except GazegraphError as error:  # the gaze is worth showing even so
        notes.append(str(error))
    overview = Overview(scene)
    return {
        "box": overview.box,
        "backdrop": layers.BACKDROP,
        "picture": picture,
        "graph": overview.roi_graph(),
        "heat": overview.heat_map(),
        "paths": overview.scanpaths(),
        "viewings": [
            [
                f"{viewing.observer} · trial {viewing.trial.name}".lstrip(" ·"),
                overview.scanpath(viewing),
            ]
            for viewing in scene.viewings[:OFFERED_VIEWINGS]
        ],
        "predicted": model,
        "matrix": panels.graph_matrix(overview.graph, scene.labels),
        "defined_matrix": panels.defined_matrix(
            study.defined.get(scene.image, DefinedSums()).transitions["defined"]
        ),
        "verdict": panels.verdict(scene.verdict, "all observers"),
        "notes": notes,
    }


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
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
