"""Images that are no photographs of scenes, as experiments show them. Each takes a generator."""

import io
import textwrap
from pathlib import Path
from pydoc_data.topics import topics

import boxes
import cv2
import matplotlib
import numpy as np
import osie
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont, ImageOps

FONTS = sorted((Path(matplotlib.get_data_path()) / "fonts" / "ttf").glob("DejaVuS*[!y].ttf"))
SIZES = [(800, 600), (960, 540), (600, 600), (600, 800)]


def colour(random):
    return tuple(random.integers(0, 256, 3).tolist())


def ground(random):
    """Return an even canvas, and an ink that shows on it."""
    shade = [(128,) * 3, (255,) * 3, (0,) * 3, colour(random)][random.integers(4)]
    return Image.new("RGB", SIZES[random.integers(4)], shade), (255 * (sum(shade) < 380),) * 3


def place(random, image, margin=0.1):
    return random.uniform(margin, 1 - margin, 2) * image.size


def blank(random):
    image, ink = ground(random)
    if random.random() < 0.6:
        font = ImageFont.truetype(FONTS[0], random.integers(20, 80))
        ImageDraw.Draw(image).text(np.divide(image.size, 2), "+", ink, font, "mm")
    return image


def text(random):
    image, ink = ground(random)
    height = int(random.choice([14, 20, 28, 40, 80]))
    font = ImageFont.truetype(random.choice(FONTS), height)
    lines, length = (random.integers(1, most) for most in (600 // height, 1600 // height))
    prose = " ".join(topics["execmodel"].split()[random.integers(500) :])
    page = "\n".join(textwrap.wrap(prose, length + 3)[:lines])
    ImageDraw.Draw(image).text(np.divide(image.size, 2), page, ink, font, "mm", height // 3)
    return image


def shapes(random):
    image, ink = ground(random)
    draw, count = ImageDraw.Draw(image), int(random.choice([1, 3, 8, 30]))
    for _ in range(count):
        circle = (*place(random, image), random.uniform(60, 220) / count**0.6)
        fill = colour(random) if random.random() < 0.7 else None
        sides, turn = int(random.choice([3, 4, 5, 40])), int(random.integers(90))
        draw.regular_polygon(circle, sides, turn, fill, ink)
    return image


def figures(random):
    """Stick figures with schematic faces."""
    image, ink = ground(random)
    draw, width = ImageDraw.Draw(image), int(random.integers(2, 9))
    for _ in range(random.integers(1, 4)):
        head, radius = place(random, image, 0.25) * (1, 0.7), random.uniform(25, 120)
        draw.ellipse([*head - radius, *head + radius], colour(random), ink, width)
        draw.arc([*head - 0.6 * radius, *head + 0.6 * radius], 30, 150, ink, width)
        for side in (-1, 1):
            eye = head + radius * np.array([0.35 * side, -0.25])
            draw.ellipse([*eye - radius / 9, *eye + radius / 9], ink)
            limbs = [
                (0, 1),
                (0, 1.6),
                (1.5 * side, random.uniform(1, 3)),
                (0, 1.6),
                (0, 3),
                (side, 5),
            ]
            draw.line((head + radius * np.array(limbs)).ravel().tolist(), ink, width)
    return image


def pattern(random):
    """A grating, a checkerboard or noise, perhaps in a Gaussian window."""
    y, x = np.mgrid[-300:300, -400:400]
    angle, period = random.uniform(0, np.pi), random.uniform(3, 30)
    noise = cv2.GaussianBlur(random.normal(size=x.shape), None, period / 4)
    values = [
        np.sin((x * np.cos(angle) + y * np.sin(angle)) / period),
        np.sign(np.sin(x / period) * np.sin(y / period)),
        noise / np.abs(noise).max(),
    ][random.integers(3)] * np.exp(-(x * x + y * y) / random.choice([2e4, 1e9]))
    return Image.fromarray(np.uint8(128 + 127 * values)).convert("RGB")


def chart(random):
    figure, file = Figure((8, 6)), io.BytesIO()
    for axes in figure.subplots(random.integers(1, 3), squeeze=False).flat:
        draw = [axes.plot, axes.bar, axes.scatter][random.integers(3)]
        for _ in range(3):
            draw(np.arange(12), random.random(12))
    figure.savefig(file, format="png")
    return Image.open(file).convert("RGB")


def drawing(random, name):
    """A photograph's outlines, perhaps filled in with a few flat colours."""
    smooth = cv2.medianBlur(osie.picture(name).load(), 9)
    lines = cv2.dilate(cv2.Canny(smooth, 50, 120), np.ones((random.integers(1, 4),) * 2))
    flat = Image.fromarray(cv2.medianBlur(smooth, 21)).quantize(6).convert("RGB")
    paper = np.array(flat) if random.random() < 0.4 else np.full_like(smooth, 255)
    paper[lines > 0] = 0
    return Image.fromarray(paper)


def sketch(random, name):
    """A photograph as if shaded in pencil."""
    grey = cv2.cvtColor(cv2.medianBlur(osie.picture(name).load(), 5), cv2.COLOR_RGB2GRAY) + 1.0
    dodged = (grey / cv2.GaussianBlur(grey, None, random.uniform(2, 6))).clip(0, 1) ** 2
    return Image.fromarray(np.uint8(255 * dodged)).convert("RGB")


def scan(random):
    """Print on paper: cropped, coarse, grainy and unevenly lit."""
    ink = np.asarray([text, text, figures][random.integers(3)](random).convert("L"), float)
    x, y, width, height = cv2.boundingRect(np.uint8(ink != ink[0, 0]))
    ink = np.abs(ink - np.median(ink))[y : y + max(height, 100), x : x + max(width, 150)]
    ink = cv2.resize(ink / ink.max(), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    light = cv2.resize(random.uniform(120, 250, (2, 2)), ink.shape[::-1])
    grey = light * (1 - 0.8 * ink) + random.normal(0, 4, ink.shape)
    return Image.fromarray(np.uint8(grey.clip(0, 255))).convert("RGB")


def cut_out(random, name):
    """A head or two, or any part of a photograph, alone on an even ground."""
    image, whole = ground(random)[0], Image.fromarray(osie.picture(name).load())
    heads = [*boxes.truth("head", name), (250, 150, 550, 450)]
    for box in heads[: random.integers(1, 3)]:
        side = int(random.integers(100, 330))
        part = ImageOps.contain(whole.crop(np.add(box, (-15, -15, 15, 15)).tolist()), (side, side))
        mask = Image.new("L", part.size, 255 * int(random.integers(2)))
        ImageDraw.Draw(mask).ellipse([0, 0, *part.size], 255)
        image.paste(part, np.int_(place(random, image, 0.25) - side / 2).tolist(), mask)
    return image


def retouched(random, name):
    """Still a photograph: grey, coarse, or between bars."""
    image = Image.fromarray(osie.picture(name).load())
    return [
        image.convert("L").convert("RGB"),
        image.resize((200, 150)),
        ImageOps.pad(image, (1067, 600), color=ground(random)[0].getpixel((0, 0))),
    ][random.integers(3)]
