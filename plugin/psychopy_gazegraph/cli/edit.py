"""`gazegraph edit`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions
from psychopy_gazegraph.cli.monitor_options import serving_options
from psychopy_gazegraph.cli.options import Conditions, read_options, setting_changes, with_options
from psychopy_gazegraph.cli.studies import study_to_show
from psychopy_gazegraph.monitor.options import Serving


@with_options(read=read_options, changes=setting_changes, serving=serving_options)
def command(
    stimuli: Annotated[
        Path, Argument(metavar="STIMULI", help="The folder of images and clips, or one of them.")
    ],
    read: ReadOptions,
    changes: dict[str, Any],
    serving: Serving,
    inputs: Annotated[
        list[Path] | None, Argument(metavar="INPUT", help="Recordings, to show their gaze.")
    ] = None,
    conditions: Conditions = None,
) -> None:
    """Draw ROIs in the browser. They are saved in the file given as --rois."""
    from gazegraph.images import ImageFolder
    from psychopy_gazegraph.editor.editor import Editor, open_draft
    from psychopy_gazegraph.editor.routes import editor_routes, with_token
    from psychopy_gazegraph.monitor.address import Address
    from psychopy_gazegraph.monitor.server import Server

    if read.rois is None:
        raise GazegraphError("name the file for the ROIs, as in --rois my_rois.csv. It may be new.")
    if read.images is not None:
        raise GazegraphError(f'the images are given already, as "{stimuli}". Leave out --images.')
    if not inputs and (conditions or changes):
        raise GazegraphError("options about gaze need recordings. Name them after the images.")
    draft, images = open_draft(read.rois, inputs or ()), ImageFolder(stimuli)
    address = with_token(Address.claim(serving.host, serving.port))
    read = replace(read, images=images, rois=None)
    with address.listener:
        study = study_to_show(inputs, read, changes, conditions) if inputs else None
        with Editor(draft, images, study, read.screen) as editor:
            server = Server(None, address, editor_routes(editor, address.root))
            print(f'Editing "{draft.path}": {address.url}', flush=True)
            print("Each change is saved. Ctrl-C ends it.", flush=True)
            server.serve_pages(serving.open_browser)
