"""Mounting the browser's side of a figure, and describing a figure's controls to it."""

import dataclasses
import threading
from typing import Any

import streamlit as st
from cachetools import LRUCache, cached

from numviz.figures.settings import Choice, Control, Slider, controls_of, write_settings
from numviz.render.palette import DARK, LIGHT
from numviz.server import assets

# The scripts come from our own route, where the browser caches them and they can import each other.
_LOADER = """
export default function (host) {
  const loading = import(new URL(host.data.script, location.href));
  loading.then((module) => module.render(host));
  return () => loading.then((module) => module.remove(host));
}
"""


def mount(key: str, data: dict[str, Any], **callbacks: Any) -> None:
    component = st.components.v2.component("numviz", js=_LOADER, isolate_styles=False)
    shared = {"script": assets.url("main.js"), "api": assets.route_prefix()}
    component(key=key, data=shared | data, **callbacks)


@cached(LRUCache(64), lock=threading.Lock())
def describe(settings: Any) -> dict[str, Any]:
    return {
        "controls": [_describe(name, control) for name, control in controls_of(settings).items()],
        "defaults": write_settings(settings()),
        "palettes": {"light": LIGHT, "dark": DARK},
    }


def _describe(name: str, control: Control) -> dict[str, Any]:
    plain = {field.name: getattr(control, field.name) for field in dataclasses.fields(control)}
    if isinstance(control, Slider):
        plain["stops"] = [control.write(stop) for stop in control.stops]
    if isinstance(control, Choice):
        plain["options"] = list(control.options().items())
    return plain | {"name": name, "kind": type(control).__name__.lower()}
