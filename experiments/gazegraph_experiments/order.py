"""Which images an observer is still to see, in which order, and where the recording goes."""

import itertools
import random
import secrets
from pathlib import Path
from typing import Any, NamedTuple

from gazegraph._utils.files import file_stem
from gazegraph.errors import GazegraphError
from gazegraph.images import ImageFolder, Picture
from gazegraph.io.xdf import read_progress
from psychopy_gazegraph.launch import DURATION_S, Plan


class Item(NamedTuple):
    number: int
    """Its place in the whole order, from 1."""
    name: str
    file: Picture


class Order(NamedTuple):
    record: Path
    remaining: list[Item]
    notes: dict[str, Any]
    """The seed, the whole order and each image's duration, for the recording."""


def order_for(plan: Plan, images: ImageFolder) -> Order:
    if not plan.observer.strip():
        raise GazegraphError("--observer is empty. Give the participant's id.")
    stem, earlier = file_stem(plan.observer), []
    for part in itertools.count(1):
        record = Path(plan.out, f"{stem}.xdf" if part == 1 else f"{stem}.part{part}.xdf")
        if not record.exists():
            break
        earlier.append(record)
    if earlier and not plan.resume:
        raise GazegraphError(
            f'"{earlier[0]}" exists, and is never overwritten. Give another --observer, or '
            "--resume to go on with the images not yet shown."
        )
    if plan.resume and not earlier:
        raise GazegraphError(f'there is no "{record}" to resume. Check --observer and --out.')
    progress = [read_progress(path) for path in earlier]
    if progress and progress[0].observer != plan.observer:  # file names may ignore letter case
        raise GazegraphError(
            f'"{earlier[0]}" is of the observer "{progress[0].observer}". To go on, give that id.'
        )
    notes = progress[-1].notes if progress else _shuffled(plan, images)
    if "order" not in notes:
        raise GazegraphError(f'"{earlier[-1]}" was not made by `gazegraph run`, so cannot go on.')
    if plan.seed not in (None, notes["seed"]):
        raise GazegraphError(
            f'"{earlier[0]}" began in the order of --seed {notes["seed"]}. Leave out --seed.'
        )
    shown = {marker.trial for part in progress for marker in part.shown}
    remaining = [
        Item(number, name, Picture(images.require(name)))
        for number, name in enumerate(notes["order"], 1)
        if str(number) not in shown
    ]
    if not remaining:
        raise GazegraphError(f'"{plan.observer}" has seen every image. There is nothing to resume.')
    return Order(record, remaining, notes | {"duration_s": plan.duration_s or notes["duration_s"]})


def _shuffled(plan: Plan, images: ImageFolder) -> dict[str, Any]:
    seed = secrets.randbelow(2**31) if plan.seed is None else plan.seed
    names = sorted(map(images.name, images.files))
    random.Random(seed).shuffle(names)
    return {"seed": seed, "order": plan.only or names, "duration_s": DURATION_S}
