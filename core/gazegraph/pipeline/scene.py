"""An image with all its viewings, and the ROIs pooled over them."""

from dataclasses import dataclass, field

from gazegraph.images import Picture
from gazegraph.inputs import Detection, Verdict
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.graph import RoiGraph


@dataclass
class Scene:
    image: str
    picture: Picture | None
    pool: RoiGraph
    viewings: list[Viewing]
    verdict: Verdict | None = None
    detections: tuple[Detection, ...] = ()
    labels: dict[int, str] = field(default_factory=dict)
    """What the detectors saw in each pooled ROI."""

    @property
    def size(self) -> tuple[float, float] | None:
        return self.pool.size

    @property
    def px_per_degree(self) -> tuple[float, float]:
        return self.pool.px_per_degree
