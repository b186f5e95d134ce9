"""Runs the scene models over a study's images: verdicts, detections and the ROIs' labels."""

from gazegraph.scene import describe
from gazegraph.scenes import Scene


def understand(scene: Scene, compute_cues: bool = False) -> None:
    """Fill in what the models make of the pooled gaze, and of each viewing alone."""
    found = describe(scene, compute_cues=compute_cues)
    scene.verdict, scene.detections, scene.labels = found.verdict, found.detections, found.labels
    for viewing, verdict in zip(scene.viewings, found.verdicts, strict=True):
        viewing.verdict = verdict
