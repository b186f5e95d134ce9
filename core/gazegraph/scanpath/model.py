"""A trained scanpath model, and its file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph._utils.versioned import DAMAGE, load_arrays, save_arrays
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Size
from gazegraph.scanpath.field import STAGES, Degree, history_names
from gazegraph.scanpath.lspi_state import feature_names
from gazegraph.scanpath.recipe import Recipe
from gazegraph.scanpath.viewer import DURATION_CUES, Viewer

FORMAT = 2
_FOCUS_OF_FORMAT_1 = 1.5
SHIPPED = Path(__file__).parent / "weights"


@dataclass(frozen=True, eq=False)
class Model:
    recipe: Recipe
    cue_names: tuple[str, ...]
    policy: Floats
    """LSPI's weights: stages x (`policy_names`, then a constant)."""
    viewer: Viewer
    diagonal_deg: float
    """How large the training images were shown."""
    images: tuple[str, ...]
    """The images that it was trained on."""

    @property
    def policy_names(self) -> tuple[str, ...]:
        return feature_names(self.cue_names, superpixels=self.recipe.preset != "default")

    def as_in_training(self, size: Size) -> Degree:
        """Return the degree of an image that is shown as large as the training images were."""
        px_per_degree = float(np.hypot(*size)) / self.diagonal_deg
        return px_per_degree, px_per_degree

    def save(self, path: Path | str) -> None:
        arrays = {
            "preset": self.recipe.preset,
            "semantics": self.recipe.semantics,
            "cue_names": self.cue_names,
            "policy": self.policy,
            "viewer": self.viewer.weights,
            "duration_weights": self.viewer.duration_weights,
            "duration_spread": self.viewer.duration_spread,
            "habit_gain": self.viewer.history_gain,
            "focus": self.viewer.focus,
            "diagonal_deg": self.diagonal_deg,
            "images": self.images,
        }
        save_arrays(Path(path), arrays, FORMAT, "scanpath_format")

    @classmethod
    def load(cls, path: Path | str) -> "Model":
        try:
            stored = load_arrays(Path(path), FORMAT, "scanpath_format")
            cue_names = tuple(stored["cue_names"].tolist())
            viewer = Viewer(
                weights=stored["viewer"],
                duration_weights=stored["duration_weights"],
                duration_spread=float(stored["duration_spread"]),
                cue_count=len(cue_names),
                history_gain=float(stored["habit_gain"]),
                focus=float(stored.get("focus", _FOCUS_OF_FORMAT_1)),
            )
            model = cls(
                recipe=Recipe(stored["preset"].item(), stored["semantics"].item()),
                cue_names=cue_names,
                policy=stored["policy"],
                viewer=viewer,
                diagonal_deg=float(stored["diagonal_deg"]),
                images=tuple(stored["images"].tolist()),
            )
            model._check()
        except OSError as error:
            raise GazegraphError(
                f'the model "{path}" cannot be opened ({error.strerror}). Check its name.'
            ) from error
        except DAMAGE as error:
            raise GazegraphError(
                f'"{path}" is no scanpath model, or is damaged. '
                "Give a file that gazegraph scanpath train wrote."
            ) from error
        return model

    @staticmethod
    @cache
    def shipped(semantic: bool) -> "Model":
        return Model.load(SHIPPED / ("semantic.npz" if semantic else "plain.npz"))

    @classmethod
    def named(cls, name: str) -> "Model":
        """Return the shipped model "plain" or "semantic", or else the file of this name."""
        if name in ("plain", "semantic") and not Path(name).is_file():
            return cls.shipped(semantic=name == "semantic")
        return cls.load(name)

    def _check(self) -> None:
        for weights, shape in (
            (self.policy, (STAGES, len(self.policy_names) + 1)),
            (
                self.viewer.weights,
                (STAGES, len(self.cue_names) + len(history_names(self.cue_names))),
            ),
            (self.viewer.duration_weights, (DURATION_CUES,)),
        ):
            if weights.shape != shape or not np.isfinite(weights).all():
                raise ValueError("the weights do not fit the cues")
