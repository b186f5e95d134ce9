"""Train the two fixation density networks: one on DINOv2's features, one on pixels.

The scanpath models are fitted on these networks' maps, and would trust them too much on images
that the networks have seen. So maps of held-out images are left in the cache for scanpath.py.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import osie
import torch
from torch import nn

from gazegraph.cues import density
from gazegraph.scanpath import pixels

# Outputs, kernel size, stride and dilation of each layer.
FEATURE_LAYERS = [(48, 1, 1, 1), (48, 3, 1, 1), (48, 3, 1, 2), (48, 3, 1, 4)]
PIXEL_LAYERS = [(24, 4, 4, 1), (32, 3, 2, 1), (32, 3, 1, 1), (48, 3, 2, 1)]
PIXEL_LAYERS += [(48, 3, 1, dilation) for dilation in (1, 2, 4)]
PHASE_WEIGHTS = torch.tensor([0.25, 0.2, 0.3, 0.25])
PHASE_COUNT = len(density.PHASES)
BATCH = 8


class Net(nn.Module):
    """The trainable twin of `density.Network`. Outputs past the phases are side tasks."""

    def __init__(self, inputs, layers, side_tasks, dropout):
        super().__init__()
        self.body, self.dropout = nn.ModuleList(), dropout
        for outputs, size, stride, dilation in layers:
            pad = ((size - 1) * dilation + 2 - stride) // 2
            convolution = nn.Conv2d(inputs, outputs, size, stride, pad, dilation, bias=False)
            self.body.append(nn.Sequential(convolution, nn.BatchNorm2d(outputs)))
            inputs = outputs
        self.mix = nn.Conv2d(inputs + 4, 48, 1)
        self.head = nn.Conv2d(48, 4 * (PHASE_COUNT + side_tasks), 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, maps, places):
        for layer in self.body:
            found = layer(maps).relu()
            maps = maps + found if found.shape == maps.shape else found
        maps = nn.functional.dropout2d(maps, self.dropout, self.training)
        mixed = self.mix(torch.cat([maps, places], 1)).relu()
        return nn.functional.pixel_shuffle(self.head(mixed), 2)

    def fused(self):
        self.eval()
        return [*(nn.utils.fuse_conv_bn_eval(*layer) for layer in self.body), self.mix, self.head]


@torch.no_grad()
def save(nets, path, outputs=PHASE_COUNT):
    arrays = {"steps": [(layer.stride[0], layer.dilation[0]) for layer in nets[0].fused()]}
    for i, layers in enumerate(zip(*(net.fused() for net in nets), strict=True)):
        kept = 4 * outputs if layers[0] is nets[0].head else None
        kernels = torch.stack([layer.weight[:kept].permute(2, 3, 1, 0) for layer in layers])
        arrays[f"kernel{i}"] = kernels.half().numpy()
        arrays[f"bias{i}"] = torch.stack([layer.bias[:kept] for layer in layers]).numpy()
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, **arrays)


def fixation_maps(name, size):
    """Return the share of each phase's fixations in each pixel, as rows x columns x phases."""
    table = osie.table("fixations")
    table = table[table["image"] == name]
    phases = np.searchsorted(list(density.PHASES.values()), table["index"], "right") - 1
    edges = (np.linspace(0, osie.SIZE[1], size[1] + 1), np.linspace(0, osie.SIZE[0], size[0] + 1))
    places = (table["y"], table["x"], phases)
    counts = np.histogramdd(places, (*edges, np.arange(PHASE_COUNT + 1)))[0].astype(np.float32)
    return cv2.GaussianBlur(counts / counts.sum(axis=(0, 1)).clip(1), None, size[0] / 100)


def shrunk(maps, size):
    return cv2.resize(maps.astype(np.float32), size, interpolation=cv2.INTER_AREA)


class FeatureExamples:
    file, layers, inputs, side_tasks, dropout = density.WEIGHTS, FEATURE_LAYERS, 384, 0, 0.1
    epochs, rate, decay = 12, 4e-3, 0.3

    def __init__(self, names):
        self.given = {name: osie.features(name) for name in names}
        self.targets = {name: fixation_maps(name, (64, 48)) for name in names}

    def varied(self, name, random):
        kept = (random.random(384) > 0.2).astype(np.float32) / np.float32(0.8)
        places = density.place_features(*density.cell_centres(24, 32))
        return self.given[name] * kept, places, self.targets[name]


class PixelExamples:
    """Few images teach little, so they are zoomed, turned and tinted, and masks are side tasks."""

    file, layers, inputs, side_tasks, dropout = pixels.WEIGHTS, PIXEL_LAYERS, 3, 3, 0.0
    epochs, rate, decay = 50, 8e-3, 0.1

    def __init__(self, names):
        self.given, self.targets, self.sides = {}, {}, {}
        for name in names:
            self.given[name] = pixels.network_input(osie.picture(name).load())
            self.targets[name] = fixation_maps(name, (80, 60))
            masks = osie.masks(name)[2::5, 2::5]
            self.sides[name] = shrunk(np.dstack([masks[..., :2], masks.any(-1)]), (80, 60))

    def varied(self, name, random):
        move = cv2.getRotationMatrix2D((0, 0), random.normal(0, 6), np.exp(random.normal(0.1, 0.2)))
        move[:, 0] *= random.choice([-1, 1])
        shift = random.normal(0, 0.06, 2)

        def moved(maps):
            size = np.array(maps.shape[1::-1])
            centre = (size - 1) / 2
            move[:, 2] = centre + shift * size - move[:, :2] @ centre
            return cv2.warpAffine(maps, move, size.tolist())

        tint = (np.eye(3) + random.normal(0, 0.05, (3, 3))) * np.exp(random.normal(0, 0.2))
        image = cv2.transform(
            moved(self.given[name]), np.c_[tint, np.full(3, random.normal(0, 0.2))]
        )
        targets = [shrunk(moved(maps[name]), (40, 30)) for maps in (self.targets, self.sides)]
        x, y = density.cell_centres(15, 20)
        source = (np.dstack([x, y]) - 2 * shift) * (4, 3) @ np.linalg.inv(move[:, :2]).T / (4, 3)
        places = density.place_features(*source.astype(np.float32).transpose(2, 0, 1))
        return image, places, np.dstack([4 * targets[0], targets[1]])


def new_net(examples, seed=0):
    torch.manual_seed(seed)
    net = Net(examples.inputs, examples.layers, examples.side_tasks, examples.dropout)
    return net.to(memory_format=torch.channels_last)


def fit(net, examples, names):
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(names) for _ in range(examples.epochs)])
    batches = np.array_split(order, len(order) // BATCH)
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=examples.decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, examples.rate, len(batches), pct_start=0.1
    )
    net.train()
    for batch in batches:
        parts = zip(*(examples.varied(name, random) for name in batch), strict=True)
        given, places, targets = (torch.from_numpy(np.stack(p)).permute(0, 3, 1, 2) for p in parts)
        logits, sides = net(given, places).flatten(2).tensor_split([PHASE_COUNT], 1)
        shares, masks = targets.flatten(2).tensor_split([PHASE_COUNT], 1)
        loss = -(shares * logits.log_softmax(2)).sum(2).mean(0) @ PHASE_WEIGHTS
        if examples.side_tasks:
            loss = loss + 4 * nn.functional.binary_cross_entropy_with_logits(sides - 3, masks)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return net


def held_out_folder(part, file):
    return osie.CACHE / "held-out" / part / file.stem


def keep_held_out(net, examples, names, part):
    folder = held_out_folder(part, examples.file)
    save([net], folder.with_suffix(".npz"))
    network = density.Network(folder.with_suffix(".npz"))
    folder.mkdir(exist_ok=True)
    for name in names:
        np.savez(folder / f"{name}.npz", **network(examples.given[name]))


def train_on_features(names, part):
    """Train four networks, each without a quarter of the images. Together they are the read-out."""
    examples, nets = FeatureExamples(names), []
    for fold in range(4):
        held = names[fold::4]
        nets.append(fit(new_net(examples, fold), examples, [n for n in names if n not in held]))
        keep_held_out(nets[-1], examples, held, part)
    return nets


def train_on_pixels(names, part):
    """Hold out one half only, and go on from there: this network is the slow one to train."""
    examples = PixelExamples(names)
    net = fit(new_net(examples), examples, names[::2])
    keep_held_out(net, examples, names[1::2], part)
    examples.epochs = 30
    return [fit(net, examples, names)]


def main():
    trainers = {density.WEIGHTS: train_on_features, pixels.WEIGHTS: train_on_pixels}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", choices=("all", "odd"), default="all")
    parser.add_argument("--out", type=Path, help="a folder; by default, into the package")
    parser.add_argument("--only", choices=[file.stem for file in trainers])
    given = parser.parse_args()
    for file, train in trainers.items():
        if given.only in (None, file.stem):
            nets = train(osie.names(given.images), given.images)
            save(nets, given.out / file.name if given.out else file)


if __name__ == "__main__":
    main()
