"""Train the network whose cells vote for heads and persons, and the scores of verified boxes.

python scripts/training/votes.py [--images all|odd] [--out DIR]

Train the detectors first, into the same place. The scores are fitted on the votes of networks that
have not seen the image.
"""

import tempfile
from pathlib import Path

import boxes
import numpy as np
import osie
import torch
from cues import arguments
from density import Net, save
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import binary_cross_entropy_with_logits

from gazegraph._utils.versioned import save_arrays
from gazegraph.cues.cache import require_cues
from gazegraph.cues.density import PHASES
from gazegraph.detect import get_detector, verification, votes
from gazegraph.detect.windows import SHIPPED

LAYERS = [(32, 1, 1, 1), (32, 3, 1, 1), (32, 3, 1, 2), (32, 3, 1, 4)]
OUTPUTS = 5 * len(votes.LABELS)
EPOCHS, BATCH, RATE, DECAY, DROPOUT = 14, 4, 8e-3, 0.3, 0.2
LABEL_WEIGHTS = torch.tensor([20.0, 5.0])
"""Heads cover far fewer cells than persons do."""
GAZE = {"exhaustive": [None], "focused": [{}, {"observers": 1, "error_deg": 0.5}]}
PATCH_PX = osie.SIZE[0] / 32
X, Y = np.meshgrid(*((np.arange(cells) + 0.5) * PATCH_PX / 2 for cells in (64, 48)))


def targets(label, name):
    """Return each cell's patches to its box's sides, its weight, and its share of the loss."""
    cells = np.zeros((*X.shape, 6), np.float32)
    for box in sorted(boxes.truth(label, name), key=lambda box: -np.prod(box[2:] - box[:2])):
        sides = np.stack([X - box[0], Y - box[1], box[2] - X, box[3] - Y], axis=-1) / PATCH_PX
        inside = (sides > 0).all(axis=-1)
        left, top, right, bottom = sides[inside].T
        across = np.minimum(left, right) / np.maximum(left, right)
        if label == "head":
            weight = np.sqrt(across * np.minimum(top, bottom) / np.maximum(top, bottom))
        else:  # gaze falls on a person's top, so that must vote as strongly as the middle
            weight = across * np.sqrt(np.minimum(1, 2 * bottom / (top + bottom)))
        cells[inside] = np.column_stack([sides[inside], weight, weight / weight.sum() ** 0.75])
    return cells


def loss_of(logits, wanted):
    inside = wanted[..., 5] > 0
    found, true = logits[inside][:, :4].exp(), wanted[inside][:, :4]
    areas = [(s[:, :2] + s[:, 2:]).prod(1) for s in (found, true, torch.minimum(found, true))]
    misplaced = -(areas[2] / (areas[0] + areas[1] - areas[2])).log() @ wanted[inside][:, 5]
    misjudged = binary_cross_entropy_with_logits(
        logits[..., 4], wanted[..., 4], 1 + 8 * wanted[..., 5], reduction="none"
    )
    return misplaced / (6 * len(logits)) + misjudged.mean((0, 1, 2)) @ LABEL_WEIGHTS


def train(cues, folder):
    """Fit a network to the images whose cue maps are given, and save it in the folder."""
    wanted = {name: np.stack([targets(label, name) for label in votes.LABELS], 2) for name in cues}
    torch.manual_seed(0)
    net = Net(384, LAYERS, OUTPUTS - len(PHASES), 0.0).to(memory_format=torch.channels_last)
    net.mix.weight.data[:, -4:] = 0  # a head is a head wherever it lies
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(list(cues)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH)
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, len(batches), pct_start=0.1)
    for batch in batches:
        kept = (random.random((len(batch), 384)) > DROPOUT) / np.float32(1 - DROPOUT)
        steps = (kept * [cues[name].content_step for name in batch]).astype(np.float32)
        given = np.stack([cues[name].content for name in batch]) * steps[:, None, None]
        logits = net(
            torch.from_numpy(given).permute(0, 3, 1, 2), torch.zeros(len(batch), 4, 24, 32)
        )
        logits = logits.permute(0, 2, 3, 1).unflatten(3, (-1, 5)) + torch.tensor(votes.LOGIT_SHIFT)
        optimiser.zero_grad()
        loss_of(logits, torch.from_numpy(np.stack([wanted[name] for name in batch]))).backward()
        optimiser.step()
        schedule.step()
    save([net], folder / votes.FILE_NAME, OUTPUTS)


def held_out_votes(cues):
    logits = {}
    for fold in range(2):
        held = half_of(cues, fold)
        with tempfile.TemporaryDirectory() as folder:
            train({name: each for name, each in cues.items() if name not in held}, Path(folder))
            logits |= {name: votes.read_out(cues[name], Path(folder)) for name in held}
    return logits


def half_of(names, fold):
    """Return half of the images, each with its close-up."""
    return [name for name in names if int(name[:4]) // 2 % 2 == fold]


def fit_scores(logits, folder):
    rows = {}
    for name, by_label in logits.items():
        pixels = boxes.pixels(name)
        for label, own in by_label.items():
            finder = verification.Verified(get_detector(label, weights=folder), own).open(pixels)
            # An exhaustive search is slow, and its few weights need few images.
            for way in GAZE if int(name[:4]) % 3 == 0 else ["focused"]:
                for kind in GAZE[way]:
                    graph = None if kind is None else boxes.gaze(name, **kind)
                    found, features = verification.candidates(finder.votes, *finder.windows(graph))
                    right = boxes.hits(label, name, found)
                    rows.setdefault(f"{label}_{way}", []).append(np.column_stack([features, right]))
    model = LogisticRegression(C=30, fit_intercept=False, solver="newton-cholesky")
    tables = {key: np.vstack(parts) for key, parts in rows.items()}
    return {key: model.fit(t[:, :-1], t[:, -1]).coef_[0].copy() for key, t in tables.items()}


def cues_of(part):
    names = osie.names(part)
    whole = {name: require_cues(osie.picture(name)) for name in names}
    return whole | {name: require_cues(boxes.pixels(name)) for name in boxes.close_ups(names)}


def main():
    given = arguments(__doc__)
    cues, folder = cues_of(given.images), given.out or SHIPPED
    scores = fit_scores(held_out_votes(cues), folder)
    save_arrays(folder / verification.FILE_NAME, scores, verification.FORMAT)
    train(cues, folder)


if __name__ == "__main__":
    main()
