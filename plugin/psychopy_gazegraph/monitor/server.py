"""The web server behind the live monitor, replay and the ROI editor."""

import json
import math
import threading
import uuid
import webbrowser
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, get_args

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from gazegraph.drawing import trial_view
from gazegraph.errors import GazegraphError
from gazegraph.report.assets import WEB, Shown, embedded, jpeg
from psychopy_gazegraph.monitor.address import Address

Frame = dict[str, Any]
# Windows takes media types from its registry, where .js is often plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class ViewRequest:
    """What a page asks to see."""

    scope: trial_view.Scope = "viewing"
    heat: bool = False
    predicted: bool = False
    trial: int | None = None
    time_s: float = 0.0
    radius_deg: float | None = None
    """None is the radius that the ROIs were found with."""

    def __post_init__(self) -> None:
        radius = self.radius_deg is None or 0 < self.radius_deg < math.inf
        numbers = math.isfinite(self.time_s) and radius
        if not (
            numbers
            and self.scope in get_args(trial_view.Scope)
            and isinstance(self.trial, int | None)
        ):
            raise ValueError(self)


class Gallery:
    """The only pictures that are served, each under a name that says nothing of its file."""

    def __init__(self) -> None:
        self.pictures: dict[str, Shown] = {}
        self._names: dict[Shown, str] = {}

    def link(self, picture: Shown | None) -> str | None:
        if picture is None:
            return None
        name = self._names.setdefault(picture, uuid.uuid4().hex)
        self.pictures[name] = picture
        return f"pictures/{name}"

    def embedded(self, link: str) -> str:
        """Return the picture itself in place of its link, for a page that outlives the server."""
        with suppress(GazegraphError):
            return embedded(self.pictures[link.rpartition("/")[2]], 2048, 90)
        return link


class Source(Protocol):
    gallery: Gallery

    def greeting(self) -> Frame:
        """Return what a page is told once, as it connects."""

    def watch(self) -> Callable[[ViewRequest], Awaitable[Frame]]:
        """Return the function that gives one page its frames."""


def page_routes(folder: Path, root: str) -> list[BaseRoute]:
    """Return the routes to a page's own files, and to those that all pages share."""
    files = {path.name: path for own in (folder, WEB) for path in own.iterdir()}

    def asset(request: Request) -> Response:
        path = files.get(request.path_params.get("name", "index.html"))
        if path is None or path.suffix not in _TYPES:
            return Response(status_code=404)
        return Response(path.read_bytes(), headers=HEADERS, media_type=_TYPES[path.suffix])

    return [Route(root, asset), Route(root + "{name}", asset)]


def _routes(source: Source, root: str) -> list[BaseRoute]:
    def picture(request: Request) -> Response:
        with suppress(KeyError, GazegraphError):
            content = jpeg(source.gallery.pictures[request.path_params["name"]], 2048, 90)
            return Response(content, headers=HEADERS, media_type="image/jpeg")
        return Response(status_code=404)

    async def frames(socket: WebSocket) -> None:
        await socket.accept()
        next_frame = source.watch()
        with suppress(WebSocketDisconnect):
            # As ASCII, since a name from a file or a marker need not be valid Unicode.
            await socket.send_text(json.dumps(source.greeting() | {"hello": True}))
            async for text in socket.iter_text():
                try:
                    asked = ViewRequest(**json.loads(text))
                except (TypeError, ValueError):
                    await socket.close(1003)
                    break
                await socket.send_text(json.dumps(await next_frame(asked)))

    return [
        *page_routes(Path(__file__).with_name("web"), root),
        Route(root + "pictures/{name}", picture),
        WebSocketRoute(root + "frames", frames),
    ]


def _guarded(app: ASGIApp, address: Address) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if address.admits(scope["path"], headers.get("host", ""), headers.get("origin")):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            refusal = PlainTextResponse("Open the whole address that gazegraph printed.", 403)
            await refusal(scope, receive, send)

    return guard


class Server(uvicorn.Server):
    def __init__(
        self, source: Source | None, address: Address, more: Sequence[BaseRoute] = ()
    ) -> None:
        """`more` are the routes of another page, behind the same guard."""
        routes = [*more, *(_routes(source, address.root) if source else ())]
        config = uvicorn.Config(
            _guarded(Starlette(routes=routes), address),
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            ws_max_size=4096,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)
        self.address = address

    def serve_pages(self, open_browser: bool) -> None:
        """Serve until `should_exit` is set, or Ctrl-C is pressed."""
        if open_browser:  # which blocks, with some browsers
            threading.Thread(target=webbrowser.open, args=[self.address.url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            self.run([self.address.listener])
