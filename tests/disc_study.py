"""Images of two discs, and observers who look at the red one first and the blue one second."""

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.io.options import ReadOptions
from gazegraph.study.loading import load_study

SIZE = (400, 300)
PX_PER_DEGREE = 12
SPOTS = [(70, 60), (330, 70), (80, 240), (320, 230), (200, 50), (200, 250)]


def discs(number):
    """Return where an image's red and blue discs are."""
    return SPOTS[number % 6], SPOTS[(number + 1 + number // 6) % 6]


def write_study(folder, images=6, observers=4):
    """Write images/, masks/red/, masks/blue/ and fixations.csv. Returns the fixations."""
    random, rows = np.random.default_rng(0), []
    for number in range(images):
        image = Image.new("RGB", SIZE, "grey")
        for colour, (x, y) in zip(("red", "blue"), discs(number), strict=True):
            mask = Image.new("L", SIZE)
            ImageDraw.Draw(mask).ellipse((x - 18, y - 18, x + 18, y + 18), 255)
            image.paste(colour, mask=mask)
            (folder / "masks" / colour).mkdir(parents=True, exist_ok=True)
            mask.save(folder / "masks" / colour / f"{number}.png")
        (folder / "images").mkdir(exist_ok=True)
        image.save(folder / "images" / f"{number}.png")
        for observer in range(observers):
            for index, spot in enumerate(discs(number) * 2):
                x, y = random.normal(spot, 4)
                rows.append((f"{number}.png", f"s{observer}", index, x, y, 400 if index else 150))
    table = pd.DataFrame(rows, columns=["image", "observer", "index", "x", "y", "duration_ms"])
    table.to_csv(folder / "fixations.csv", index=False)
    return table


def study_of(folder, table=None, images=True):
    if table is not None:
        table.to_csv(folder / "fixations.csv", index=False)
    return read_study(folder / "fixations.csv", folder / "images" if images else None)


def read_study(file, images, px_per_degree=PX_PER_DEGREE):
    options = ReadOptions(screen=Screen(None, px_per_degree), images=images and ImageFolder(images))
    return load_study([file], options, {})
