"""DETR (Carion et al. 2020), which finds COCO's 80 kinds of object. It needs the semantic extra."""

import json
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gazegraph._utils.arrays import Pixels
from gazegraph.cues.backbone import normalised
from gazegraph.cues.hub import hub_file
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Detection

HUB_NAME = "facebook/detr-resnet-50"
THRESHOLD = 0.9
_LEAST_SCORE = 0.05
_SHORT_PX, _LONG_PX = 800, 1333


def is_installed() -> bool:
    """Whether the `semantic` extra is there. This does not import it."""
    return all(find_spec(name) for name in ("torch", "transformers"))


def _file(folder: Path | None, name: str) -> Path:
    return hub_file(HUB_NAME, name) if folder is None else folder / name


def _renamed(key: str) -> str:
    """Return transformers' own name for a weight of the ResNet, which is stored under timm's."""
    match = re.fullmatch(r"(.*conv_encoder\.model\.)(?:layer(\d)\.(\d+)\.)?(\D+)(\d)\.(\w+)", key)
    if match is None:
        return key
    prefix, stage, block, kind, number, rest = match.groups()
    convolution = kind == "conv" or kind + number == "downsample.0"
    place = "embedder.embedder"
    if stage:
        layer = "shortcut" if kind == "downsample." else f"layer.{int(number) - 1}"
        place = f"encoder.stages.{int(stage) - 1}.layers.{block}.{layer}"
    return f"{prefix}{place}.{'convolution' if convolution else 'normalization'}.{rest}"


def _load(folder: Path | None) -> Any:
    from safetensors.torch import load_file
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig
    from transformers.utils import logging

    logging.disable_progress_bar()
    stored = json.loads(_file(folder, "config.json").read_text(encoding="utf-8"))
    resnet = ResNetConfig(out_features=["stage4"])
    own = {"backbone": None, "use_timm_backbone": False, "use_pretrained_backbone": False}
    config = DetrConfig(**stored | own | {"backbone_config": resnet})
    weights = load_file(_file(folder, "model.safetensors"))
    weights = {_renamed(key): value for key, value in weights.items() if "num_batches" not in key}
    model, loading = DetrForObjectDetection.from_pretrained(
        None, config=config, state_dict=weights, output_loading_info=True
    )
    if loading["missing_keys"]:
        raise ValueError("it lacks some of DETR's weights")
    return model.eval()


class Detr:
    def __init__(self, folder: Path | None = None) -> None:
        if not is_installed():
            raise GazegraphError(
                "the detector detr needs the semantic extra. Install it with "
                "pip install torch transformers."
            )
        try:
            self._model = _load(folder)
        except Exception as error:  # the hub, its HTTP client and safetensors each have their own
            raise GazegraphError(
                f'the model "{folder or HUB_NAME}" cannot be loaded. Connect to the internet once, '
                f"or save config.json and model.safetensors from huggingface.co/{HUB_NAME} in a "
                "folder and name the detector detr:FOLDER."
            ) from error

    def __call__(self, image: Pixels) -> list[Detection]:
        import torch

        size = np.array(image.shape[1::-1])
        scale = min(_SHORT_PX / size.min(), _LONG_PX / size.max())
        width, height = np.maximum(size * scale, 1).astype(int).tolist()
        resized = np.asarray(
            Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR)
        )
        batch = normalised(resized).transpose(2, 0, 1)[None]
        with torch.inference_mode():
            output = self._model(pixel_values=torch.from_numpy(batch))
        # The last class is "no object".
        scores, classes = output.logits[0].softmax(-1)[:, :-1].max(-1)
        centres, sides = np.hsplit(output.pred_boxes[0].numpy(), 2)
        boxes = np.hstack([centres - sides / 2, centres + sides / 2]).clip(0, 1) * np.tile(size, 2)
        rows = zip(classes.tolist(), boxes.tolist(), scores.tolist(), strict=True)
        return [
            Detection(self._model.config.id2label[kind], x0, y0, x1, y1, score)
            for kind, (x0, y0, x1, y1), score in rows
            if score >= _LEAST_SCORE and x0 < x1 and y0 < y1
        ]
