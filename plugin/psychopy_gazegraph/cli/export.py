"""`gazegraph export`."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from gazegraph.io.options import ReadOptions
from psychopy_gazegraph.cli.options import Inputs, parse_size, read_options, with_options
from psychopy_gazegraph.cli.studies import fail_for, progress


def _measures(
    screen_cm: str | None = None, distance_cm: float | None = None
) -> tuple[tuple[float, float], float] | None:
    """Keep the screen's own measures, of which `ReadOptions` has only the degree."""
    if screen_cm is None or distance_cm is None:
        return None
    return parse_size("--screen-cm", screen_cm), distance_cm


@with_options(measures=_measures, read=read_options)
def command(
    inputs: Inputs,
    out: Annotated[Path, Option(help="A new folder for the dataset.", metavar="DIR")],
    measures: tuple[tuple[float, float], float] | None,
    read: ReadOptions,
    task: Annotated[str, Option(help="The task's name, in letters and digits.")] = "viewing",
) -> None:
    """Write recordings as a BIDS eye-tracking dataset."""
    from gazegraph.io import find_inputs
    from gazegraph.io.bids.export import Dataset, Display

    dataset = Dataset(out, task, read.eye, Display(*measures) if measures else None)
    notes: list[str] = []
    paths = find_inputs(inputs, read.columns, notes)
    failures = dataset.add_files(paths, read, progress)
    if dataset.runs:
        echo(f'Wrote {dataset.runs.total()} runs of {len(dataset.runs)} observers to "{out}".')
    if dataset.runs and not measures:
        echo(
            'note: BIDS calls gaze "on screen" only with the screen\'s measures, so it is marked '
            '"custom". To add them, give --screen-px, --screen-cm and --distance-cm.',
            err=True,
        )
    for note in (*notes, *dataset.notes):
        echo(f"note: {note}", err=True)
    fail_for(failures, len(paths), "files")
