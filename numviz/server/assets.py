"""The browser's files: our scripts and styles, and the plotly.js that comes with `plotly`."""

import functools
import gzip
import hashlib
from importlib import resources
from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

_OURS = sorted((Path(__file__).parents[1] / "live" / "static").iterdir())
_FILES = {path.name: path for path in _OURS} | {
    "plotly.js": Path(str(resources.files("plotly") / "package_data" / "plotly.min.js"))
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
    media_type = "text/css" if name.endswith(".css") else "text/javascript"
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return Response(_FILES[name].read_bytes(), 200, headers, media_type)
    return Response(compressed()[name], 200, headers | {"Content-Encoding": "gzip"}, media_type)


@functools.cache
def compressed() -> dict[str, bytes]:
    return {name: gzip.compress(path.read_bytes(), 6) for name, path in _FILES.items()}


@functools.cache
def _digest() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in _FILES.values())).hexdigest()[:12]
