"""The Builder component. It only writes calls to `runtime.Watcher`."""

from pathlib import Path
from typing import Any, ClassVar

from psychopy.experiment.components import BaseComponent

from psychopy_gazegraph.builder import fields


class GazeGraphComponent(BaseComponent):  # type: ignore[misc]
    categories: ClassVar = ["Eyetracking"]
    targets: ClassVar = ["PsychoPy"]
    plugin = fields.PLUGIN
    iconFile = Path(__file__).parent / "icons" / "gazegraph.png"
    iconSVG = iconFile.with_suffix(".svg")
    tooltip = "Gaze graph: record LSL gaze on an image, and find its regions of interest"

    def __init__(self, exp: Any, parentName: str, name: str = "gaze") -> None:
        super().__init__(exp, parentName, name=name, startVal="0", syncScreenRefresh=True)
        self.type = "GazeGraph"
        own = {
            "image": fields.text(
                "", "Image component", "Its name. Blank if the routine has only one.", "Basic"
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

    def _named(self) -> tuple[str, list[str], str | None]:
        """Return the image's name, the ROI components' names, and what is wrong with them."""
        routine = [c for c in self.exp.routines[self.parentName] if not c.params["disabled"]]
        images = [c.name for c in routine if c.type == "Image"]
        image = str(self.params["image"].val).strip().lstrip("$") or "".join(images[:1])
        shapes = str(self.params["shapes"].val).replace(",", " ").split()
        where = f'"{self.name}" in the routine "{self.parentName}"'
        if image not in images or (len(images) > 1 and not self.params["image"].val):
            choices = f"Name one of: {', '.join(images)}." if images else "Add an Image component."
            what = f'no Image component "{image}"' if image not in images else "several images"
            return image, shapes, f"{where} finds {what}. {choices}"
        for shape in set(shapes) - {c.name for c in routine if "pos" in c.params}:
            return image, shapes, f'{where} finds no visual component "{shape}". Check the name.'
        roi = str(self.params["endRoi"].val).strip() if self.params["endOnLook"] else ""
        from_file = any(part.params["rois"].val for part in fields.elements(self.exp))
        if roi and roi[0] != "$" and roi not in shapes and not from_file:
            return image, shapes, f'{where} has no ROI "{roi}". Add it to "Components as ROIs".'
        return image, shapes, None

    @property
    def problem(self) -> str | None:
        return self._named()[2]

    def writeInitCode(self, buff: Any) -> None:
        fields.write_session(self.exp, buff)
        buff.writeIndentedLines(
            f"{self.name} = gazegraph_runtime.Watcher(\n"
            f"    {fields.SESSION}, thisExp, runAtExit, {self.name!r},\n"
            f"    overlay=gazegraph_runtime.applies({self.params['overlay']}, PILOTING),\n)\n"
        )

    def writeFrameCode(self, buff: Any) -> None:
        image, shapes, problem = self._named()
        if problem:
            return
        rois = ", ".join(f"{shape!r}: {shape}" for shape in shapes)
        look = f"{self.name}.looked({self.params['endRoi']}, {self.params['lookTime']})"
        blocks = [
            (self.writeStartTestCode, f"{self.name}.start({image}, {{{rois}}})\n"),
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
