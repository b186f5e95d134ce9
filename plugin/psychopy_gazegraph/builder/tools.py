"""The Builder routine that runs a `gazegraph` command, for those who use no terminal.

A button on Builder's ribbon would not do: in Studio, its entry point stops every script.
"""

from pathlib import Path
from typing import Any, ClassVar, get_args

from psychopy.experiment.routines import BaseStandaloneRoutine

from psychopy_gazegraph.builder import fields, tasks
from psychopy_gazegraph.launch import Example

_USED_BY = {
    "example": [tasks.EXAMPLE],
    "images": [tasks.CHECK, tasks.DRAW, tasks.REPORT, tasks.REPLAY],
    "data": [tasks.CHECK, tasks.DRAW, tasks.REPORT, tasks.REPLAY],
    "rois": [tasks.DRAW, tasks.REPORT, tasks.REPLAY],
    "more": [task for task in tasks.TASKS if task != tasks.TERMINAL],
}


class GazeToolsRoutine(BaseStandaloneRoutine):  # type: ignore[misc]
    categories: ClassVar = ["Eyetracking"]
    targets: ClassVar = ["PsychoPy"]
    plugin = fields.PLUGIN
    iconFile = Path(__file__).parent / "icons" / "gaze_tools.png"
    iconSVG = iconFile.with_suffix(".svg")
    tooltip = "Gaze tools: check the computer, copy an example, draw ROIs or make the report"

    def __init__(self, exp: Any, name: str = "gazeTools") -> None:
        super().__init__(exp, name=name)
        self.type = "GazeTools"
        del self.params["stopVal"], self.params["stopType"]
        tab, examples = "Basic", list(get_args(Example))
        instead = "With this routine in the flow, Run does the task in place of the experiment."
        more = "As in --compare group. For Other command, the whole command."
        own = {
            "task": fields.choice(list(tasks.TASKS), "Task", instead, tab),
            "example": fields.choice(examples, "Example", "It goes beside this file.", tab),
            "images": fields.text("", "Image folder", 'Blank is "images".', tab),
            "data": fields.text("", "Data folder", 'Blank is "data".', tab),
            "rois": fields.text("", "ROI file", 'Blank is "rois.csv".', tab),
            "more": fields.text("", "More options", more, tab),
        }
        self.params |= own
        self.order = ["name", *own]
        self.depends += [
            {"dependsOn": "task", "condition": f"in {used_by}", "param": param}
            | {"true": "enable", "false": "disable"}
            for param, used_by in _USED_BY.items()
        ]

    def writePreCode(self, buff: Any) -> None:
        """This comes before the script opens its dialog or its window."""
        given = {name: str(self.params[name].val).strip() for name in ("task", *_USED_BY)}
        if any(part.name for part in fields.elements(self.exp)):
            note = f'The experiment does not run while "{self.name}" is in its flow.'
            buff.writeIndentedLines(f"print({note!r})\n")
        buff.writeIndentedLines(
            "from psychopy_gazegraph.cli.from_builder import run_task\n"
            f"run_task(__file__, **{given!r})\n"
        )
