"""The dialog fields that say how to reach the tracker, and the session that they add up to."""

from collections.abc import Iterator
from typing import Any

from psychopy.experiment import Param

from psychopy_gazegraph.package_folders import DISTRIBUTION
from psychopy_gazegraph.psychopy_version import psychopy_before, too_old

PLUGIN = DISTRIBUTION
SESSION = "gazegraph_session"
"""The session's name in the script, for Code components."""
IMPORT = "from psychopy_gazegraph.builder import runtime as gazegraph_runtime\n"


def text(value: str, label: str, hint: str, categ: str, kind: str = "single", **more: Any) -> Any:
    """Return a field whose content stays text in the script, unless it begins with `$`."""
    return Param(value, "str", kind, label=label, hint=hint, categ=categ, canBePath=False, **more)


def choice(values: list[str], label: str, hint: str, categ: str) -> Any:
    return text(values[0], label, hint, categ, "choice", allowedVals=values)


def number(value: float | str, label: str, hint: str, categ: str) -> Any:
    return Param(value, "code", "single", label=label, hint=hint, categ=categ)


def switch(value: bool, label: str, hint: str, categ: str) -> Any:
    return Param(value, "bool", "bool", label=label, hint=hint, categ=categ)


def tracker_fields(categ: str) -> dict[str, Any]:
    """Return the fields for `StreamOptions`, by their names there."""
    return {
        "stream": text("", "Stream", "The LSL stream's name. Needed only if there are two.", categ),
        "profile": text("", "Profile", "A tracker profile or TOML file. Blank finds it.", categ),
        "coordinates": text(
            "", "Coordinates", "pixels, normalized, ... for a stream that does not say.", categ
        ),
        "eye": choice(["both", "left", "right"], "Eye", "Which eye to follow.", categ),
    }


def session_fields() -> dict[str, Any]:
    """Return the fields that hold for the whole experiment, by their names in `open_session`."""
    tab, once = "Session", " Set it in one gazegraph component; it holds for all."
    return tracker_fields("Tracker") | {
        "mouse": choice(
            ["in pilot mode", "never", "always"], "Mouse as tracker", "To try it out.", "Tracker"
        ),
        "observer": text("$expInfo.get('participant', '')", "Observer", "Who looks." + once, tab),
        "monitor": switch(False, "Open the monitor", "Live ROIs in a browser." + once, tab),
        "radius_deg": number("", "ROI radius (deg)", "Blank is the default." + once, tab),
        "rois": text("", "ROI file", "A table of ROIs for each image." + once, tab, "file"),
        "scenes": switch(True, "Scene models", "Verdicts and detections, live." + once, tab),
        "images": text("", "Image folder", "Gets the scene models ready first." + once, tab),
        "pool": switch(False, "Pool observers", "Start from earlier recordings." + once, tab),
    }


def elements(exp: Any) -> Iterator[Any]:
    """Give the experiment's gazegraph components and routines that read gaze."""
    for entry in exp.flow:
        parts = entry if isinstance(entry, list) else [entry]
        for part in parts:
            ours = getattr(part, "plugin", None) == PLUGIN and "stream" in part.params
            if ours and not part.params["disabled"]:
                yield part


def write_refusal(buff: Any, message: str) -> None:
    buff.writeOnceIndentedLines(IMPORT)
    buff.writeOnceIndentedLines(f"gazegraph_runtime.stop(win, {message!r})\n")


def write_session(exp: Any, buff: Any) -> None:
    """Write the one call that opens the session, from what any component has set.

    Every component's mistakes come before it, so that they leave no empty recording.
    """
    if refusal := too_old():
        write_refusal(buff, refusal)
    for part in elements(exp):
        if problem := getattr(part, "problem", None):
            write_refusal(buff, problem)
    lines = []
    for name, field in session_fields().items():
        default = str(field)
        chosen = {str(part.params[name]) for part in elements(exp)} - {default}
        if len(chosen) > 1:
            write_refusal(buff, f'two components differ in "{field.label}". Set it in only one.')
        if (value := min(chosen, default=default)) not in ("", "''", "None"):
            lines.append(f"    {name}={value},\n")
    buff.writeOnceIndentedLines(IMPORT)
    if psychopy_before("2025.1"):
        buff.writeOnceIndentedLines("runAtExit = gazegraph_runtime.at_exit_list(globals())\n")
    buff.writeOnceIndentedLines(
        f"{SESSION} = gazegraph_runtime.open_session(\n"
        f"    win, thisExp, runAtExit, PILOTING,\n{''.join(lines)})\n"
    )
