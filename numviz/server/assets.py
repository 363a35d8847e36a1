"""The browser's files: our scripts and styles, and the plotly.js that comes with `plotly`."""

import functools
import gzip
import hashlib
from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from numviz.live import bundle

_FILES = {
    "main.js": bundle.styled_script(Path(__file__).parents[1] / "ui/static/main.js").encode,
    "plotly.js": bundle.PLOTLY.read_bytes,
}


def route_prefix() -> str:
    """Where our routes live, under Streamlit's base path if there is one."""
    base = st.get_option("server.baseUrlPath").strip("/")
    return f"/{base}/numviz" if base else "/numviz"


def url(name: str) -> str:
    """The address changes with the contents, so a browser may keep the file for ever."""
    return f"{route_prefix()}/assets/{_digest()}/{name}"


async def serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _FILES:
        return PlainTextResponse("There is no such file.", 404)
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    media_type = "text/javascript"
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return Response(_FILES[name](), 200, headers, media_type)
    return Response(compressed()[name], 200, headers | {"Content-Encoding": "gzip"}, media_type)


@functools.cache
def compressed() -> dict[str, bytes]:
    return {name: gzip.compress(read(), 6) for name, read in _FILES.items()}


@functools.cache
def _digest() -> str:
    return hashlib.sha256(b"".join(read() for read in _FILES.values())).hexdigest()[:12]
