"""The Builder routine for the gaze check. It only writes a call to `runtime.check_gaze`."""

from pathlib import Path
from typing import Any, ClassVar

from psychopy.experiment.routines import BaseStandaloneRoutine

from psychopy_gazegraph.builder import fields


class GazeCheckRoutine(BaseStandaloneRoutine):  # type: ignore[misc]
    categories: ClassVar = ["Eyetracking"]
    targets: ClassVar = ["PsychoPy"]
    plugin = fields.PLUGIN
    iconFile = Path(__file__).parent / "icons" / "gaze_check.png"
    iconSVG = iconFile.with_suffix(".svg")
    tooltip = "Gaze check: measure an LSL tracker's accuracy, and correct its drift"

    def __init__(self, exp: Any, name: str = "gazeCheck") -> None:
        super().__init__(exp, name=name)
        self.type = "GazeCheck"
        del self.params["stopVal"], self.params["stopType"]
        own = {
            "targets": fields.choice(["5", "1", "9"], "Targets", "How many to show.", "Basic"),
            "targetTime": fields.number(
                1.2, "Time on each (s)", "The second half counts.", "Basic"
            ),
            "correct": fields.switch(
                False, "Correct drift", "Shift later gaze by the error that targets share.", "Basic"
            ),
        } | fields.session_fields()
        self.params |= own
        self.order = ["name", *own]

    def writeInitCode(self, buff: Any) -> None:
        fields.write_session(self.exp, buff)

    def writeMainCode(self, buff: Any) -> None:
        buff.writeIndentedLines(
            f"{self.name} = gazegraph_runtime.check_gaze(\n"
            f"    {fields.SESSION}, thisExp, {self.name!r},\n"
            f"    targets=int({self.params['targets']}),\n"
            f"    target_s={self.params['targetTime']}, correct={self.params['correct']},\n"
            "    stop=lambda: defaultKeyboard.getKeys(keyList=['escape']),\n"
            ")\n"
            f"if {self.name}.stopped:\n"
            "    endExperiment(thisExp, win=win)\n"
            "    return\n"
        )
