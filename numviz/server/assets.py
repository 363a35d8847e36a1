"""The browser's scripts and styles, each compressed once: ours, Plotly's and Streamlit's.

Streamlit would send its 2 MB as they are, to spare the processor.
"""

import asyncio
import functools
import gzip
import hashlib
from collections.abc import Callable
from importlib import resources
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from numviz.live import bundle

_TYPES = {".js": "text/javascript", ".css": "text/css"}
_SCRIPT = bundle.styled_script(Path(__file__).parents[1] / "ui" / "static" / "main.js")
_STREAMLIT = Path(str(resources.files("streamlit"))) / "static"
_OURS: dict[str, Callable[[], bytes]] = {
    "main.js": _SCRIPT.encode,
    "plotly.js": bundle.PLOTLY.read_bytes,
}
_FILES = _OURS | {
    path.name: path.read_bytes for path in _STREAMLIT.glob("static/*/*") if path.suffix in _TYPES
}
_DIGEST = hashlib.sha256(b"".join(read() for read in _OURS.values())).hexdigest()[:12]

SCRIPT_ADDRESS = f"numviz/assets/{_DIGEST}/main.js"
"""Relative to the page, because a proxy may add a prefix that the server never sees."""


class Assets:
    """Middleware. Each address changes with its contents, so a browser may keep it for ever."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        folder, _, name = scope.get("path", "").rpartition("/")
        is_asset = "/numviz/assets/" in folder or folder.endswith(("/static/js", "/static/css"))
        if scope["type"] != "http" or not is_asset or name not in _FILES:
            return await self._app(scope, receive, send)
        headers = {"Cache-Control": "public, max-age=31536000, immutable"}
        headers["Vary"] = "Accept-Encoding"
        if "gzip" in Headers(scope=scope).get("Accept-Encoding", ""):
            headers["Content-Encoding"] = "gzip"
            data = await asyncio.to_thread(_compressed, name)
        else:
            data = await asyncio.to_thread(_FILES[name])
        await Response(data, 200, headers, _TYPES[Path(name).suffix])(scope, receive, send)


def warm_up() -> None:
    """Compress what every visit begins with."""
    page = (_STREAMLIT / "index.html").read_text(encoding="utf-8")
    for name in _FILES:
        if name in _OURS or name in page:
            _compressed(name)


@functools.cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_FILES[name](), 6)
