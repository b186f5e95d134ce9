"""What a script with the Gaze Tools routine calls. Runner shows what it prints."""

import os
import subprocess
import sys
import webbrowser
from pathlib import Path
from typing import NoReturn

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.builder import tasks
from psychopy_gazegraph.cli import main


def run_task(script: str, task: str, **fields: str) -> NoReturn:
    """Do the task in the script's folder. It stays in this process, so that Stop ends it."""
    os.chdir(Path(script).absolute().parent)
    try:
        if task == tasks.TERMINAL:
            path = tasks.write_launcher(Path.cwd())
            print(f'In a terminal in "{path.parent}", type .{os.sep}gazegraph for gazegraph.')
            sys.exit()
        arguments = tasks.arguments(task, **fields)
    except GazegraphError as error:
        sys.exit(f"error: {error}")
    print("gazegraph", subprocess.list2cmdline(arguments), flush=True)
    if task in (tasks.DRAW, tasks.REPLAY):
        print("Press Stop when you are done.", flush=True)
    report = Path(tasks.RESULTS, "report.html").absolute()
    before_ns = report.exists() and report.stat().st_mtime_ns
    try:
        main(arguments)
    finally:  # a bad file fails the command, but the rest have their report
        if report.exists() and report.stat().st_mtime_ns != before_ns:
            webbrowser.open(report.as_uri())
    sys.exit()
