"""Asking before a page needs a model that the server lacks."""

from importlib import resources

import streamlit as st

from numviz.tokenizers import hub
from numviz.ui.page import literal

_SCRIPT = (resources.files("numviz.live") / "static" / "models.js").read_text(encoding="utf-8")
_MOUNT = """
export default function ({ data, parentElement, setTriggerValue }) {
  if (parentElement.querySelector(".nv-download")) return;
  parentElement.append(downloadPanel("numviz/models", data, () => setTriggerValue("here", true)));
}
"""


def ready(model: str, *, weights: bool) -> bool:
    """Whether a listed model's tokenizer, and its weights if they are wanted, can be loaded.

    If not, this shows the download's size, progress and buttons, and reruns the page at its end.
    """
    if not hub.is_installed():
        st.info(literal(hub.HOW_TO_INSTALL))
        return False
    if hub.is_here(hub.require_listed(model), weights):
        return True
    component = st.components.v2.component("numviz_download", js=_SCRIPT + _MOUNT)
    key = f"numviz-download-{model.encode().hex()}-{weights}"
    component(key=key, data={"model": model, "weights": weights}, on_here_change=lambda: None)
    return False
