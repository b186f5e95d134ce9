"""DINOv2-small (Oquab et al. 2023), whose features all the cue maps are read from."""

import os
from hashlib import sha256
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from gazegraph._utils.arrays import Floats32, Pixels
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Size

HUB_NAME = "facebook/dinov2-small"
FOLDER_VARIABLE = "GAZEGRAPH_DINOV2"
FINGERPRINT = "75face057a127ba19eed589cd0a99fb465389b801d03f4643cfed7d9308811b1"
"""Of the last layer's weights. On any other network the read-outs would give nonsense."""
PATCH_PX = 14
PATCHES = 32 * 24
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
NEEDS_EXTRA = (
    "computing cue maps needs the semantic extra. Install it with pip install "
    "torch transformers, or run gazegraph prepare on a computer that has it and copy "
    "the image folder here."
)
_SUPPLY = (
    "Connect to the internet once, or save config.json and model.safetensors from "
    f"huggingface.co/{HUB_NAME} in a folder and set the environment variable {FOLDER_VARIABLE} "
    "to that folder."
)


def is_installed() -> bool:
    """Whether the `semantic` extra is there. This does not import it."""
    return all(find_spec(name) for name in ("torch", "transformers"))


def grid(size: Size, cells: int = PATCHES) -> Size:
    """Return the columns and rows of patches for an image: its shape, at a constant cost.

    >>> grid((800, 600)), grid((2160, 3840))
    ((32, 24), (21, 37))
    """
    aspect = min(max(size[0] / size[1], 1 / 16), 16)
    return round((cells * aspect) ** 0.5), round((cells / aspect) ** 0.5)


def _load() -> Any:
    from transformers import Dinov2Model
    from transformers.utils import logging

    logging.disable_progress_bar()
    source = os.environ.get(FOLDER_VARIABLE) or HUB_NAME
    try:
        try:  # asking the hub first would keep an offline computer waiting
            return Dinov2Model.from_pretrained(source, local_files_only=True, use_safetensors=True)
        except OSError:
            if source != HUB_NAME:
                raise
            return Dinov2Model.from_pretrained(source, use_safetensors=True)
    except Exception as error:  # the hub, its HTTP client and safetensors each have their own
        raise GazegraphError(f'the model "{source}" cannot be loaded. {_SUPPLY}') from error


class Backbone:
    """The network, from the folder in $GAZEGRAPH_DINOV2 or else from the hub."""

    def __init__(self) -> None:
        if not is_installed():
            raise GazegraphError(NEEDS_EXTRA)
        self._model = _load().eval()
        if sha256(self._model.layernorm.weight.detach().numpy()).hexdigest() != FINGERPRINT:
            raise GazegraphError(
                f'the model "{self._model.name_or_path}" is not the DINOv2-small that the cue '
                f"maps were trained on. {_SUPPLY}"
            )

    def __call__(self, pixels: Pixels) -> Floats32:
        """Return the features of the patches, as rows x columns x 384 over the whole image."""
        import torch

        columns, rows = grid((pixels.shape[1], pixels.shape[0]))
        size = columns * PATCH_PX, rows * PATCH_PX
        small = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
        batch = ((small / np.float32(255) - _MEAN) / _DEVIATION).transpose(2, 0, 1)[None]
        with torch.inference_mode():
            output = self._model(pixel_values=torch.from_numpy(batch))
        # Rounded as the features were on which the read-outs were trained.
        patches: Floats32 = output.last_hidden_state[0, 1:].half().float().numpy()
        return patches.reshape(rows, columns, -1)
