"""A study as training material: each image's field, with the fixations that fell on it."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from gazegraph._utils.arrays import Bools
from gazegraph._utils.progress import Progress, no_progress
from gazegraph._utils.wording import quoted
from gazegraph.errors import GazegraphError
from gazegraph.scanpath.field import Field
from gazegraph.scanpath.names import Preset, Semantics
from gazegraph.scanpath.recipe import Recipe
from gazegraph.scanpath.recorded import Recorded, recorded_paths
from gazegraph.study.study import Study


@dataclass(frozen=True)
class Examples:
    recipe: Recipe
    fields: list[Field]
    recorded: list[Recorded]

    @classmethod
    def of(
        cls,
        study: Study,
        preset: Preset = "default",
        semantics: Semantics | None = None,
        masks: Path | None = None,
        progress: Progress = no_progress,
    ) -> "Examples":
        """Compute the cues. What is left out is told in the study's notes."""
        recorded = _usable(study)
        pictures = [seen.require_picture() for seen in recorded]
        recipe = (
            Recipe(preset, semantics)
            if semantics
            else Recipe.best(preset, pictures, bool(masks), progress)
        )
        folder = recipe.masks_in(masks)
        fields = [
            recipe.field(seen.require_picture(), seen.px_per_degree, folder)
            for seen in progress(recorded, "Computing cues", len(recorded))
        ]
        for field, seen in zip(fields, recorded, strict=True):
            if field.names != fields[0].names:
                raise GazegraphError(
                    f'the masks of "{seen.image}" and "{recorded[0].image}" hold different kinds '
                    "of object. Save all masks with 8 bits, or all with 16."
                )
        varies = np.any([np.ptp(field.cues, axis=1) > 1e-6 for field in fields], axis=0)
        if flat := [name for name, flag in zip(fields[0].names, varies, strict=True) if not flag]:
            study.notes.append(f"these cues never vary, and are of no use: {', '.join(flat)}.")
        return cls(recipe, fields, recorded)

    def split(self, pattern: str | None, one_in: int) -> tuple["Examples", "Examples"]:
        """Return a training and a test part, which share no image.

        The test images match `pattern`, or else are one in so many, the same on every run.
        """
        count = len(self.recorded)
        tested = np.random.default_rng(0).permutation(count) < count // one_in
        if pattern is not None:
            tested = np.array(
                [fnmatchcase(s.image.lower(), pattern.lower()) for s in self.recorded]
            )
            if tested.all() or not tested.any():
                raise GazegraphError(
                    f'--test-images "{pattern}" matches {"every" if tested.any() else "no"} image. '
                    f'Give a pattern for some of the names, such as "{self.recorded[0].image}".'
                )
        return self._part(~tested), self._part(tested)

    def _part(self, chosen: Bools) -> "Examples":
        kept = np.flatnonzero(chosen).tolist()
        return Examples(
            self.recipe, [self.fields[i] for i in kept], [self.recorded[i] for i in kept]
        )


def _usable(study: Study) -> list[Recorded]:
    every = recorded_paths(study)
    found = [seen for seen in every if seen.picture]
    if not found:
        every[0].require_picture()
    if absent := [seen.image for seen in every if not seen.picture]:
        study.notes.append(f"left out, as the image was not found: {quoted(absent)}.")
    usable = [kept for seen in found if (kept := seen.on_image().by_gaze()).paths]
    total, inside = (sum(len(p) for seen in some for p in seen.paths) for some in (found, usable))
    if 2 * inside < total:
        raise GazegraphError(
            f"{total - inside} of {total} fixations lie off their image. If x and y are screen "
            "pixels, say where the images lay with --screen-px and --placement."
        )
    if inside < total:
        study.notes.append(f"{total - inside} of {total} fixations lie off their image: left out.")
    return usable
