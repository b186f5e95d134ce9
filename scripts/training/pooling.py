"""Train the models that pool fixations into objects and name them. It needs torch.

python scripts/training/pooling.py [--images all|odd] [--out DIR]
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import osie
from PIL import Image
from scipy.ndimage import distance_transform_edt
from skimage.measure import label
from sklearn.linear_model import LogisticRegression, Ridge

from gazegraph._utils.versioned import save_arrays
from gazegraph.cues.maps import ATTRIBUTES
from gazegraph.rois.pooled import appearance, pairs
from gazegraph.rois.pooled.appearance import Appearance, sample
from gazegraph.rois.pooled.discovery import Gaze, discover
from gazegraph.rois.pooled.gaze_features import Distances, gaze_features
from gazegraph.rois.pooled.names import LABELS, evidence
from gazegraph.rois.pooled.sites import gather

COMPONENTS, TRAITS, HIDDEN = 128, 24, 48
STEPS_AN_IMAGE, BATCH, RATE, DECAY, NOISE = 8, 512, 6e-3, 0.4, 0.8
NEAR_DEG, NEAR_SHARE = 0.75, 0.3
"""A fixation so near an object counts, in part, as on it."""
GROUND_DEG, GROUND_WEIGHTS = 4.0, {"gaze": 0.03, "image": 0.2}
"""Fixations on no object belong together up to this distance. Their pairs count for less."""
RIDGE = 5.0
MARGINS_DEG = {"face": 0.5, "text": 0.5, "animal": 0.0, "person": 0.0}
"""A box has its margin already."""
ANIMALS = ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe")
DEGREE = (osie.PX_PER_DEGREE,) * 2
THIN = np.s_[2::5, 2::5]


@cache
def fixations(name):
    """Return x, y and duration, and each fixation's observer from 0 to 14."""
    rows = osie.table("fixations").query("image == @name")
    points = rows[["x", "y", "duration_ms"]].to_numpy() / (1, 1, 1000)
    return points, np.unique(rows["observer"], return_inverse=True)[1]


def under(raster, points):
    """Return what a raster of the whole image holds at each point."""
    x, y = (points[:, :2] / osie.SIZE * raster.shape[1::-1]).astype(int).T
    return raster[y.clip(0, raster.shape[0] - 1), x.clip(0, raster.shape[1] - 1)]


def attribute_bits(name):
    return np.asarray(Image.open(osie.FOLDER / "masks" / f"{Path(name).stem}.png"))


@cache
def objects(name):
    """Return the drawn object under each fixation, and the one near it. 0 is none."""
    drawn, points = label(attribute_bits(name)), fixations(name)[0]
    distance, nearest = distance_transform_edt(drawn[THIN] == 0, 5, return_indices=True)
    near = np.where(distance < NEAR_DEG * osie.PX_PER_DEGREE, drawn[THIN][tuple(nearest)], 0)
    return under(drawn, points), under(near, points)


def boxed(name):
    """Return where each of LABELS is, and small things, for every fifth pixel.

    Faces and text are drawn. Bodies and things are a detector's boxes.
    """
    bits = attribute_bits(name)[THIN]
    where = {"text": has(bits, "text"), "face": has(bits, "face")}
    where |= {kind: np.zeros(bits.shape, bool) for kind in ("animal", "person", "thing")}
    for box in osie.table("object_boxes").query("image == @name").itertuples():
        kind = "animal" if box.label in ANIMALS else box.label
        x0, y0, x1, y1 = (max(round(edge / 5), 0) for edge in (box.x0, box.y0, box.x1, box.y1))
        if kind in where or (x1 - x0) * (y1 - y0) < bits.size / 20:
            where[kind if kind in where else "thing"][y0:y1, x0:x1] = True
    return where


def has(bits, *attributes):
    return bits & sum(1 << ATTRIBUTES.index(attribute) for attribute in attributes) > 0


@cache
def kinds(name):
    """Return what `Appearance.kinds` is to find, as rows x columns x kinds."""
    bits, where = attribute_bits(name)[THIN], boxed(name)
    things = has(bits, "taste", "operability", "watchability") & ~where["face"]
    for kind in "animal", "person":  # a ball in somebody's hands is not that person
        where[kind] &= ~(where["thing"] | where["text"] | things)
    named = np.dstack([where[kind] for kind in LABELS])
    return np.dstack([named, (bits > 0) & ~named.any(axis=2), has(bits, "touched")])


def share_on(mask, points, rois, margin_deg=0.5):
    """Return the share of each ROI's fixations that lie on a mask, or near it."""
    near = distance_transform_edt(~mask, osie.SIZE[1] / len(mask)) <= margin_deg * DEGREE[0]
    return np.bincount(rois - 1, under(near, points) & mask.any()) / np.bincount(rois - 1)


def fit_patches(names):
    """Return the read-outs of single patches, and a matrix that evens out the features' scales."""
    patches, inside = [], []
    for at, name in enumerate(names):
        # Mostly where people look, since that is where names are read.
        looked = fixations(name)[0][:, :2] / osie.SIZE
        places = np.vstack([looked, np.random.default_rng(at).random((100, 2))])
        patches.append(sample(osie.features(name), places))
        inside.append(under(kinds(name), places * osie.SIZE))
    patches, inside = np.vstack(patches), np.vstack(inside)
    everywhere = np.vstack(
        [osie.features(n).reshape(768, -1)[i % 7 :: 7] for i, n in enumerate(names)]
    )
    mean = everywhere.mean(axis=0)
    variances, axes = (a[..., ::-1] for a in np.linalg.eigh(np.cov(everywhere.T)))
    evened = np.float32(axes / (variances.clip(0.1) * variances[:64].mean()) ** 0.25)
    patches -= mean
    directions = Ridge(RIDGE * len(patches)).fit(patches, np.float32(inside)).coef_.T
    scores = (patches @ directions).T[..., None]
    fits = [LogisticRegression(C=100).fit(*kind) for kind in zip(scores, inside.T, strict=True)]
    return evened, {
        "mean": mean,
        "components": np.float32(axes[:, :COMPONENTS]),
        "kinds": np.float32(directions * [fit.coef_.item() for fit in fits]),
        "kinds_bias": np.float32([fit.intercept_.item() for fit in fits]),
        "traits": np.zeros((len(mean), 1), np.float32),
        "traits_bias": np.zeros(1, np.float32),
    }


def targets(sites, on, near, upper, lower, ground_weight):
    """Return how much each pair counts, and the share of it that lies on one object."""

    def counted(drawn):
        table = np.zeros((len(sites.counts), drawn.max() + 1))
        np.add.at(table, (sites.of_fixation, drawn), 1)
        found = table[:, 1:].sum(axis=1)
        same = (table[:, 1:] @ table[:, 1:].T)[upper, lower]
        return np.array([found[upper] * found[lower], same]), table[:, 0]

    (exact, _), (loose, ground) = counted(on), counted(near)
    close = np.hypot(*(sites.places[upper] - sites.places[lower]).T) < GROUND_DEG
    rest = sites.counts[upper] * sites.counts[lower] - loose[0]
    rest = np.array([rest, ground[upper] * ground[lower] * close])
    weight, same = (1 - NEAR_SHARE) * exact + NEAR_SHARE * loose + ground_weight * rest
    return weight, same / np.maximum(weight, 1e-9)


def emphasis(name):
    """Return how much a wrong pair costs an image's adjusted Rand index, from 0.5 to 2.5."""
    counts = np.unique((drawn := objects(name)[0])[drawn > 0], return_counts=True)[1]
    if len(counts) < 2:
        return 0.5
    same = counts @ counts / counts.sum() ** 2
    return 0.25 / max(same * (1 - same), 0.1)


def examples(names, model, weights, evened):
    """Draw pairs from pools of all observers, and of fewer. Returns arrays by name."""
    rng, rows, sites_before = np.random.default_rng(0), [], 0
    for name in names:
        points, observers = fixations(name)
        if model == "image":
            look = Appearance.of(patches := osie.features(name), weights)
        for size, drawn in (15, 1200), (12, 700), (8, 400), (7, 400), (rng.integers(1, 5), 100):
            own = np.isin(observers, rng.choice(15, size, replace=False))
            sites = gather(points[own, :2] / osie.PX_PER_DEGREE)
            distances, every = Distances.of(sites.places), np.arange(len(sites.counts))
            upper, lower = pairs.compared(distances)
            if not len(upper):
                continue
            on, near = (each[own] for each in objects(name))
            weight, same = targets(sites, on, near, upper, lower, GROUND_WEIGHTS[model])
            chosen = rng.choice(len(weight), round(drawn * emphasis(name)), p=weight / weight.sum())
            upper, lower = upper[chosen], lower[chosen]
            places = sites.places * osie.PX_PER_DEGREE / osie.SIZE
            of_sites, of_pairs = gaze_features(distances, sites.counts, every, upper, lower)
            row = {"gaze_sites": of_sites.T, "gaze_pairs": of_pairs.T}
            row |= {"upper": upper + sites_before, "lower": lower + sites_before}
            if model == "image":
                of_sites, of_pairs = pairs.image_features(look, places, upper, lower)
                row |= {"image_sites": of_sites.T, "image_pairs": of_pairs.T}
                row["patches"] = (sample(patches, places) - weights["mean"]) @ evened
            rows.append(row | {"same": np.float32(same[chosen])})
            sites_before += len(places)
    return {key: np.concatenate([row[key] for row in rows]) for key in rows[0]}


def fit_pairs(given, steps):
    """Train the network that `PairModel` runs."""
    import torch

    torch.manual_seed(0)
    with_image = "patches" in given
    given = {key: torch.from_numpy(values) for key, values in given.items()}
    width = {key: values.shape[-1] for key, values in given.items()}
    shapes = {"gaze_pair": (width["gaze_pairs"], HIDDEN), "first_bias": (HIDDEN,)}
    shapes |= dict.fromkeys(("gaze_upper", "gaze_lower"), (width["gaze_sites"], HIDDEN))
    shapes |= {"second": (HIDDEN, HIDDEN // 2), "second_bias": (HIDDEN // 2,)}
    shapes |= {"last": (HIDDEN // 2,), "last_bias": (1,)}
    if with_image:
        shapes |= {"traits": (width["patches"], TRAITS), "traits_bias": (TRAITS,)}
        shapes |= {"image_pair": (width["image_pairs"] + 2 * TRAITS, HIDDEN)}
        ends = "image_upper", "image_lower"
        shapes |= dict.fromkeys(ends, (width["image_sites"] + TRAITS, HIDDEN))
    net = {
        key: ((torch.rand(shape) * 2 - 1) / shape[0] ** 0.5).requires_grad_()
        for key, shape in shapes.items()
    }
    optimiser = torch.optim.AdamW(net.values(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    for _ in range(steps):
        batch = torch.randint(len(given["same"]), (BATCH,))
        layer, traits = given["gaze_pairs"][batch] @ net["gaze_pair"] + net["first_bias"], []
        for end in "upper", "lower":
            sites = given[end][batch]
            layer = layer + given["gaze_sites"][sites] @ net[f"gaze_{end}"]
            if with_image:
                own = given["patches"][sites] @ net["traits"] + net["traits_bias"]
                noise = torch.randn_like(own) * NOISE * net["traits"].norm(dim=0)
                traits.append((own + noise).tanh())
                seen = torch.hstack([given["image_sites"][sites], traits[-1]])
                layer = layer + seen @ net[f"image_{end}"]
        if with_image:
            compared = traits[0] * traits[1], (traits[0] - traits[1]).abs()
            layer = (
                layer + torch.hstack([given["image_pairs"][batch], *compared]) @ net["image_pair"]
            )
        layer = (layer.relu() @ net["second"] + net["second_bias"]).relu()
        logits = layer @ net["last"] + net["last_bias"]
        optimiser.zero_grad()
        torch.binary_cross_entropy_with_logits(logits, given["same"][batch]).mean().backward()
        optimiser.step()
        schedule.step()
    return {key: values.detach().numpy() for key, values in net.items()}


def fit_names(names, weights):
    """Learn each name's probability from the ROIs that the pair model finds."""
    seen, shares, counts = [], [], []
    for name in names:
        points, look = fixations(name)[0], Appearance.of(osie.features(name), weights)
        rois = discover(Gaze(points, DEGREE, osie.SIZE, look=look)).rois
        seen.append(evidence(look, points[:, :2] / osie.SIZE, rois - 1))
        masks = zip(kinds(name).transpose(2, 0, 1), map(MARGINS_DEG.get, LABELS), strict=False)
        shares.append(np.transpose([share_on(mask, points, rois, deg) for mask, deg in masks]))
        counts.append(np.bincount(rois - 1).clip(max=5) / 5)
    seen, shares, counts = map(np.concatenate, (seen, shares, counts))
    fits = [LogisticRegression(C=3, max_iter=300).fit(seen, s >= 0.4, counts) for s in shares.T]
    return {
        "names": np.float32(np.vstack([fit.coef_ for fit in fits]).T),
        "names_bias": np.float32([fit.intercept_.item() for fit in fits]),
    }


def train(names):
    """Return the weights for gaze alone, and those for gaze on an image."""
    evened, image = fit_patches(names)
    steps = STEPS_AN_IMAGE * len(names)
    image |= fit_pairs(examples(names, "image", image, evened), steps)
    image["traits"] = evened @ image["traits"]
    image |= fit_names(names, image)
    return {"gaze": fit_pairs(examples(names, "gaze", image, evened), steps), "image": image}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", choices=("all", "odd"), default="all")
    parser.add_argument("--out", type=Path, help="a folder, in place of the package")
    options = parser.parse_args()
    for model, arrays in train(osie.names(options.images)).items():
        save_arrays((options.out or appearance.TRAINED) / f"{model}.npz", arrays, appearance.FORMAT)
