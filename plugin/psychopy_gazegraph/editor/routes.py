"""The editor's addresses. Only its own page may change the file."""

import json
import secrets
from dataclasses import replace
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.editor.editor import Editor
from psychopy_gazegraph.monitor.address import Address
from psychopy_gazegraph.monitor.server import HEADERS, page_routes

_CALLS = ("overview", "canvas", "status", "doing", "act", "suggest")


def with_token(address: Address) -> Address:
    """Other users of this computer can reach loopback too, and must not write a file."""
    return replace(address, token=address.token or secrets.token_urlsafe(18))


def _json(reply: Any, status: int = 200) -> Response:
    # As ASCII, since a file's name need not be valid Unicode.
    return Response(json.dumps(reply), status, HEADERS, "application/json")


def editor_routes(editor: Editor, root: str) -> list[BaseRoute]:
    calls = {name: getattr(editor, name) for name in _CALLS}
    names = list(editor.canvases)

    async def answer(request: Request) -> Response:
        # The server's guard has refused any other origin.
        if "origin" not in request.headers:
            return Response(status_code=403)
        try:
            call, asked = calls[request.path_params["call"]], await request.json()
            return _json(await run_in_threadpool(call, **asked))
        except GazegraphError as error:
            return _json({"error": str(error)})
        except (LookupError, TypeError, ValueError) as error:
            return _json({"error": f"the editor could not do that ({error!r})."}, 400)

    def picture(request: Request) -> Response:
        try:
            image, frame = names[request.path_params["image"]], request.path_params["frame"]
            content = editor.picture(image, frame)
        except (IndexError, GazegraphError):
            content = None
        return Response(content, 200 if content else 404, HEADERS, "image/jpeg")

    def copy(request: Request) -> Response:
        return Response(editor.draft.sheet.text(editor.draft.rows), 200, HEADERS, "text/csv")

    return [
        Route(root + "calls/{call}", answer, methods=["POST"]),
        Route(root + "pictures/{image:int}/{frame:int}", picture),
        Route(root + "copy.csv", copy),
        *page_routes(Path(__file__).with_name("web"), root),
    ]
