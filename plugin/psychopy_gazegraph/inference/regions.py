"""Detections as the defined ROIs of a trial under way."""

from collections.abc import Collection, Iterable
from itertools import count

from gazegraph.inputs import Detection
from gazegraph.rois.regions import Region, rectangle


class DetectedRegions:
    """An object becomes an ROI when it is first found, and then keeps its name and its box."""

    def __init__(self) -> None:
        self._known: list[tuple[str, Region]] = []

    def add(self, detections: Iterable[Detection], taken: Collection[str]) -> list[Region]:
        """Return ROIs for the objects that are new, under names that are not `taken`."""
        before = len(self._known)
        for box in detections:
            centre = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
            if any(label == box.label and old.contains(*centre) for label, old in self._known):
                continue
            used = {*taken, *(old.name for _, old in self._known)}
            name = next(name for n in count(1) if (name := f"{box.label}_{n}") not in used)
            region = rectangle(name, box.x0, box.y0, box.x1 - box.x0, box.y1 - box.y0)
            self._known.append((box.label, region))
        return [region for _, region in self._known[before:]]
