"""Replay with the editor one click away."""

import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions
from gazegraph.study.study import Study
from psychopy_gazegraph.editor.editor import Editor, open_draft
from psychopy_gazegraph.editor.routes import editor_routes, with_token
from psychopy_gazegraph.monitor.address import Address
from psychopy_gazegraph.monitor.replay import Replay
from psychopy_gazegraph.monitor.server import Frame, Server, ViewRequest

_PAGE = "edit/"


class EditedReplay:
    """Each time that its page loads, it has the ROIs as they were last saved."""

    def __init__(self, study: Study, read: ReadOptions, editor: Editor) -> None:
        self._study, self._read, self._editor = study, read, editor
        self._replay, self._rows = Replay(study, read), editor.draft.rows
        self.gallery = self._replay.gallery

    def greeting(self) -> Frame:
        return self._replay.greeting() | {"editor": _PAGE}

    def watch(self) -> Callable[[ViewRequest], Awaitable[Frame]]:
        draft, problem = self._editor.draft, ""
        if self._editor.status()["saved"] and draft.rows != self._rows:
            try:
                study = self._study.with_rois(draft.path if draft.rows else None)
                self._replay, self._rows = Replay(study, self._read), draft.rows
                self._replay.gallery = self.gallery
            except GazegraphError as error:
                problem = f"These are the earlier ROIs, as {error}"
        next_frame = self._replay.watch()

        async def with_problem(request: ViewRequest) -> Frame:
            return await next_frame(request) | {"notice": problem}

        return with_problem if problem else next_frame


@contextmanager
def replay_server(study: Study, read: ReadOptions, address: Address) -> Iterator[Server]:
    """Whoever watches from another computer was given the address to watch, and cannot edit."""
    try:
        draft = open_draft(read.rois) if read.rois and not address.token else None
    except GazegraphError as error:
        print(f"note: the ROIs cannot be edited here, as {error}", file=sys.stderr)
        draft = None
    if draft is None:
        yield Server(Replay(study, read), address)
        return
    address = with_token(address)
    with Editor(draft, read.images, study, read.screen) as editor:
        routes = editor_routes(editor, address.root + _PAGE)
        yield Server(EditedReplay(study, read, editor), address, routes)
