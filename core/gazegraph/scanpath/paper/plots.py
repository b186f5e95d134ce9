"""The paper's figures 1 to 6, from a user's own training."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gazegraph._utils.arrays import Floats
from gazegraph._utils.files import replacing
from gazegraph.drawing.palette import roi_colour
from gazegraph.scanpath.field import STAGES
from gazegraph.scanpath.lspi import Iteration
from gazegraph.scanpath.metrics.evaluation import LENGTHS, OBSERVERS
from gazegraph.scanpath.model import Model
from gazegraph.scanpath.paper.baselines import ABLATIONS

_STAGES = np.arange(1, STAGES + 1)


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=120)


def save_training(model: Model, history: Sequence[Iteration], model_file: Path) -> None:
    figures = {
        "convergence": convergence(model, history),
        "rewards": rewards(history),
        "weights": weights(model),
    }
    for name, figure in figures.items():
        save(figure, model_file.with_name(f"{model_file.stem}-{name}.png"))


def _groups(model: Model) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for column, name in enumerate(model.policy_names):
        groups.setdefault(name.partition("/")[0], []).append(column)
    return groups


def _colour(place: int) -> str:
    return roi_colour((1, 2, 3, 5, 6, 7, 8)[place % 7])  # yellow is too faint on white


def convergence(model: Model, history: Sequence[Iteration]) -> Figure:
    """Figure 1: every cue's weight over the iterations, and each group's sum."""
    weights, steps = np.array([step.weights for step in history]), range(1, len(history) + 1)
    figure = Figure((10, 6), layout="constrained")
    for stage, axes in enumerate(figure.subplots(2, 3, sharex=True).flat):
        for place, (group, columns) in enumerate(_groups(model).items()):
            own, colour = weights[:, stage, columns], _colour(place)
            axes.plot(steps, own, color=colour, linewidth=0.5)
            axes.plot(steps, own.sum(axis=1), color=colour, linewidth=2.5, label=group)
        axes.set_title(f"Fixation {stage + 1}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.supxlabel("Iteration")
    figure.supylabel("Weight (thick: the group's sum)")
    return figure


def rewards(history: Sequence[Iteration]) -> Figure:
    """Figure 2. The first iteration has no weights yet, and so shows random actions."""
    figure = Figure((10, 4), layout="constrained")
    course, spread = figure.subplots(1, 2)
    means = np.array([step.rewards.mean(axis=0) for step in history])
    for stage, earned in enumerate(means.T):
        label = f"Fixation {stage + 1}"
        course.plot(range(1, len(means) + 1), earned, color=_colour(stage), label=label)
    course.set(xlabel="Iteration", ylabel="Mean reward (gain in sequence score)")
    ends = [history[0].rewards.ravel(), history[-1].rewards.ravel()]
    spread.hist(ends, 15, log=True, label=["random", "learned"], color=[_colour(6), _colour(5)])
    spread.set(xlabel="Reward", ylabel="Actions")
    figure.legend(*course.get_legend_handles_labels(), loc="outside upper center", ncols=STAGES)
    spread.legend()
    return figure


def weights(model: Model) -> Figure:
    """Figures 3 and 4: the weight of each cue, and of each group, at each stage."""
    names: Sequence[str] = model.policy_names
    # Later fixations earn less, so all their weights are smaller. Only ratios steer the policy.
    largest = np.abs(model.policy[:, :-1]).max(axis=1, keepdims=True)
    learned: Floats = model.policy[:, :-1] / largest.clip(1e-12)
    figure = Figure((11, max(4, 1 + 0.22 * len(names))), layout="constrained")
    each, grouped = figure.subplots(1, 2)
    shown = each.imshow(learned.T, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    each.set_yticks(range(len(names)), [n.replace("/", ": ") for n in names], parse_math=False)
    each.set_xticks(range(STAGES), _STAGES)
    each.set_xlabel("Fixation")
    figure.colorbar(shown, label="Weight, over the largest of its stage")
    for place, (group, columns) in enumerate(_groups(model).items()):
        grouped.plot(_STAGES, learned[:, columns].sum(axis=1), "o-", c=_colour(place), label=group)
    grouped.set(xlabel="Fixation", ylabel="Sum of weights")
    grouped.legend()
    return figure


def comparison(summary: pd.DataFrame) -> Figure:
    """Figures 5 and 6: the sequence score by length, for the ablations and for the baselines."""
    curves = dict(zip(summary["source"], summary[LENGTHS].to_numpy(), strict=True))
    others = [name for name in curves if name not in (*ABLATIONS, OBSERVERS)]
    figure = Figure((10, 5), layout="constrained")
    panels = {"Ablations": list(ABLATIONS), "Baselines": ["LSPI", *others]}
    for axes, (title, names) in zip(
        figure.subplots(1, 2, sharey=True), panels.items(), strict=True
    ):
        if OBSERVERS in curves:
            axes.plot(_STAGES, curves[OBSERVERS], "k--", label="between observers")
        for place, name in enumerate(names):
            axes.plot(_STAGES, curves[name], "o-", color=_colour(place), label=name)
        axes.set(title=title, xlabel="Length of the path", ylabel="Sequence score")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, fontsize="small")
    return figure
