"""`gazegraph new`"""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gazegraph._utils.files import replacing
from gazegraph.errors import GazegraphError
from psychopy_gazegraph.demo.sample_images import NAMES, write_sample_images
from psychopy_gazegraph.launch import Example


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the experiment goes.")],
    example: Annotated[Example, Option(help="Which experiment.")] = "free_viewing",
) -> None:
    """Copy out an example experiment for Builder and Coder."""
    examples = files("gazegraph_experiments") / "examples"
    # Builder compiles NAME.psyexp to NAME.py, so the Coder script has another name.
    names = f"{example}.psyexp", f"{example}_coder.py"
    if taken := [name for name in names if (folder / name).exists()]:
        raise GazegraphError(f'"{folder / taken[0]}" exists already. Choose another folder.')
    contents = {name: (examples / name).read_bytes() for name in names}
    table, rows = "images.csv", "".join(["file\n", *(f"images/{n}\n" for n in NAMES)]).encode()
    if example == "attention_bias":
        table, rows = "pairs.csv", (examples / "pairs.csv").read_bytes()
    tables = {table: rows}
    if example == "attention_getter":
        tables = {name: (examples / name).read_bytes() for name in ("clips.csv", "clip_rois.csv")}
    contents |= {name: own for name, own in tables.items() if not (folder / name).exists()}
    for name, content in contents.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(content)
    if example == "attention_getter":
        from gazegraph.clips.sample import write_sample_clip

        write_sample_clip(folder / "images" / "clip.mp4")
    else:
        write_sample_images(folder / "images")
    print(f'Open "{folder / names[0]}" in Builder, or run "{folder / names[1]}".')
