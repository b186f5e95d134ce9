"""The Builder component. It only writes calls to `runtime.Watcher`."""

from pathlib import Path
from typing import Any, ClassVar

from psychopy.experiment.components import BaseComponent

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.builder import fields
from psychopy_gazegraph.builder.names import table_names

_STIMULI = ("Image", "Movie", "Text", "Textbox", "Polygon", "Grating", "Button")
_MEDIA = {"Image": "image", "Movie": "movie"}
"""The field in which each of these components names its file."""
_ALSO_LOCATED = ("RegionOfInterest", "Progress")
_TIMED = ("Keyboard", "Mouse", "Sound", "Static", "Dots", "Slider", "Form")
"""What keeps a routine going that has no stimuli."""


class GazeGraphComponent(BaseComponent):  # type: ignore[misc]
    categories: ClassVar = ["Eyetracking"]
    targets: ClassVar = ["PsychoPy"]
    plugin = fields.PLUGIN
    iconFile = Path(__file__).parent / "icons" / "gazegraph.png"
    iconSVG = iconFile.with_suffix(".svg")
    tooltip = "Gaze graph: record LSL gaze on a routine, and find its regions of interest"

    def __init__(self, exp: Any, parentName: str, name: str = "gaze") -> None:
        super().__init__(exp, parentName, name=name, startVal="0", syncScreenRefresh=True)
        self.type = "GazeGraph"
        own = {
            "image": fields.text(
                "",
                "Stimuli",
                "Names of components, with commas. Blank is the whole routine.",
                "Basic",
            ),
            "names": fields.text(
                "",
                "Their names in the tables",
                "In the order of the stimuli, as in threat, neutral or $left_role, right_role. "
                "Blank keeps the components' names.",
                "Basic",
            ),
            "screenName": fields.text(
                "",
                "Screen name",
                "For a screen with no image. Those of one name are pooled.",
                "Basic",
            ),
            "shapes": fields.text(
                "", "Components as ROIs", "Names of visual components, with commas.", "Basic"
            ),
            "endOnLook": fields.switch(
                False, "End routine on a look", "End once gaze has stayed in an ROI.", "Basic"
            ),
            "endRoi": fields.text(
                "", "Look at ROI", "Its name. Blank is any that you define, else any.", "Basic"
            ),
            "lookTime": fields.number(0.5, "Look for (s)", "How long gaze must stay.", "Basic"),
            "overlay": fields.choice(
                ["in pilot mode", "never", "always"],
                "Draw gaze and ROIs",
                "The participant sees them too.",
                "Basic",
            ),
        } | fields.session_fields()
        self.params |= own
        self.order += own
        self.depends += [
            {"dependsOn": "endOnLook", "condition": "==True", "param": param}
            | {"true": "enable", "false": "disable"}
            for param in ("endRoi", "lookTime")
        ]

    def _listed(self, field: str) -> list[str]:
        return str(self.params[field].val).strip().lstrip("$").replace(",", " ").split()

    @property
    def _routine(self) -> list[Any]:
        return [c for c in self.exp.routines[self.parentName] if not c.params["disabled"]]

    def _stimuli(self) -> list[str]:
        """Return the components that were named or else the routine's own, its images first."""
        visual = (
            c for c in self._routine if c.type in _STIMULI and c.name not in self._listed("shapes")
        )
        return self._listed("image") or [
            c.name for c in sorted(visual, key=lambda c: c.type not in _MEDIA)
        ]

    @property
    def problem(self) -> str | None:
        where = f'"{self.name}" in the routine "{self.parentName}"'
        stimuli, shapes = self._stimuli(), self._listed("shapes")
        visual = [c.name for c in self._routine if "pos" in c.params]
        for name in (name for name in stimuli + shapes if name not in visual):
            choices = f"Name one of: {', '.join(visual)}." if visual else "It has none."
            return f'{where} finds no visual component "{name}". {choices}'
        for part in self._routine:
            if part.name in stimuli + shapes and part.type not in (*_STIMULI, *_ALSO_LOCATED):
                return f'{where} cannot locate "{part.name}". Cover it with a Polygon component.'
        given = str(self.params["names"].val).strip()
        from_loop = given.startswith("$")
        try:
            names = table_names("" if from_loop else given, stimuli, shapes) + shapes
        except GazegraphError as error:
            return f"for {where}, {error}"
        roi = str(self.params["endRoi"].val).strip() if self.params["endOnLook"] else ""
        from_file = any(part.params["rois"].val for part in fields.elements(self.exp))
        if roi and roi[0] != "$" and roi not in names and not (from_file or from_loop):
            return f'{where} has no ROI "{roi}". Add it to "Components as ROIs".'
        return None

    def writeInitCode(self, buff: Any) -> None:
        fields.write_session(self.exp, buff)
        buff.writeIndentedLines(
            f"{self.name} = gazegraph_runtime.Watcher(\n"
            f"    {fields.SESSION}, thisExp, runAtExit, {self.name!r},\n"
            f"    overlay=gazegraph_runtime.applies({self.params['overlay']}, PILOTING),\n)\n"
        )
        media = (c for c in self._routine if c.type in _MEDIA and c.name in self._stimuli())
        files = [str(part.params[_MEDIA[part.type]].val).strip() for part in media]
        loops = (part.loop for part in self.exp.flow if part.getType() == "LoopInitiator")
        tables = [str(p.val) for own in loops if (p := own.params.get("conditionsFile"))]
        buff.writeIndentedLines(
            f"gazegraph_runtime.prepare({fields.SESSION}, thisExp, {files}, {tables})\n"
        )

    def writeFrameCode(self, buff: Any) -> None:
        if self.problem:
            return
        stimuli, rois = (
            "{" + ", ".join(f"{name!r}: {name}" for name in own) + "}"
            for own in (self._stimuli(), self._listed("shapes"))
        )
        given = [stimuli, rois, f"({self.params['names']})", str(self.params["screenName"])]
        if not self._stimuli():
            timed = (c.name for c in self._routine if c.type in _TIMED)
            given.append(f"[{', '.join(timed)}]")
        look = f"{self.name}.looked({self.params['endRoi']}, {self.params['lookTime']})"
        blocks = [
            (self.writeStartTestCode, f"{self.name}.start({', '.join(given)})\n"),
            (self.writeStopTestCode, f"{self.name}.stop()\n"),
        ]
        for write_test, code in blocks:
            if indented := write_test(buff):
                buff.writeIndentedLines(code)
            buff.setIndentLevel(-indented, relative=True)
        if self.params["endOnLook"]:
            buff.writeIndentedLines(f"if {look}:\n    continueRoutine = False\n")

    def writeRoutineEndCode(self, buff: Any) -> None:
        buff.writeIndentedLines(f"{self.name}.stop()\n")
