"""`gazegraph classify`: predict and train."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option, Typer

from gazegraph._utils.wording import quoted
from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions
from psychopy_gazegraph.cli.options import Inputs, Jobs, read_options, setting_changes, with_options
from psychopy_gazegraph.cli.studies import fail_for, opened_study, progress

if TYPE_CHECKING:
    from gazegraph._utils.arrays import Floats
    from gazegraph.classify.fitting import Examples

command = Typer(help="Tell action from non-action, or classes of your own.", no_args_is_help=True)

Features = Literal["semantic", "detectors", "interaction", "eyes-mouth", "face-body"]
_MODEL = "A file from classify train, or semantic, or interaction (the paper's rule)."
_BEST = "the best at hand"


def _fail_for(results: list[Any]) -> None:
    fail_for([str(r) for r in results if isinstance(r, GazegraphError)], len(results), "images")


@command.command()
@with_options(read=read_options, changes=setting_changes)
def predict(
    inputs: Inputs,
    read: ReadOptions,
    changes: dict[str, Any],
    out: Annotated[Path, Option(help="The table of verdicts.", metavar="FILE.csv")],
    model: Annotated[str | None, Option(help=_MODEL, show_default="semantic")] = None,
    jobs: Jobs = 1,
) -> None:
    """Give each image a verdict, from the gaze of all its observers."""
    import pandas as pd

    from gazegraph.classify.studies import get_model, over_scenes, prediction, verdict_row
    from gazegraph.classify.whole_study import has_maps
    from gazegraph.io.tabular.output import write_csv

    chosen = get_model(model) if model else None
    with opened_study(inputs, read, changes, jobs, out, [model]) as study:
        if not (stills := [scene for scene in study.scenes.values() if not scene.is_clip]):
            raise GazegraphError("verdicts are for still images, and the input has clips.")
        if len(stills) < len(study.scenes):
            study.notes.append("verdicts are for still images, so the clips are left out.")
        scenes = [scene for scene in stills if scene.image] or stills
        work = (
            partial(prediction, model=chosen)
            if chosen
            else partial(verdict_row, with_maps=has_maps(study, progress))
        )
        if not chosen and (absent := [scene.image for scene in scenes if not scene.picture]):
            study.notes.append(f"no verdict, for lack of a file: {quoted(absent)}. See --images.")
        results = list(progress(over_scenes(work, scenes, jobs), "Classifying", len(scenes)))
        if rows := [row for row in results if isinstance(row, dict)]:
            write_csv(pd.DataFrame(rows).convert_dtypes(), out)
            for column in ("verdict", "model"):
                counts = sorted(Counter(row[column] for row in rows).items())
                print(f"{column}: {', '.join(f'{n} {name}' for name, n in counts)}")
            print(f'The table is in "{out}".')
    _fail_for(results)


def _report(examples: "Examples", probabilities: "Floats", method: str) -> None:
    from gazegraph.classify.fitting import accuracy

    right = (probabilities.argmax(axis=1) == examples.labels).astype(float)
    width = max(map(len, ("class", *examples.classes)))
    print(f"{'class':<{width}}  images  correct  accuracy")
    for i, name in enumerate(examples.classes):
        own = right[examples.labels == i]
        print(f"{name:<{width}}{len(own):8}{own.sum():9.0f}{own.mean():10.2f}")
    found, chance = accuracy(right, examples.labels), 1 / len(examples.classes)
    print(
        f"Balanced accuracy {found.balanced:.3f} (95% interval {found.low:.3f} to "
        f"{found.high:.3f}; chance {chance:.3f}), {method}, on {examples.features} features."
    )
    if found.low <= chance:
        print("That is not clearly above chance, so don't rely on this model's verdicts.")


@command.command()
@with_options(read=read_options, changes=setting_changes)
def train(
    inputs: Inputs,
    read: ReadOptions,
    changes: dict[str, Any],
    labels: Annotated[Path, Option(help="A table with image and label.", metavar="FILE.csv")],
    out: Annotated[Path, Option(help="The model's file.", metavar="FILE.npz")],
    features: Annotated[Features | None, Option(help="What to go by.", show_default=_BEST)] = None,
    folds: Annotated[int, Option(min=3, help="For the cross-validation.")] = 10,
    leave_one_out: Annotated[
        bool, Option("--leave-one-out", help="In place of folds, as in the paper.")
    ] = False,
    jobs: Jobs = 1,
) -> None:
    """Fit a classifier to your own labels, and report its cross-validated accuracy."""
    from gazegraph.classify import fitting
    from gazegraph.classify.examples import (
        best_features,
        copies,
        examples_of,
        read_labels,
        values_of,
    )
    from gazegraph.classify.studies import over_scenes

    with opened_study(inputs, read, changes, jobs, out, [labels]) as study:
        given = read_labels(labels, list(study.scenes), study.notes)
        scenes = [study.scenes[image] for image in given]
        chosen = features or best_features(study, progress)
        work = partial(values_of, features=chosen)
        results = list(progress(over_scenes(work, scenes, jobs), "Describing", len(scenes)))
        _fail_for(results)
        values = {image: v for image, v in zip(given, results, strict=True) if v is not None}
        if blank := [image for image in given if image not in values]:
            why = f"for lack of gaze on what {chosen} features need"
            study.notes.append(f"left out, {why}: {quoted(blank)}.")
        groups = copies([study.scenes[image] for image in values])
        examples = examples_of(chosen, values, given, groups)
        parts = fitting.folds_of(examples.labels, groups, None if leave_one_out else folds)
        held_out = fitting.held_out(examples, progress(parts, "Cross-validating", len(parts)))
        fitting.fit(examples).save(out)
        _report(
            examples, held_out[:, 0], "leave-one-out" if leave_one_out else f"{len(parts)}-fold"
        )
        print(f'The model is in "{out}".')
