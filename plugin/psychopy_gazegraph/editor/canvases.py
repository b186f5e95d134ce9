"""What ROIs can be drawn on: each image and clip, and the screen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gazegraph._utils.spelling import loosely, natural
from gazegraph.drawing import screen as screen_drawing
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Point, Screen, Stimulus
from gazegraph.images import ImageFolder, Picture
from gazegraph.images.finding import file_of
from gazegraph.images.names import UNKNOWN_SCREEN, image_stem, is_clip, same_image
from gazegraph.io.regions import SCREEN
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.report.assets import Shown
from gazegraph.study.study import Study
from psychopy_gazegraph.editor.sheet import Place, Row, as_text

if TYPE_CHECKING:
    from gazegraph.clips.clip import Clip

THE_SCREEN = "(the screen)"
EVERY_IMAGE = ""


@dataclass(eq=False)
class Canvas:
    name: str
    path: Path | None
    screen: Screen
    scenes: list[Scene] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)

    @property
    def is_screen(self) -> bool:
        return self.name == THE_SCREEN

    @cached_property
    def clip(self) -> "Clip | None":
        if not (self.path and is_clip(self.path)):
            return None
        from gazegraph.clips.clip import open_clip

        return open_clip(self.path)

    @cached_property
    def picture(self) -> Shown | None:
        if self.is_screen and self.trials:
            trial = next((t for t in self.trials if t.screenshot), self.trials[0])
            pictures = {v: scene.picture for scene in self.scenes for v in scene.viewings}
            onsets_s = (viewing.periods[0][0] for viewing in trial.stimuli)
            shown_s = max(onsets_s, key=lambda s: sum(v.was_on(s) for v in trial.viewings))
            return screen_drawing.screen_picture(trial, shown_s, pictures.get)
        seen = next((scene.picture for scene in self.scenes if scene.picture), None)
        return seen or (Picture(self.path) if self.path and not is_clip(self.path) else None)

    @cached_property
    def size(self) -> tuple[float, float]:
        """In the pixels that ROIs are given in, which the recordings know best."""
        if self.is_screen and self.trials:
            return screen_drawing.screen_box(self.trials[0])[2:]
        if size := next((scene.size for scene in self.scenes if scene.size), None):
            return size
        if self.clip or isinstance(self.picture, Picture):
            return (self.clip or self.picture).size  # type: ignore[union-attr]
        if self.trials:
            return screen_drawing.screen_box(self.trials[0])[2:]
        return self.screen.require_size_px()

    @cached_property
    def degree_px(self) -> Point | None:
        """Without recordings, an image is taken to be shown at its own size."""
        if self.scenes and not self.is_screen:
            return self.scenes[0].px_per_degree
        each = [trial.px_per_degree for trial in self.trials]
        px = float(np.median(each)) if each else self.screen.px_per_degree
        return (px, px) if px else None

    def require_degree_px(self) -> Point:
        if self.degree_px is None:
            raise GazegraphError(
                "the size of a degree is unknown. Start the editor with recordings of this image, "
                "or with --px-per-degree."
            )
        return self.degree_px

    @property
    def stimulus(self) -> Stimulus:
        size = round(self.size[0]), round(self.size[1])
        kind = "clip" if is_clip(self.name) else "image"
        return Stimulus(self.name, size, path=str(self.path or ""), kind=kind)  # type: ignore[arg-type]

    @property
    def cells(self) -> dict[str, str]:
        """What makes a row hold here."""
        return (
            {"stimulus": SCREEN, "image": ""} if self.is_screen else {"image": as_text(self.name)}
        )


class Canvases(dict[str, Canvas]):
    """By name, in natural order."""

    def __init__(
        self, images: ImageFolder | None, study: Study | None, screen: Screen, rows: Iterable[Row]
    ) -> None:
        files = {images.name(path): path for path in images.files} if images else {}
        found = {name: Canvas(name, path, screen) for name, path in files.items()}
        by_path = {canvas.path: canvas for canvas in found.values()}
        scenes, trials = ([*study.scenes.values()], study.all_trials) if study else ([], [])
        named = [s for s in scenes if s.image and not s.image.startswith(UNKNOWN_SCREEN)]
        for scene in named:
            path = file_of(scene.viewings[0].stimulus, images)
            canvas = by_path.get(path) or found.setdefault(
                scene.image, Canvas(scene.image, path, screen)
            )
            canvas.scenes.append(scene)
            canvas.trials = list(dict.fromkeys(canvas.trials + scene.trials))
        wanted = len(named) < len(scenes) or not all(trial.is_one_image for trial in trials)
        wanted |= any(loosely(row.subject.stimulus) == SCREEN for row in rows)
        super().__init__(sorted(found.items(), key=lambda item: natural(item[0].casefold())))
        if wanted and (trials or screen.size_px):
            self[THE_SCREEN] = Canvas(THE_SCREEN, None, screen, scenes, trials)
        self._by_stem = defaultdict(list)
        for name in found:
            self._by_stem[image_stem(name)].append(name)
        self._homes: dict[Place, tuple[str, ...]] = {}

    def __missing__(self, name: str) -> Canvas:
        raise GazegraphError(f'there is no image "{name}" here.')

    def homes(self, place: Place) -> tuple[str, ...]:
        """Return the names of the canvases that a row is for, or just `EVERY_IMAGE`."""
        if place not in self._homes:
            image, stimulus = place
            name = image or stimulus
            own = tuple(n for n in self._by_stem[image_stem(name)] if same_image(name, n))
            if not image and loosely(stimulus) == SCREEN:
                self._homes[place] = (THE_SCREEN,) if THE_SCREEN in self else ()
            else:
                self._homes[place] = own if image or own else (EVERY_IMAGE,)
        return self._homes[place]

    def rows_on(self, canvas: Canvas, rows: Sequence[Row]) -> list[Row]:
        wanted = {canvas.name} if canvas.is_screen else {canvas.name, EVERY_IMAGE}
        places = {row.place for row in rows}
        here = {place for place in places if not wanted.isdisjoint(self.homes(place))}
        return [row for row in rows if row.place in here and not row.skipped]
