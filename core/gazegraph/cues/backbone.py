"""DINOv2-small (Oquab et al. 2023), whose features all the cue maps are read from."""

import logging
import os
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image

from gazegraph._utils.arrays import Floats32, Pixels
from gazegraph.cues.hub import hub_file
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Size

HUB_NAME = "facebook/dinov2-small"
FILE_NAME = "model.safetensors"
FOLDER_VARIABLE = "GAZEGRAPH_DINOV2"
FINGERPRINT = "75face057a127ba19eed589cd0a99fb465389b801d03f4643cfed7d9308811b1"
"""Of the last layer's weights. On any other network the read-outs would give nonsense."""
PATCH_PX = 14
PATCHES = 32 * 24
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
_SUPPLY = (
    "Connect to the internet once, or run gazegraph prepare on a computer that is connected and "
    f"copy the image folder here, or save {FILE_NAME} from huggingface.co/{HUB_NAME} in a folder "
    f"and set the environment variable {FOLDER_VARIABLE} to that folder."
)
WITHOUT_MODEL = "ROIs come from gaze alone and have no names, and verdicts are undecided."
_loading = Lock()


class ModelUnavailable(GazegraphError):
    """The network cannot be had, so no image's cue maps can be computed."""

    said = False

    def warn_once(self) -> None:
        if not self.said:
            self.said = True
            logging.getLogger("gazegraph").warning("%s", self)


def grid(size: Size, cells: int = PATCHES) -> Size:
    """Return the columns and rows of patches for an image: its shape, at a constant cost.

    >>> grid((800, 600)), grid((2160, 3840))
    ((32, 24), (21, 37))
    """
    aspect = min(max(size[0] / size[1], 1 / 16), 16)
    return round((cells * aspect) ** 0.5), round((cells / aspect) ** 0.5)


def normalised(pixels: Pixels) -> Floats32:
    """Return colours as networks that were trained on ImageNet expect them."""
    return np.asarray((pixels / np.float32(255) - _MEAN) / _DEVIATION, np.float32)


def _weights(given: str | None) -> dict[str, Floats32]:
    from safetensors.numpy import load_file

    try:
        path = Path(given).expanduser() if given else hub_file(HUB_NAME, FILE_NAME)
        weights = load_file(path if path.is_file() else path / FILE_NAME)
    except Exception as error:  # the hub, its HTTP client and safetensors each have their own
        problem = f'loaded from "{given}"' if given else "downloaded"
        raise ModelUnavailable(f"the image model DINOv2 cannot be {problem}. {_SUPPLY}") from error
    if sha256(weights.get("layernorm.weight", np.empty(0)).tobytes()).hexdigest() != FINGERPRINT:
        raise ModelUnavailable(
            f'the model "{path}" is not the DINOv2-small that the cue maps were trained on. '
            f"{_SUPPLY}"
        )
    return weights


class Backbone:
    """The network, from a folder or else from the hub."""

    def __init__(self, folder: str | None = None) -> None:
        weights = _weights(folder)
        # Not at the top: an experiment's process reads maps, but must not pay for the compiler.
        from gazegraph.cues.transformer import Transformer

        self._network = Transformer(weights)

    def __call__(self, pixels: Pixels) -> Floats32:
        """Return the features of the patches, as rows x columns x 384 over the whole image."""
        # Rounded as the features were on which the read-outs were trained.
        return self._network(network_input(pixels)).astype(np.float16).astype(np.float32)


def network_input(pixels: Pixels) -> Floats32:
    columns, rows = grid((pixels.shape[1], pixels.shape[0]))
    size = columns * PATCH_PX, rows * PATCH_PX
    return normalised(np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC)))


@cache
def _attempt(folder: str | None) -> Backbone | ModelUnavailable:
    try:
        return Backbone(folder)
    except ModelUnavailable as error:
        return error


def load() -> Backbone:
    """Return the network of $GAZEGRAPH_DINOV2, or the hub's. A failure is not tried again."""
    with _loading:
        found = _attempt(os.environ.get(FOLDER_VARIABLE))
    if isinstance(found, ModelUnavailable):
        raise found.with_traceback(None)
    return found
