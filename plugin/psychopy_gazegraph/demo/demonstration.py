"""The whole product with no tracker: a stand-in viewer, over LSL, into a PsychoPy window."""

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from gazegraph._utils.files import file_stem
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.io.options import ReadOptions
from gazegraph.study.loading import load_study
from psychopy_gazegraph.demo.sample_images import write_sample_images
from psychopy_gazegraph.demo.virtual_screen import virtual_screen
from psychopy_gazegraph.launch import Plan, has_screen, run_experiment
from psychopy_gazegraph.lsl import private_settings
from psychopy_gazegraph.monitor.options import Serving

WINDOW_PX = (1024, 768)
SCREEN = Screen((1280, 800), 24.0)
"""The made-up laboratory's."""
VIEWING_S = 24.0
"""The time for all trials together, which keeps the demo within a minute."""


def demonstrate(out: Path, play: Path | None, read: ReadOptions, serving: Serving) -> int:
    """Run the demo and analyse it. Returns the experiment's exit status."""
    plan, simulate = _simulated(out, read) if play is None else _played(out, play, read)
    print(plan.demo_caption, flush=True)
    names = (plan.observer if n == 1 else f"{plan.observer}{n}" for n in itertools.count(1))
    observer = next(name for name in names if not (out / f"{name}.xdf").exists())
    with ExitStack() as stack:
        settings = private_settings(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        environment = os.environ | {"LSLAPICFG": str(settings)}
        if not has_screen():
            environment["DISPLAY"] = stack.enter_context(virtual_screen(SCREEN.require_size_px()))
            serving = replace(serving, open_browser=False)
        stack.enter_context(_simulator([*simulate, "--images", plan.images], environment))
        status = run_experiment(
            replace(plan, observer=observer, serving=asdict(serving)), environment
        )
    if status == 0:
        _write_results(out / f"{observer}.xdf", ImageFolder(plan.images), out)
    return status


def _plan(out: Path, images: Path, observer: str, caption: str, px_per_degree: float) -> Plan:
    return Plan(
        images=str(images),
        observer=observer,
        out=str(out),
        instructions=f"gazegraph demo\n\n{caption}",
        start_after_s=1.5,
        cross_timeout_s=1.5,
        overlay=True,
        demo_caption=caption,
        window_px=WINDOW_PX,
        session={"px_per_degree": px_per_degree, "timeout_s": 60},
    )


def _simulated(out: Path, read: ReadOptions) -> tuple[Plan, list[str]]:
    if read.images is None:
        from gazegraph.clips.sample import write_sample_clip

        write_sample_images(out / "images")
        write_sample_clip(out / "images" / "clip.mp4")
    images = read.images or ImageFolder(out / "images")
    degree = read.screen.filled_from(SCREEN).require_px_per_degree()
    caption = "The viewer is simulated: these are not a person's eyes."
    names = [
        images.name(path) for path in images.paths[: 4 if images.clips else 5] + images.clips[:1]
    ]
    plan = _plan(out, images.root, "simulated", caption, degree)
    return replace(plan, only=names), []


def _played(out: Path, play: Path, read: ReadOptions) -> tuple[Plan, list[str]]:
    if read.images is None:
        raise GazegraphError(
            "--play needs the recording's images. Give their folder with --images."
        )
    try:
        study, screen = load_study([play], read, {}), read.screen
    except GazegraphError:
        screen = read.screen.filled_from(Screen(px_per_degree=SCREEN.px_per_degree))
        study = load_study([play], replace(read, screen=screen), {})
        print(
            f"No geometry was given, so the demo's screen has {screen.px_per_degree:g} px a degree."
        )
    scenes = [scene for scene in study.scenes.values() if read.images.find(scene.image)]
    if not scenes:
        raise GazegraphError(f'"{play}" names no image in "{read.images.root}". Check --images.')
    viewings = [viewing for scene in scenes for viewing in scene.viewings[:2]]
    duration_s = min(max(v.trial.end_s - v.trial.start_s for v in viewings[:8]), VIEWING_S)
    viewings = viewings[: max(1, min(8, int(VIEWING_S / (duration_s + 0.5))))]
    caption = "Recorded gaze is played back by a simulated tracker."
    plan = _plan(out, read.images.root, "played", caption, scenes[0].px_per_degree[0])
    plan = replace(plan, duration_s=duration_s, only=[v.stimulus.image for v in viewings])
    options = ["--screen-px", "{}x{}".format(*screen.size_px)] if screen.size_px else []
    return plan, [str(play), "--follow", *options]


@contextmanager
def _simulator(arguments: list[str], environment: dict[str, str]) -> Iterator[None]:
    command = [sys.executable, "-m", "psychopy_gazegraph.cli", "simulate", *arguments]
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=log
        ) as child:
            try:
                yield
            finally:
                failed = child.poll()
                child.terminate()
        if failed:  # otherwise there is only liblsl's word that the experiment has ended
            log.seek(0)
            sys.stderr.buffer.write(log.read())


def _write_results(recording: Path, images: ImageFolder, out: Path) -> None:
    from gazegraph.classify.whole_study import has_maps, understand_study
    from gazegraph.cues.backbone import WITHOUT_MODEL
    from gazegraph.report import save_picture, write_report

    study = load_study([recording], ReadOptions(images=images), {})
    understand_study(study)
    study.save(out)
    for image, scene in study.scenes.items():
        save_picture(scene, out / f"{file_stem(Path(image).stem)}_rois.png")
    report = write_report(study, out)
    if not has_maps(study):
        print(f"The demo ran without the image model, so {WITHOUT_MODEL}")
    print(f'The recording, the tables and a picture of each image are in "{out}". Open "{report}".')
