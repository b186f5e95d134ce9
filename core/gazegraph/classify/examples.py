"""From a study and a lab's own labels to the examples that a classifier is fitted on."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph._utils.progress import Progress
from gazegraph._utils.wording import quoted
from gazegraph.classify.classifier import UNDECIDED
from gazegraph.classify.features import feature_set
from gazegraph.classify.fitting import Examples
from gazegraph.classify.studies import evidence_for
from gazegraph.classify.whole_study import has_maps
from gazegraph.errors import GazegraphError
from gazegraph.images.finding import digest_of
from gazegraph.io.tabular.table import read_table
from gazegraph.pipeline.scene import Scene
from gazegraph.study.image_column import matched_images
from gazegraph.study.study import Study

FEWEST_IMAGES = 3
"""Of each class: one to test on, and two so that the rest can still be cross-validated."""


def read_labels(path: Path, images: Sequence[str], notes: list[str]) -> dict[str, str]:
    """Return the class of each of `images` that the table labels, and note what is left out.

    "Non-action" and "non action" are both the class `non_action`.
    """
    table = read_table(path, ["image", "label"]).fillna("")
    table = table[table["label"] != ""]
    image_of = matched_images(path, table["image"], images)
    if not image_of:
        raise GazegraphError(
            f'"{path}" labels none of the images. Name them as the data does, as in "{images[0]}".'
        )
    labels: dict[str, str] = {}
    for row, name, text in zip(table.index, table["image"], table["label"], strict=True):
        label = re.sub(r"(?<=\w)[\s_-]+(?=\w)", "_", normalize("NFC", text).casefold())
        if label == UNDECIDED:
            raise GazegraphError(f'row {row} of "{path}" is "{text}". Leave such a label empty.')
        if name in image_of and (first := labels.setdefault(image_of[name], label)) != label:
            raise GazegraphError(
                f'"{path}" labels "{name}" as {first} and, in row {row}, as {label}. Keep one.'
            )
    if unseen := [name for name in table["image"] if name not in image_of]:
        notes.append(f'"{path}" labels images that were not viewed: {quoted(unseen)}.')
    if unlabelled := [image for image in images if image not in labels]:
        notes.append(f"left out, for lack of a label: {quoted(unlabelled)}.")
    return {image: labels[image] for image in images if image in labels}


def best_features(study: Study, progress: Progress) -> str:
    """Return the richest features that there are for all the images that were found."""
    if not any(scene.picture for scene in study.scenes.values()):
        return "interaction"
    return "semantic" if has_maps(study, progress) else "detectors"


def values_of(scene: Scene, features: str) -> Floats | None:
    graph = scene.pool.snapshot(scene.picture)
    return feature_set(features).of(graph, evidence_for(scene, features))


def copies(scenes: Sequence[Scene]) -> Ints:
    """Number the images so that copies of one file share a number, and so a fold."""
    keys = [digest_of(scene.picture.path) if scene.picture else scene.image for scene in scenes]
    return np.unique(keys, return_inverse=True)[1].astype(np.int64)


def examples_of(
    features: str, values: Mapping[str, Floats], labels: Mapping[str, str], groups: Ints
) -> Examples:
    """Return the examples for the images that have `values`, if there are enough of each class."""
    given = [labels[image] for image in values]
    classes = tuple(sorted(set(labels.values())))
    if len(classes) < 2:
        raise GazegraphError(f'every image is labelled "{classes[0]}". Give two or more classes.')
    counts = Counter(label for label, _ in set(zip(given, groups.tolist(), strict=True)))
    if counts[rarest := min(classes, key=counts.__getitem__)] < FEWEST_IMAGES:
        raise GazegraphError(
            f'the class "{rarest}" has {counts[rarest]} different images with {features} features. '
            f"Check its spelling, and give each class {FEWEST_IMAGES} or more."
        )
    places = np.array([classes.index(label) for label in given], dtype=np.int64)
    stacked = np.array(list(values.values()))[:, None]
    return Examples(features, stacked, places, classes, np.ones(len(places)))
