"""Mounting the browser's side of a figure."""

from pathlib import Path
from typing import Any

import streamlit as st

from numviz.live import bundle
from numviz.server import assets

_LOADER = bundle.script(Path(__file__).parent / "static" / "loader.js")


def mount(key: str, data: dict[str, Any], **callbacks: Any) -> None:
    component = st.components.v2.component("numviz", js=_LOADER, isolate_styles=False)
    component(key=key, data={"script": assets.SCRIPT_ADDRESS} | data, **callbacks)
