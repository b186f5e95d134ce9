"""The forward pass of DINOv2-small, a vision transformer (Dosovitskiy et al. 2021), in NumPy."""

from collections.abc import Mapping

import cv2
import numpy as np

from gazegraph._utils.arrays import Floats32
from gazegraph._utils.compiled import njit

_LAYERS, _HEADS, _WIDTH = 12, 6, 384
_PROJECTION = "embeddings.patch_embeddings.projection"
_TRAINED_SIDE = 37
"""The position embeddings are for a square of this many patches a side."""
_ERF = np.array(
    [0.0000430638, 0.0002765672, 0.0001520143, 0.0092705272, 0.0422820123, 0.0705230784, 1],
    np.float32,
)
"""erf(x) is 1 - p(x)^-16 to within 3e-7, with this p (Abramowitz and Stegun 1964, 7.1.28)."""
_HALF, _ROOT_HALF, _SURE = np.float32(0.5), np.float32(0.5**0.5), np.float32(5)
_LEAST_LOGIT = np.float32(-40)
"""Lower ones would lead to denormal numbers, which are very slow."""


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _add_gelu(values: Floats32, bias: Floats32) -> None:
    """Add the bias and apply GELU, in place. The C library's erf would take ten times as long."""
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            x = values[i, j] + bias[j]
            z, p = min(abs(x) * _ROOT_HALF, _SURE), _ERF[0]
            for k in range(1, 7):
                p = p * z + _ERF[k]
            for _ in range(4):
                p *= p
            values[i, j] = _HALF * (x + abs(x) - abs(x) / p)


@njit(nogil=True, cache=True, fastmath=True)
def _subtract(logits: Floats32, highest: Floats32) -> None:
    for i in range(logits.shape[0]):
        top = highest[i]
        for j in range(logits.shape[1]):
            logits[i, j] = max(logits[i, j] - top, _LEAST_LOGIT)


def warm() -> None:
    """Compile or load the kernels, which needs no model."""
    values, row = np.zeros((2, 2), np.float32), np.zeros(2, np.float32)
    _add_gelu(values, row)
    _subtract(values, row)


def _bicubic(count: int) -> Floats32:
    """Return the matrix that resamples a side of the position embeddings to `count` patches."""
    identity = np.eye(_TRAINED_SIDE, dtype=np.float32)
    resized = cv2.resize(identity, (_TRAINED_SIDE, count), interpolation=cv2.INTER_CUBIC)
    return np.asarray(resized, np.float32)


class Transformer:
    """`weights` has the names of the model's file on the hub."""

    def __init__(self, weights: Mapping[str, Floats32]) -> None:
        self._weights = weights

    def __call__(self, image: Floats32) -> Floats32:
        """Return rows x columns x 384 features, for a normalised image of whole patches."""
        side = self._weights[f"{_PROJECTION}.weight"].shape[-1]
        rows, columns = image.shape[0] // side, image.shape[1] // side
        tokens = self._embedded(image, rows, columns)
        for number in range(_LAYERS):
            layer = f"encoder.layer.{number}"
            for part, step in ((1, self._attention), (2, self._perceptron)):
                change = step(self._normalised(tokens, f"{layer}.norm{part}"), layer)
                change *= self._weights[f"{layer}.layer_scale{part}.lambda1"]
                tokens += change
        return self._normalised(tokens, "layernorm")[1:].reshape(rows, columns, _WIDTH)

    def _embedded(self, image: Floats32, rows: int, columns: int) -> Floats32:
        """Return the class token, and then a token for each patch."""
        patches = image.reshape(rows, len(image) // rows, columns, -1, 3).transpose(0, 2, 4, 1, 3)
        tokens = self._linear(patches.reshape(rows * columns, -1), _PROJECTION)
        places = self._weights["embeddings.position_embeddings"][0]
        down = _bicubic(rows) @ places[1:].reshape(_TRAINED_SIDE, -1)
        tokens += (_bicubic(columns) @ down.reshape(rows, -1, _WIDTH)).reshape(tokens.shape)
        return np.vstack([self._weights["embeddings.cls_token"][0] + places[0], tokens])

    def _linear(self, tokens: Floats32, name: str) -> Floats32:
        weights = self._weights[f"{name}.weight"]
        mixed: Floats32 = tokens @ weights.reshape(len(weights), -1).T
        mixed += self._weights[f"{name}.bias"]
        return mixed

    def _normalised(self, tokens: Floats32, name: str) -> Floats32:
        centred: Floats32 = tokens - tokens.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred) / _WIDTH + 1e-6)[:, None]
        centred *= self._weights[f"{name}.weight"]
        centred += self._weights[f"{name}.bias"]
        return centred

    def _attention(self, tokens: Floats32, layer: str) -> Floats32:
        queries, keys, values = (
            self._linear(tokens, f"{layer}.attention.attention.{name}")
            for name in ("query", "key", "value")
        )
        width = _WIDTH // _HEADS
        queries *= width**-0.5
        attended, ones = np.empty_like(tokens), np.ones(len(tokens), np.float32)
        odds = np.empty((len(tokens), len(tokens)), np.float32)
        for start in range(0, _WIDTH, width):  # one head's table stays in the processor's cache
            head = np.s_[:, start : start + width]
            np.matmul(queries[head], keys[head].T, out=odds)
            _subtract(odds, odds.max(axis=1))
            np.exp(odds, out=odds)
            attended[head] = odds @ values[head] / (odds @ ones)[:, None]
        return self._linear(attended, f"{layer}.attention.output.dense")

    def _perceptron(self, tokens: Floats32, layer: str) -> Floats32:
        hidden = tokens @ self._weights[f"{layer}.mlp.fc1.weight"].T
        _add_gelu(hidden, self._weights[f"{layer}.mlp.fc1.bias"])
        return self._linear(hidden, f"{layer}.mlp.fc2")
