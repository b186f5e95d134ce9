"""`gazegraph scanpath`: predict, train, score and compare."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from gazegraph._utils.files import refuse_to_overwrite
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.io.options import ReadOptions
from gazegraph.scanpath.names import Preset, Semantics
from psychopy_gazegraph.cli.options import (
    Inputs,
    Jobs,
    read_options,
    screen_options,
    setting_changes,
    with_options,
)
from psychopy_gazegraph.cli.studies import fail_for, opened_study, progress

if TYPE_CHECKING:
    import pandas as pd

command = Typer(help="Predict scanpaths, train a model, and score paths.", no_args_is_help=True)

ModelName = Annotated[
    str | None, Option(help="A model's file, or a shipped one: plain, semantic.", metavar="FILE")
]
MaskFolder = Annotated[Path | None, Option(help="The folder of object masks.", metavar="DIR")]
PresetName = Annotated[Preset, Option(help="paper and paper-judd are the paper's two cue sets.")]
SemanticCues = Annotated[
    Semantics | None, Option(help="Where semantic cues come from; by default, the best at hand.")
]
TestImages = Annotated[
    str | None, Option(help='Test on these images, as in "*[02468].jpg".', metavar="PATTERN")
]


def _show(summary: "pd.DataFrame") -> None:
    from gazegraph.scanpath.metrics.evaluation import LENGTHS

    print(
        summary.drop(columns=LENGTHS).to_string(
            index=False, na_rep="", float_format="{:.4f}".format
        )
    )


@command.command()
@with_options(screen=screen_options)
def predict(
    images: Annotated[Path, Argument(metavar="IMAGES", help="A folder of images, or one image.")],
    out: Annotated[Path, Option(help="The table to write.", metavar="FILE.csv")],
    screen: Screen,
    length: Annotated[int, Option(min=1, help="Fixations in a path.")] = 6,
    samples: Annotated[int, Option(min=0, help="Draw so many paths, as observers vary.")] = 0,
    seed: Annotated[int, Option(min=0, help="Another seed gives other samples.")] = 0,
    model: ModelName = None,
    masks: MaskFolder = None,
) -> None:
    """Write each image's likeliest scanpath, or samples."""
    from gazegraph.images import ImageFolder
    from gazegraph.io.tabular.output import write_csv
    from gazegraph.scanpath.model import Model
    from gazegraph.scanpath.tables import predict_folder

    chosen, degree = Model.named(model) if model else None, screen.px_per_degree
    folder = ImageFolder(images)
    if not folder.paths:
        raise GazegraphError(f'the scanpath model is for still images, and "{images}" has clips.')
    if folder.clips:
        print(
            "note: the scanpath model is for still images, so the clips are left out.",
            file=sys.stderr,
        )
    if seed and not samples:
        print("note: --seed is not used, since there are no --samples.", file=sys.stderr)
    refuse_to_overwrite(out, [*folder.paths, model])
    table, failures = predict_folder(folder, length, samples, seed, degree, chosen, masks, progress)
    if len(table):
        write_csv(table, out)
        for name, count in table.groupby("model")["image"].nunique().items():
            print(f'Wrote paths for {count} images to "{out}". Model: {name}.')
    if len(table) and degree is None:
        print(
            "note: with no --px-per-degree, these paths are for images shown as large as the "
            "model's training images were.",
            file=sys.stderr,
        )
    fail_for(failures, len(folder.paths), "images")


@command.command()
@with_options(read=read_options, changes=setting_changes)
def train(
    inputs: Inputs,
    out: Annotated[Path, Option(help="The model to write; plots go beside it.", metavar="FILE")],
    read: ReadOptions,
    changes: dict[str, Any],
    preset: PresetName = "default",
    semantics: SemanticCues = None,
    masks: MaskFolder = None,
    discount: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            help="How much later fixations count, from 0 to 1. By default, the preset's.",
        ),
    ] = None,
    test_images: TestImages = None,
    jobs: Jobs = 1,
) -> None:
    """Train a model on recordings, and test it on images that it has not seen.

    Unless --test-images names them, a fifth of the images are tested on and then learned from too.
    """
    from gazegraph.scanpath.examples import Examples
    from gazegraph.scanpath.paper.plots import save_training
    from gazegraph.scanpath.training import train_and_test

    with opened_study(inputs, read, changes, jobs, out) as study:
        examples = Examples.of(study, preset, semantics, masks, progress)
        model, history, summary = train_and_test(examples, test_images, discount, progress)
        model.save(out)
        save_training(model, history, out)
        if summary is None:
            study.notes.append("with fewer than five images, none was held out for a test.")
        else:
            _show(summary)
        print(f'Wrote "{out}" and its plots. Model: {model.recipe}, on {len(model.images)} images.')


@command.command()
@with_options(read=read_options, changes=setting_changes)
def score(
    inputs: Inputs,
    read: ReadOptions,
    changes: dict[str, Any],
    predicted: Annotated[
        Path | None, Option(help="A table of paths: image,index,x,y.", metavar="FILE")
    ] = None,
    model: ModelName = None,
    masks: MaskFolder = None,
    groups: Annotated[Path | None, Option(help="A table: observer,group.", metavar="FILE")] = None,
    multimatch: Annotated[
        bool, Option("--multimatch", help="Add MultiMatch's scores. It is slow.")
    ] = False,
    out: Annotated[Path | None, Option(help="Write every pair's scores.", metavar="FILE")] = None,
    jobs: Jobs = 1,
) -> None:
    """Score observers or groups against each other, and predictions or a model against them."""
    from gazegraph.io.tabular.output import write_csv
    from gazegraph.scanpath.metrics.evaluation import summarise
    from gazegraph.scanpath.metrics.scoring import score_study
    from gazegraph.scanpath.model import Model

    chosen = Model.named(model) if model else None
    with opened_study(inputs, read, changes, jobs, out, [predicted, model, groups]) as study:
        pairs = score_study(
            study,
            predicted,
            chosen,
            masks,
            groups,
            multimatch,
            progress,
            every_pair=out is not None,
        )
        _show(summarise(pairs))
        if out is not None:
            write_csv(pairs, out)


@command.command()
@with_options(read=read_options, changes=setting_changes)
def compare(
    inputs: Inputs,
    out: Annotated[Path, Option(help="The folder for the table and the plot.", metavar="DIR")],
    read: ReadOptions,
    changes: dict[str, Any],
    preset: PresetName = "paper",
    semantics: SemanticCues = None,
    masks: MaskFolder = None,
    test_images: TestImages = None,
    jobs: Jobs = 1,
) -> None:
    """Run the paper's baselines and ablations: train on half the images, test on the rest."""
    from gazegraph.io.tabular.output import write_csv
    from gazegraph.scanpath.examples import Examples
    from gazegraph.scanpath.metrics.evaluation import summarise
    from gazegraph.scanpath.paper import baselines, plots

    with opened_study(inputs, read, changes, jobs, out / "comparison.csv") as study:
        examples = Examples.of(study, preset, semantics, masks, progress)
        summary = summarise(baselines.compare(*examples.split(test_images, 2), progress))
        write_csv(summary, out / "comparison.csv")
        plots.save(plots.comparison(summary), out / "comparison.png")
        _show(summary)
        print(f'Wrote comparison.csv and comparison.png to "{out}". Model: {examples.recipe}.')
