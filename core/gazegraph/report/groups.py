"""The report's first section: the comparisons, the time courses and the exclusions."""

import base64
import io
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from gazegraph._utils.files import file_stem
from gazegraph.stats.comparison import Comparison
from gazegraph.stats.permutation import ALPHA
from gazegraph.study.comparing import MEASURES
from gazegraph.study.designs import PUPIL
from gazegraph.study.factors import comparable
from gazegraph.study.study import Study

MOST_ROIS, MOST_MAPS, MOST_ROWS = 6, 4, 60
_NAMES = {
    "dwell_ms": ("Dwell", "{:,.0f} ms"),
    "share": ("Share", "{:.1%}"),
    "first_look": ("First look", "{:.0%}"),
    "time_to_first_fixation_ms": ("Time to first look", "{:,.0f} ms"),
    "transitions": ("Transitions", "{:.2f}"),
    "transition_matrix": ("All transitions", ""),
    PUPIL: ("Pupil", "{:.3g}"),
}
_FORMATS = {"svg": "image/svg+xml", "pdf": "application/pdf"}


def section(study: Study) -> dict[str, Any]:
    """Return what groups.html shows. Only a study that asks for these loads matplotlib."""
    excluded = study.exclusions
    shown: dict[str, Any] = {
        "comparisons": [_comparison(study, found) for found in study.compared],
        "curves": [] if study.compared else _plain_curves(study),
        "conditions": [] if study.compared else comparable(study.all_trials),
        "excluded": excluded.head(500).to_dict("records"),
        "excluded_count": len(excluded),
        "exclusion_figure": None,
    }
    if len(excluded):
        from gazegraph.report.group_figures import exclusions

        shown["exclusion_figure"] = _figure("exclusions", partial(exclusions, study), (7, 2.6))
    return shown


def _figure(name: str, draw: Callable[..., Any], inches: tuple[float, float]) -> dict[str, str]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure, files = Figure(figsize=inches, layout="constrained"), {}
    # Journals want text that stays text.
    with rc_context({"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "gazegraph"}):
        draw(ax=figure.add_subplot())
        for form, kind in _FORMATS.items():
            content, undated = io.BytesIO(), {"Date" if form == "svg" else "CreationDate": None}
            figure.savefig(content, format=form, dpi=200, metadata=undated)
            figure.set_layout_engine("none")
            files[form] = f"data:{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
    return {"name": name.strip(), "file": file_stem("_".join(name.split())), **files}


def _plain_curves(study: Study) -> list[dict[str, str]]:
    if not (study.analysis.bin_ms or study.analysis.pupil):
        return []
    from gazegraph.report.group_figures import roi_courses

    kinds = [False] * bool(study.analysis.bin_ms) + [True] * study.analysis.pupil
    return [
        _figure(
            f"{PUPIL if pupil else 'time course'} {part.period}",
            partial(roi_courses, study, period=part.period, pupil=pupil),
            (6, 3.4),
        )
        for part in study.parts
        for pupil in kinds
        if pupil or len(part.rois)
    ]


def _comparison(study: Study, found: Comparison) -> dict[str, Any]:
    from gazegraph.report import group_figures as draw

    which: dict[str, Any] = {"period": found.period, "factor": found.design.factor}
    tail = f"{found.design.factor} {found.period}"
    dwell = found.means.get("dwell_ms", pd.DataFrame())
    # The ROIs that were looked at most are shown, so that the choice owes nothing to the tests.
    rois = sorted(dwell.mean().nlargest(MOST_ROIS).index)
    with_curves = set(found.curves.columns.get_level_values(0))
    maps = sorted(found.maps, key=lambda one: (one.p.min(), one.p_uncorrected.min()))[:MOST_MAPS]
    tests = found.tests
    if len(tests) > MOST_ROWS:
        tests = tests[tests["roi"].isin([*rois, "", PUPIL]) | (tests["p"] < ALPHA)].head(MOST_ROWS)
    return {
        "design": found.design,
        "period": found.period,
        "observers": found.observers,
        "curves": [
            _figure(
                f"time course {roi} {tail}",
                partial(draw.time_course, study, roi, **which),
                (6, 3.4),
            )
            for roi in dict.fromkeys([*rois, PUPIL])
            if roi in with_curves
        ],
        "clusters": [
            row | {"p": draw.p_text(row["p"])}
            for row in found.clusters[found.clusters["p"] < ALPHA]
            .head(MOST_ROWS)
            .to_dict("records")
        ],
        "points": [
            _figure(
                f"{_NAMES[measure][0].lower()} {tail}",
                partial(draw.observer_points, study, measure, rois=own, **which),
                (6, 3.4),
            )
            for measure, means in found.means.items()
            if measure in MEASURES and measure != "transitions"
            if (own := [roi for roi in dict.fromkeys([*rois, PUPIL]) if roi in means])
        ],
        "maps": [
            _figure(f"difference {one.image} {tail}", partial(draw.draw_map, one, study), (6, 4.4))
            for one in maps
        ],
        "unshown": {
            "rois": len(dwell.columns) - len(rois),
            "maps": len(found.maps) - len(maps),
            "tests": len(found.tests) - len(tests),
        },
        "tests": [_cells(row, draw.p_text) for row in tests.to_dict("records")],
    }


def _cells(row: dict[Any, Any], p_text: Callable[[float], str]) -> dict[str, Any]:
    name, form = _NAMES[row["measure"]]

    def shown(column: str, form: str = form) -> str:
        return "–" if pd.isna(row[column]) else form.format(row[column])

    interval = "" if pd.isna(row["ci_low"]) else f"{shown('ci_low')} to {shown('ci_high')}"
    return row | {
        "measure": name,
        "means": [shown("mean_a"), shown("mean_b")],
        "difference": shown("difference"),
        "interval": interval,
        "effect_size": shown("effect_size", "{:.2f}"),
        "p": "–" if pd.isna(row["p"]) else p_text(row["p"]).removeprefix("p ").removeprefix("= "),
        "significant": row["p"] < ALPHA,
    }
