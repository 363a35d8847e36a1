"""Mounting the browser's side of a figure."""

from pathlib import Path
from typing import Any

import streamlit as st

from numviz.live import bundle
from numviz.server import assets

_LOADER = bundle.script(Path(__file__).parent / "static" / "loader.js")


def mount(key: str, data: dict[str, Any], **callbacks: Any) -> None:
    component = st.components.v2.component("numviz", js=_LOADER, isolate_styles=False)
    # Relative, because a proxy may serve the app under a prefix that the server never sees.
    script = "numviz" + assets.url("main.js").removeprefix(assets.route_prefix())
    component(key=key, data={"script": script} | data, **callbacks)
