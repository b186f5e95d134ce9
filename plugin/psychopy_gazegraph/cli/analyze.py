"""`gazegraph analyze`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gazegraph.io.options import ReadOptions
from psychopy_gazegraph.cli.options import Inputs, Jobs, read_options, setting_changes, with_options
from psychopy_gazegraph.cli.studies import opened_study


@with_options(read=read_options, changes=setting_changes)
def command(
    inputs: Inputs,
    read: ReadOptions,
    changes: dict[str, Any],
    out: Annotated[Path, Option(help="The folder for the tables and the report.", metavar="DIR")],
    conditions: Annotated[
        Path | None, Option(help="A table to join by observer, trial or image.", metavar="FILE")
    ] = None,
    report: Annotated[bool, Option(help="Write report.html too.")] = True,
    jobs: Jobs = 1,
) -> None:
    """Turn recordings into tables and a report."""
    with opened_study(inputs, read, changes, jobs) as study:
        if conditions is not None:
            study.join_conditions(conditions)
        study.save(out)
        if report:
            from gazegraph.report import write_report

            write_report(study, out, jobs=jobs)
        poor = int(study.trials["poor"].sum())
        print(f'{len(study.viewings)} trials, {poor} of them poor. The results are in "{out}".')
