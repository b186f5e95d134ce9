"""Which reader a file needs. Each is a module here, imported only once it is needed."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gazegraph.coordinates import COORDINATES, coordinates_name
from gazegraph.io import source
from gazegraph.io.options import ReadOptions
from gazegraph.io.tabular.header import key
from gazegraph.io.tabular.spellings import respelled

PLAIN, BIDS, OWN_RECORDING = "tabular.plain", "bids.reading", "xdf.reader"
BY_SUFFIX = {
    ".xdf": "xdf",
    ".xdfz": "xdf",
    ".asc": "eyelink.asc",
    ".hdf5": "vendors.iohub",
    ".h5": "vendors.iohub",
    ".mat": "vendors.osie",
}
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".txt")
EEG = b"0       "
"""How a file in the European Data Format begins, which shares its suffix with EyeLink's."""
_STREAMS, _PATTERNS = ("stream", "markers", "profile"), ("trial_start", "trial_end")
_UNUSED = {
    PLAIN: ("plain tables", *_STREAMS, *_PATTERNS),
    BIDS: ("BIDS", *_STREAMS),
    OWN_RECORDING: ("gazegraph's own recordings", "stream", "markers"),
    "eyelink.asc": ("ASC files", *_STREAMS, "coordinates"),
    "eyelink.dataviewer": ("fixation reports", *_STREAMS, *_PATTERNS, "coordinates", "eye"),
    "vendors.iohub": ("ioHub's files", *_STREAMS),
    "vendors.osie": ("OSIE's file", *_STREAMS, *_PATTERNS, "coordinates", "eye"),
    "vendors.gazepoint": ("Gazepoint's exports", *_STREAMS, *_PATTERNS, "coordinates"),
    "vendors.neon": ("Neon's exports", *_STREAMS, *_PATTERNS, "eye", "columns"),
    "vendors.smi": ("SMI's exports", *_STREAMS, "coordinates"),
    "vendors.tobii": ("Tobii's exports", *_STREAMS, *_PATTERNS, "coordinates"),
}
"""What each reader's files are called, and the options that mean nothing to it."""
_BY_COLUMN = {
    "current_fix_x": "eyelink.dataviewer",
    "fpogx": "vendors.gazepoint",
    "bpogx": "vendors.gazepoint",
    "gaze_detected_on_surface": "vendors.neon",
    "fixation_detected_on_surface": "vendors.neon",
    "gaze_detected_in_reference_image": "vendors.neon",
    "fixation_detected_in_reference_image": "vendors.neon",
    "norm_pos_x": "scene_camera",
    "gaze_x_px": "scene_camera",
    "fixation_x_px": "scene_camera",
}


def of_file(path: Path) -> str:
    """Return the reader that a file's name calls for, or the empty string for a table."""
    if path.name.lower().endswith("_physio.tsv.gz"):
        return BIDS
    return BY_SUFFIX.get(source.suffix(path), "")


def of_head(head: bytes) -> str:
    """Return the reader for a file that was renamed, as ASC is to `.txt`, or the empty string."""
    return BY_SUFFIX[".asc"] if head.startswith(b"** CONVERTED FROM") else ""


def of_table(keys: Sequence[str], columns: Mapping[str, str]) -> str:
    """Return the reader for a table with this header, or the empty string."""
    own = {key(ours): key(theirs) for ours, theirs in columns.items()}
    is_plain = all(own.get(axis, axis) in keys for axis in "xy")
    if "type" in keys and any(column.endswith("_por_x_px") for column in keys):
        return "vendors.smi"
    if is_plain and ("x" in own or "y" in own):
        return PLAIN
    if any(column.startswith("recording_timestamp") for column in keys):
        return "vendors.tobii"
    if is_plain:
        return PLAIN
    vendor = next((name for column, name in _BY_COLUMN.items() if column in keys), "")
    from_pupil_labs = "recording_id" in keys or "norm_pos_x" in keys or "azimuth_deg" in keys
    if vendor and (vendor != "scene_camera" or from_pupil_labs):
        return vendor
    spelled = [*keys, *respelled(keys)]
    return PLAIN if all(own.get(axis, axis) in spelled for axis in "xy") else ""


def unused_options(reader: str, options: ReadOptions) -> list[str]:
    """Return a note for each option that was given, and that this reader has no use for."""
    what, *names = _UNUSED.get(reader, ("",))
    given = (name for name in names if getattr(options, name) != getattr(ReadOptions(), name))
    return [f"--{name.replace('_', '-')} is not used for {what}." for name in given]


def overruled_coordinates(what: str, stated: str, options: ReadOptions) -> list[str]:
    """Return a note, if a file states other coordinates than the user gave."""
    if not options.coordinates or coordinates_name(options.coordinates) == stated:
        return []
    return [f"--coordinates is not used for {what}, as it says that it has {COORDINATES[stated]}."]
