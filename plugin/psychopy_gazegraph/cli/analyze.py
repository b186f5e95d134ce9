"""`gazegraph analyze`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions
from psychopy_gazegraph.cli.analysis_options import SettingsFile, analysis_options
from psychopy_gazegraph.cli.options import (
    Conditions,
    Inputs,
    Jobs,
    read_options,
    setting_changes,
    with_options,
)
from psychopy_gazegraph.cli.studies import opened_study, progress


@with_options(read=read_options, changes=setting_changes, asked=analysis_options)
def command(
    inputs: Inputs,
    read: ReadOptions,
    changes: dict[str, Any],
    asked: dict[str, Any],
    out: Annotated[Path, Option(help="The folder for the tables and the report.", metavar="DIR")],
    conditions: Conditions = None,
    report: Annotated[bool, Option(help="Write report.html too.")] = True,
    predicted: Annotated[
        bool | None, Option(help="Predicted scanpaths in the report. On for a small study.")
    ] = None,
    scenes: Annotated[
        bool | None,
        Option(help="Verdicts and detections. Off only for a large study with --no-report."),
    ] = None,
    detections_as_rois: Annotated[
        bool, Option("--detections-as-rois", help="Make heads, faces and persons defined ROIs.")
    ] = False,
    jobs: Jobs = 1,
    settings: SettingsFile = None,
) -> None:
    """Turn recordings into tables and a report."""
    from gazegraph.classify.whole_study import FEW_IMAGES, has_maps, understand_study
    from gazegraph.stats.design import DesignError
    from gazegraph.study.earlier_report import report_path
    from gazegraph.study.options import AnalysisOptions

    if report:
        report_path(out)
    analysis = AnalysisOptions.given(asked)
    with opened_study(
        inputs, read, changes, jobs, conditions=conditions, analysis=analysis
    ) as study:
        study.check_folder(out)
        if scenes is None:
            scenes = report or detections_as_rois or len(study.scenes) <= FEW_IMAGES
            study.notes += [] if scenes else ["for verdicts and detections, add --scenes."]
        if scenes:
            understand_study(study, progress, detections_as_rois=detections_as_rois)
        else:
            has_maps(study, progress)  # pooling needs them too
        study.run |= {"scenes": scenes, "detections_as_rois": detections_as_rois}
        study.run |= {"report": report, "predicted": predicted}
        try:
            study.check_analysis()
        except DesignError as error:
            # The message points to the long tables, so they must be there.
            replace(
                study, analysis=replace(analysis, compare=(), bin_ms=analysis.bin_width_ms)
            ).save(out)
            raise GazegraphError(f'{error} The tables are in "{out}", without tests.') from None
        study.save(out)
        if report:
            from gazegraph.report import write_report

            write_report(study, out, jobs=jobs, predicted=predicted)
        poor = int(study.trials["poor"].sum())
        excluded = f", {len(study.exclusions)} excluded" if analysis.excludes else ""
        counts = f"{len(study.all_trials)} trials, {poor} of them poor{excluded}"
        print(f'{counts}. The results are in "{out}".')
