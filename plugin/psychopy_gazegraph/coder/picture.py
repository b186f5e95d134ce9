"""One picture of a trial, as the frame loop sees it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from gazegraph.geometry import IDENTITY, Affine, inverted, mapped
from gazegraph.inputs import Detection, Verdict
from gazegraph.pipeline.clip_views import rois_now
from gazegraph.pipeline.defined_rois import as_clip
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.graph import Transitions
from gazegraph.rois.snapshot import Roi
from psychopy_gazegraph.coder.following import Followed
from psychopy_gazegraph.coder.position import Position

if TYPE_CHECKING:
    from psychopy_gazegraph.coder.session import GazeSession
    from psychopy_gazegraph.coder.trial import Trial


class TrialPicture:
    """What `trial["name"]` gives. A trial with one picture has all this itself."""

    def __init__(self, session: "GazeSession", trial: "Trial", name: str | None) -> None:
        """With None for `name` it is no picture, and pixels are the screen's."""
        self._session, self._consumer, self._display = session, session.consumer, session.display
        self._trial, self._name, self._running = trial, name, session.running
        self._stimuli: Mapping[Any, Followed] = trial.screen.stimuli

    @property
    def viewing(self) -> Viewing | None:
        """The pipeline's side of the picture, once gaze has reached its onset."""
        return None if self._name is None else self._trial.viewings.get(self._name)

    @property
    def placement(self) -> Affine:
        if self._name is None:
            return IDENTITY
        screen = self._trial.screen
        if (followed := screen.stimuli.get(self._name)) and followed.placement:
            return followed.placement
        return screen.pictures[self._name].affine if self._name in screen.pictures else IDENTITY

    @property
    def gaze(self) -> Position | None:
        """The newest gaze in image pixels, which may lie off the image. None when it is lost."""
        followed = self._stimuli.get(self._name)  # `placement` in short, as it is read each frame
        return self._running.gaze((followed and followed.placement) or self.placement)

    def to_window(self, x: float, y: float) -> tuple[float, float]:
        """Turn image pixels into the window's `pix`, to draw at gaze or at an ROI."""
        return self._display.to_window(*mapped(inverted(self.placement), x, y))

    @property
    def current_roi(self) -> int | None:
        """The id of the discovered ROI that gaze is in."""
        live = self._trial.live
        if not (live and self._consumer.gaze and (found := live.discovered)):
            return None
        (viewing, roi), _ = found
        own = viewing.slot == self._trial.slot and self._name in (None, viewing.stimulus.name)
        return roi if own else None

    @property
    def current_pooled_roi(self) -> int | None:
        """The id among `pooled_rois` of the ROI that gaze is in."""
        live = self._trial.live
        if self.current_roi is None or not (live and (found := live.discovered)):
            return None
        (viewing, _), _ = found
        return self._session.pools.current(viewing)

    def graph(self) -> tuple[tuple[Roi, ...], Transitions]:
        """Return `rois` and `transitions`, as they were at one and the same moment."""
        self._trial.wait()
        with self._consumer.lock:
            viewing = self.viewing and self._trial.whole(self.viewing)
            if viewing is None:
                return (), {}
            rois, transitions = viewing.graph.rois, dict(viewing.graph.transitions)
            moving = viewing.graph.snapshot() if as_clip(viewing) else None
        return rois_now(viewing, moving, self._consumer.now()) if moving else rois, transitions

    @property
    def rois(self) -> tuple[Roi, ...]:
        """The ROIs discovered in this viewing."""
        return self.graph()[0]

    @property
    def transitions(self) -> dict[tuple[int, int], int] | dict[tuple[str, str], int]:
        """How often gaze went between this viewing's ROIs, by (source, target)."""
        return self.graph()[1]

    @property
    def pooled_rois(self) -> tuple[Roi, ...]:
        """The image's ROIs over this viewing, the session's earlier ones and `pool_from`.

        Straight after a trial on the same image there are none for a few frames.
        """
        trial, pools = self._trial, self._session.pools
        trial.wait()
        between_frames = trial.onset_s is None or trial.offset_s is not None
        if viewing := self.viewing:
            return pools.rois(viewing, wait=between_frames)
        shown = None if self._name is None else trial.screen.pictures.get(self._name)
        return pools.ahead(shown, wait=between_frames) if shown else ()

    @property
    def detections(self) -> tuple[Detection, ...]:
        """What the detectors have found at the ROIs so far."""
        return self.viewing.detections if self.viewing else ()

    @property
    def verdict(self) -> Verdict | None:
        """Action or non-action, by this viewing so far. None before its first gaze."""
        self._trial.wait()
        viewing = self.viewing
        return self._session.scene.verdict(viewing) if viewing else None
