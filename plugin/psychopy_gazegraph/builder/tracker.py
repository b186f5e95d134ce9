"""The entry "LSL (gazegraph)" among the eye trackers of Builder's experiment settings."""

from typing import Any

from psychopy_gazegraph.builder.fields import tracker_fields

try:
    from psychopy.experiment.components.settings.eyetracking import EyetrackerBackend
except ImportError:  # PsychoPy 2024 takes no entries, and an error would unload the whole plugin
    EyetrackerBackend = object


class LslEyetrackerBackend(EyetrackerBackend):  # type: ignore[misc]
    label = "LSL (gazegraph)"
    key = "eyetracker.lsl.EyeTracker"
    needsFullscreen = False
    needsCalibration = False

    @classmethod
    def getParams(cls) -> tuple[dict[str, Any], list[str]]:
        params = {f"lsl_{name}": field for name, field in tracker_fields("Eyetracking").items()}
        return params, list(params)

    @classmethod
    def writeDeviceCode(cls, inits: dict[str, Any], buff: Any) -> None:
        options = ", ".join(f"{name}={inits[f'lsl_{name}']}" for name in tracker_fields(""))
        buff.writeIndentedLines(
            "from psychopy_gazegraph.iohub.config import builder_config\n"
            f"ioConfig[{cls.key!r}] = builder_config(win, {options})\n"
        )
