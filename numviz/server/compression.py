"""Sending scripts and styles compressed, without compressing them for every visitor."""

import asyncio
import functools
import gzip
from importlib import resources
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

_TYPES = {".js": "text/javascript", ".css": "text/css"}
_STREAMLITS = {
    f"{path.parent.name}/{path.name}": path
    for path in Path(str(resources.files("streamlit"))).glob("static/static/*/*")
    if path.suffix in _TYPES
}


class StreamlitBundle:
    """Middleware. Streamlit sends its 2 MB of scripts as they are, to spare the processor."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = _STREAMLITS.get(scope.get("path", "").rpartition("/static/")[2])
        app = await lasting(path, scope) if path and scope["type"] == "http" else self._app
        await app(scope, receive, send)


async def lasting(path: Path, scope: Scope) -> Response:
    """A file whose address changes with its contents, so that a browser may keep it for ever."""
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" not in Headers(scope=scope).get("Accept-Encoding", ""):
        return Response(path.read_bytes(), 200, headers, _TYPES[path.suffix])
    data = await asyncio.to_thread(compressed, path)
    return Response(data, 200, headers | {"Content-Encoding": "gzip"}, _TYPES[path.suffix])


@functools.cache
def compressed(path: Path) -> bytes:
    return gzip.compress(path.read_bytes(), 6)
