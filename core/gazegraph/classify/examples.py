"""From a study and a lab's own labels to the examples that a classifier is fitted on."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from unicodedata import normalize

import numpy as np

from gazegraph._utils.arrays import Floats, Ints
from gazegraph._utils.progress import Progress
from gazegraph.classify.classifier import UNDECIDED
from gazegraph.classify.features import feature_set
from gazegraph.classify.fitting import Examples
from gazegraph.classify.studies import evidence_for
from gazegraph.classify.whole_study import has_maps
from gazegraph.errors import GazegraphError
from gazegraph.images.names import image_key
from gazegraph.io.tabular.table import read_table
from gazegraph.pipeline.scene import Scene
from gazegraph.study.study import Study

FEWEST_IMAGES = 3
"""Of each class: one to test on, and two so that the rest can still be cross-validated."""


def read_labels(path: Path, images: Sequence[str]) -> dict[str, str]:
    """Return the class of each of `images` that the table labels.

    "Non-action" and "non action" are both the class `non_action`.
    """
    table = read_table(path, ["image", "label"]).fillna("")
    with_folder = any("/" in image for image in images)

    def key(image: str) -> str:
        return image_key(normalize("NFC", image), with_folder and "/" in image.replace("\\", "/"))

    labels: dict[str, str] = {}
    for row, image, text in zip(table.index, table["image"], table["label"], strict=True):
        label = re.sub(r"(?<=\w)[\s_-]+(?=\w)", "_", normalize("NFC", text).casefold())
        if label == UNDECIDED:
            raise GazegraphError(f'row {row} of "{path}" is "{text}". Leave such a label empty.')
        if label and labels.setdefault(key(image), label) != label:
            raise GazegraphError(
                f'"{path}" labels "{image}" as {labels[key(image)]} and, in row {row}, as '
                f"{label}. Keep one."
            )
    matched = {image: labels[key(image)] for image in images if key(image) in labels}
    if not matched:
        raise GazegraphError(
            f'"{path}" labels none of the images. Name them as the data does, as in "{images[0]}".'
        )
    return matched


def best_features(study: Study, progress: Progress) -> str:
    """Return the richest features that there are for all the images that were found."""
    if not any(scene.picture for scene in study.scenes.values()):
        return "interaction"
    return "semantic" if has_maps(study, progress) else "detectors"


def values_of(scene: Scene, features: str) -> Floats | None:
    look = scene.pool.snapshot(scene.picture)
    return feature_set(features).of(look, evidence_for(scene, features))


def copies(scenes: Sequence[Scene]) -> Ints:
    """Number the images so that copies of one file share a number, and so a fold."""
    keys = [
        sha256(s.picture.path.read_bytes()).hexdigest() if s.picture else s.image for s in scenes
    ]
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
