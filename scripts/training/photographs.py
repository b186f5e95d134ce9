"""Train the read-out that tells photographs of scenes from text, drawings and blank screens.

python scripts/training/photographs.py [--images all|odd] [--out DIR]
"""

import zlib

import made_up
import numpy as np
import osie
from cues import arguments, save
from sklearn.linear_model import LogisticRegression

from gazegraph.cues import photographs
from gazegraph.cues.cache import require_cues

DRAWN = {"blank": 6, "text": 12, "scan": 12, "shapes": 10, "figures": 8, "pattern": 10, "chart": 4}
FROM_PHOTOGRAPHS = {"drawing": 16, "sketch": 6, "cut_out": 24}
RETOUCHED = 18
PATCHES = 40_000
"""Of each class."""


def made(kind, count, part):
    """Yield the cue maps of images of one kind. Those made from even photographs are for tests."""
    source = "even" if part == "even" else "odd"
    for number in range(count):
        random = np.random.default_rng([zlib.crc32(f"{kind} {source}".encode()), number])
        given = () if kind in DRAWN else (str(random.choice(osie.names(source))),)
        yield require_cues(np.array(getattr(made_up, kind)(random, *given)))


def sampled(all_cues, count):
    random = np.random.default_rng(0)
    return [random.choice(c.content.reshape(-1, 384), count) * c.content_step for c in all_cues]


def main():
    given = arguments(__doc__)
    names, kinds = osie.names(given.images), DRAWN | FROM_PHOTOGRAPHS
    real = sampled((require_cues(osie.picture(name)) for name in names), PATCHES // len(names))
    real += sampled(made("retouched", RETOUCHED, given.images), 300)
    others = (cues for kind, count in kinds.items() for cues in made(kind, count, given.images))
    classes = np.vstack(sampled(others, PATCHES // sum(kinds.values()))), np.vstack(real)
    labels = np.repeat([0, 1], list(map(len, classes)))
    model = LogisticRegression(C=1e-4, max_iter=300).fit(np.vstack(classes), labels)
    arrays = {"weights": model.coef_[0].astype(np.float32), "bias": np.float32(model.intercept_[0])}
    save(given.out / photographs.WEIGHTS.name if given.out else photographs.WEIGHTS, arrays)


if __name__ == "__main__":
    main()
