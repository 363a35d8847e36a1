"""Mounting the browser's scripts as Streamlit components."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from numviz.live import bundle
from numviz.server import assets


def mount(key: str, data: dict[str, Any]) -> None:
    """Hand `data` to main.js, which the browser fetches once and caches."""
    component = st.components.v2.component("numviz", js=_source("loader"), isolate_styles=False)
    component(key=key, data={"script": assets.SCRIPT_ADDRESS} | data)


def mount_script(name: str, key: str, data: object, **options: Any) -> Mapping[str, Any]:
    """Run a small script of static/ that travels with the page, and return its values."""
    component = st.components.v2.component(f"numviz_{name}", js=_source(name))
    return component(key=key, data=data, **options)


@functools.cache
def _source(name: str) -> str:
    return bundle.script(Path(__file__).parent / "static" / f"{name}.js")
