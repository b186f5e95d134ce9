"""Which cues a model uses, and how an image becomes its field."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from gazegraph._utils.arrays import Floats32
from gazegraph._utils.progress import Progress, no_progress
from gazegraph.cues.backbone import ModelUnavailable
from gazegraph.cues.cache import compute_missing, require_cues
from gazegraph.cues.maps import ATTRIBUTES, Cues
from gazegraph.errors import GazegraphError
from gazegraph.images import Picture
from gazegraph.scanpath.field import Degree, Field, grid_field
from gazegraph.scanpath.names import Preset, Semantics
from gazegraph.scanpath.objects import appearance_of
from gazegraph.scanpath.paper.objects import Masks, detected, region_centres
from gazegraph.scanpath.pixels import density_maps

_NEEDS_MASKS = "this model needs the images' masks."
_DETECTORS: dict[str, dict[str, tuple[str, ...]]] = {
    "detectors": {"face": ("face",), "head": ("head",), "person": ("person",)},
    "detr": {"face": ("face",), "detr": ("person", "car")},
}


def have_maps(pictures: list[Picture], progress: Progress = no_progress) -> bool:
    """Compute the missing cue maps, or else warn that these images must all do without."""
    try:
        compute_missing(pictures, progress)
    except ModelUnavailable as error:
        logging.getLogger("gazegraph").warning("%s Until then a weaker model is used.", error)
        return False
    return True


@dataclass(frozen=True)
class Recipe:
    preset: Preset
    semantics: Semantics

    def __post_init__(self) -> None:
        for name, choices in (("preset", Preset), ("semantics", Semantics)):
            if getattr(self, name) not in get_args(choices):
                known = ", ".join(get_args(choices))
                raise GazegraphError(f'{name} is "{getattr(self, name)}". Choose from {known}.')
        if self.preset == "default" and self.semantics not in ("maps", "none"):
            raise GazegraphError(
                f"the default model does not use {self.semantics}. Add --preset paper."
            )

    def __str__(self) -> str:
        return (
            f"{self.preset} with {'no semantics' if self.semantics == 'none' else self.semantics}"
        )

    def masks_in(self, folder: Path | None) -> Masks | None:
        if folder is not None and self.semantics != "masks":
            raise GazegraphError(f"this model ({self}) does not use masks. Leave out --masks.")
        return None if folder is None else Masks(folder)

    @classmethod
    def best(
        cls,
        preset: Preset,
        pictures: list[Picture],
        has_masks: bool,
        progress: Progress = no_progress,
    ) -> "Recipe":
        """Return the preset with the best semantic cues that can be had for all `pictures`."""
        if has_masks:
            return cls(preset, "masks")
        if preset == "paper-judd":
            from gazegraph.detect.detr import is_installed

            return cls(preset, "detr" if is_installed() else "detectors")
        if have_maps(pictures, progress):
            return cls(preset, "maps")
        return cls(preset, "none" if preset == "default" else "detectors")

    def field(
        self,
        picture: Picture,
        px_per_degree: Degree,
        masks: Masks | None = None,
        cues: Cues | None = None,
    ) -> Field:
        """Compute an image's field. `cues` are its cue maps, if they are at hand."""
        cues = (cues or require_cues(picture)) if self.semantics == "maps" else None
        if self.preset != "default":
            return self._paper_field(picture, px_per_degree, masks, cues.maps if cues else {})
        if cues is None:
            return grid_field(density_maps(picture.load()), picture.size, px_per_degree)
        return grid_field(cues.maps, picture.size, px_per_degree, appearance_of(cues))

    def _paper_field(
        self, picture: Picture, degree: Degree, masks: Masks | None, maps: dict[str, Floats32]
    ) -> Field:
        from gazegraph.scanpath.paper.superpixels import paper_field

        pixels, whole = picture.load(), {}
        if self.semantics == "maps":
            objects = {name: region_centres(maps[name] > 0.5) for name in ATTRIBUTES}
            whole = {"fixation density": maps["density"], "first fixations": maps["density_first"]}
        elif self.semantics != "masks":
            objects = detected(pixels, _DETECTORS.get(self.semantics, {}))
        elif masks is None:
            raise GazegraphError(
                f"{_NEEDS_MASKS} Give masks=Masks(folder).", f"{_NEEDS_MASKS} Give --masks DIR."
            )
        else:
            objects = masks.objects(picture)
        return paper_field(pixels, degree, objects, whole, self.preset == "paper-judd")
