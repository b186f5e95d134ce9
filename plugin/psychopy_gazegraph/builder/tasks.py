"""The commands that the Gaze Tools routine stands for."""

import os
import shlex
import sys
from pathlib import Path

from gazegraph._utils.files import replacing
from gazegraph.errors import GazegraphError

CHECK, EXAMPLE, DRAW, REPORT, REPLAY, OTHER, TERMINAL = TASKS = (
    "Check this computer",
    "Copy an example",
    "Draw ROIs",
    "Make the report",
    "Watch the recordings",
    "Other command",
    "Set up the terminal",
)
RESULTS = "results"
_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE")


def words(text: str) -> list[str]:
    """Split options as a terminal does, but leave Windows' backslashes alone."""
    reader = shlex.shlex(text, posix=True)
    reader.whitespace_split, reader.escape, reader.commenters = True, "", ""
    reader.quotes = '"'  # an apostrophe is part of a name
    try:
        return list(reader)
    except ValueError:
        raise GazegraphError(f"a quotation mark is not closed in: {text}") from None


def _given(flag: str, value: str, usual: str) -> list[str]:
    """Return an option with the value that was typed, or with the usual one if that exists."""
    return [flag, value or usual] if value or Path(usual).exists() else []


def arguments(task: str, example: str, images: str, data: str, rois: str, more: str) -> list[str]:
    """Return the arguments of `gazegraph` for a task. A blank field has the usual name."""
    typed = words(more)
    if task == OTHER:
        return typed[1:] if typed[:1] == ["gazegraph"] else typed
    folder, image_folder = data or "data", _given("--images", images, "images")
    study = [folder, *image_folder, *_given("--rois", rois, "rois.csv")]
    recordings = [folder] if data or any(Path(folder).rglob("*.xdf")) else []
    return {
        CHECK: ["doctor", "--out", folder, *image_folder],
        EXAMPLE: ["new", ".", "--example", example],
        DRAW: ["edit", images or "images", *recordings, "--rois", rois or "rois.csv"],
        REPORT: ["analyze", *study, "--out", RESULTS],
        REPLAY: ["replay", *study],
    }[task] + typed


def write_launcher(folder: Path) -> Path:
    """Write a `gazegraph` command that starts this Python as PsychoPy has started it."""
    variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    if sys.platform == "win32":
        lines = [f'set "{name}={value}"' for name, value in variables.items()]
        lines = [own.replace("%", "%%") for own in (*lines, f'"{sys.executable}"')]
        # The first line has the rest read as UTF-8, for a user's name in any script.
        text = "\r\n".join(["@chcp 65001 >nul", "@echo off", "setlocal", *lines])
        path, text = folder / "gazegraph.cmd", f"{text} -m psychopy_gazegraph.cli %*\r\n"
    else:
        lines = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
        lines += [f'exec {shlex.quote(sys.executable)} -m psychopy_gazegraph.cli "$@"\n']
        path, text = folder / "gazegraph", "\n".join(["#!/bin/sh", *lines])
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())
        scratch.chmod(0o755)
    return path
