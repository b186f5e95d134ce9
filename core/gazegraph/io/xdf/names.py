"""The names in a recording, and the classes and fields that they stand for.

The names on the left belong to the file format and never change. When a class or a field is
renamed, only the right side follows. A field is written `stored=attribute` where the two differ.
"""

from typing import NamedTuple

from gazegraph import inputs
from gazegraph.geometry import Screen, Stimulus
from gazegraph.io.xdf import layout
from gazegraph.rois.regions import Region
from gazegraph.rois.tracks import Keyframe, Track
from gazegraph.settings import Settings, StreamOptions

_NAMES: dict[str, tuple[type, str]] = {
    # The header
    "Setup": (
        layout.Setup,
        "screen settings options observer pools notes format release first_trial",
    ),
    "Screen": (Screen, "size_px px_per_degree"),
    "Settings": (Settings, "radius_deg binning min_fixation_s max_blink_s fixations"),
    "StreamOptions": (
        StreamOptions,
        "stream markers profile coordinates eye fixations trial_start trial_end placement",
    ),
    # The journal's entries
    "Rows": (layout.Rows, "stream start stop offset_s"),
    "Flush": (layout.Flush, "stream"),
    "Marker": (layout.Marker, "time_s text messages"),
    "Checkpoint": (layout.Checkpoint, "counts"),
    "Restart": (inputs.Restart, ""),
    "Silence": (inputs.Silence, "time_s"),
    "TrialStart": (
        inputs.TrialStart,
        "time_s stimulus observer trial slot regions variables onsets_known stimuli tracks",
    ),
    "TrialEnd": (inputs.TrialEnd, "time_s slot"),
    "Mark": (inputs.Mark, "time_s text"),
    "RegionChange": (inputs.RegionChange, "time_s name region slot on"),
    "StimulusOn": (inputs.StimulusOn, "time_s stimulus slot tracks variables"),
    "StimulusOff": (inputs.StimulusOff, "time_s name slot"),
    "Moves": (inputs.Moves, "time_s of names placements slot"),
    "ClipTime": (inputs.ClipTime, "time_s media_s playing name slot frame"),
    "Screenshot": (inputs.Screenshot, "time_s rect jpeg"),
    "ImageMove": (inputs.ImageMove, "time_s stimulus slot"),
    "Fault": (inputs.Fault, "time_s kind lost_s"),
    "Lags": (inputs.Lags, "time_s earlier_ms lags_ms shift_s doubtful"),
    "GazeCheck": (inputs.GazeCheck, "time_s accuracy_deg shift_px error_px"),
    "Finding": (inputs.Finding, "time_s trial=viewing detections verdict"),
    # Their parts
    "Stimulus": (
        Stimulus,
        "image size rect rotation_deg flip path file_bytes upright shear name kind digest outline",
    ),
    "Track": (Track, "name keyframes on where"),
    "Keyframe": (Keyframe, "time_s region glides follows"),
    "Region": (Region, "name shape points runs"),
    "Detection": (inputs.Detection, "label x0 y0 x1 y1 score"),
    "Verdict": (inputs.Verdict, "p_action verdict model pair"),
}


class Stored(NamedTuple):
    name: str
    attributes: dict[str, str]
    """The class's attribute for each stored field."""


CLASSES = {name: kind for name, (kind, _) in _NAMES.items()}
STORED = {
    kind: Stored(name, {field.split("=")[0]: field.split("=")[-1] for field in fields.split()})
    for name, (kind, fields) in _NAMES.items()
}
