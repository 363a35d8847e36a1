"""A visitor's uploads, results and jobs, which outlast a change of page and a reload.

A visitor is a browser tab. Its id waits in the tab's sessionStorage, never in the URL, beside the
names of what it has on the server. That is how a page knows that something was lost.
"""

import functools
import re
import time
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from numviz.errors import InputError
from numviz.figures.figure import Figure
from numviz.server.exports import Contents, Export
from numviz.server.memory import footprint, heavy
from numviz.server.visitors import STORE, Item, Upload, Visit, Visitor
from numviz.ui.page import literal

__all__ = [
    "Upload",
    "download_button",
    "get",
    "heavy",
    "lost",
    "put",
    "recognise_visitor",
    "remove",
    "result",
    "setting",
    "uploader",
    "visitor_id",
]

T = TypeVar("T")
_VISIT, _NAMES, _TAB, _HEARD = (
    f"numviz-kept-{part}" for part in ("visit", "names", "tab", "heard")
)


def recognise_visitor() -> None:
    """Call once in each run, before the page and where it takes no room."""
    _visitor().seen = time.monotonic()
    # The cookie only says that some tab keeps something, so that others need not wait to answer.
    waits = "numviz_kept" in st.context.cookies and _HEARD not in st.session_state
    data = {"id": visitor_id(), "names": _names(), "waits": waits}
    _mount("tab", _TAB, data, on_back_change=_welcome_back)
    if waits:
        st.stop()


def visitor_id() -> str:
    """Tells this visitor from the others. Whoever knows it has their uploads, so never show it."""
    return _visitor().id


def get(slot: str) -> Any:
    item = _visitor().items.get(slot)
    return item.value if item else None


def put(
    slot: str,
    value: object,
    *,
    name: str = "",
    memory: int | None = None,
    disk: int = 0,
    on_drop: Callable[[], object] | None = None,
    is_spare: bool = False,
) -> None:
    """Keep a value, or raise `InputError` and keep the old one if the server is full.

    `name` is what `lost` will answer. `memory` is measured unless given. `on_drop` is called,
    from any thread, if the server drops the value because the visitor has left. A value that
    `is_spare` can be computed again: it is never refused, and goes whenever its room is needed.
    """
    size = footprint(value) if memory is None else memory
    STORE.put(_visitor(), slot, Item(value, size, disk, on_drop, is_spare))
    if name:
        _names()[slot] = name


def remove(slot: str) -> None:
    STORE.remove(_visitor(), slot)
    _names().pop(slot, None)


def lost(slot: str) -> str | None:
    """The name of what this visitor kept in the slot, if the server has lost it."""
    return None if slot in _visitor().items else _names().get(slot)


def result(slot: str, key: Hashable, compute: Callable[[], T], *, is_large: bool = False) -> T:
    """Compute once for each key. A failure leaves the last success, which `get(slot)[1]` gives."""
    held = get(slot)
    if held is None or held[0] != key:
        with st.spinner("Working on it"), heavy(is_large):
            get(slot)  # Streamlit stops here if the visitor has left while waiting.
            held = key, compute()
            put(slot, held)
    value: T = held[1]
    return value


def uploader(
    slot: str,
    label: str,
    most_bytes: int,
    *,
    check: Callable[[Upload], object] | None = None,
    results: tuple[str, ...] = (),
) -> Upload | None:
    """Show a file chooser, and return the file that this visitor keeps in the slot.

    A new file replaces it unless `check` raises `InputError`. Removing it empties the slots named
    in `results` too. A lost file is reported here and returned with `is_lost`; reading it raises.
    """
    chooser = f"numviz-file-{slot}-{st.session_state.get(f'numviz-files-{slot}', 0)}"
    with st.container(gap="xsmall"):
        if file := st.file_uploader(label, key=chooser, max_upload_size=-(-most_bytes // 10**6)):
            _receive(slot, file, chooser)
        if f"numviz-received-{slot}" in st.session_state:
            _accept(slot, check)
        upload: Upload | None = Upload(name, None) if (name := lost(slot)) else get(slot)
        with st.container(gap="xsmall"):
            if refusal := st.session_state.get(f"numviz-refusal-{slot}"):
                st.error(literal(refusal))
            if upload:
                _show_upload(upload, (slot, *results))
    return upload


def setting(upload: Upload, name: str, widget: Callable[..., T], *args: Any, **options: Any) -> T:
    """Show a Streamlit widget whose value stays with this file. Another file starts afresh."""
    key = f"numviz-setting-{upload.id}-{name}"
    if key not in st.session_state and name in upload.settings:
        st.session_state[key] = upload.settings[name]
    value = upload.settings[name] = widget(*args, key=key, **options)
    return value


def download_button(
    label: str,
    name: str,
    contents: Callable[..., Contents],
    *,
    is_large: bool = False,
    figure: Figure[Any] | None = None,
) -> None:
    """Offer a file that is made on the click, as bytes or piece by piece.

    `contents` runs outside the script, so it must not call Streamlit or this module. With a
    `figure`, it gets that figure's settings. Unlike `st.download_button`, this leaves no copy in
    memory, and shows an `InputError`'s message.
    """

    def make(parameters: Mapping[str, str]) -> Contents:
        return contents(figure.read(figure.own_parameters(parameters))) if figure else contents()

    # It is kept with what it refers to, so that the two are dropped together.
    export = get(slot := f"export-{label}") or Export(make, is_large)
    export.contents, export.is_large = make, is_large
    put(slot, export, memory=0)
    data = {"label": label, "name": name, "path": f"numviz/exports/{export.token}"}
    _mount("export", f"numviz-export-{export.token}-{name.encode().hex()}", data, width="content")


def _show_upload(upload: Upload, slots: tuple[str, ...]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        size = "lost" if upload.is_lost else _size(upload.size)
        st.markdown(f"**{literal(upload.name)}** · {size}", width="content")
        key = f"numviz-remove-{slots[0]}"
        st.button("Remove", key=key, on_click=_remove_all, args=slots, type="tertiary")
    if upload.is_lost:
        st.warning(
            f"Your upload {literal(upload.name)} was lost: the server has restarted, or it lay "
            "unused for long. Upload it again, or remove it."
        )


def _receive(slot: str, file: Any, chooser: str) -> None:
    """Streamlit's copy is in memory and counts against no limit, so it goes, with its widget."""
    st.session_state.pop(f"numviz-refusal-{slot}", None)
    try:
        st.session_state[f"numviz-received-{slot}"] = Upload(file.name, file.getvalue())
    except InputError as error:
        st.session_state[f"numviz-refusal-{slot}"] = str(error)
    context: Any = get_script_run_ctx()
    context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    st.session_state[chooser].close()
    file.close()
    count = f"numviz-files-{slot}"
    st.session_state[count] = st.session_state.get(count, 0) + 1
    st.rerun()


def _accept(slot: str, check: Callable[[Upload], object] | None) -> None:
    """The check may wait for its turn. If a click interrupts it, the next run takes it up."""
    upload = st.session_state[f"numviz-received-{slot}"]
    try:
        if check:
            check(upload)
        put(slot, upload, name=upload.name, memory=0, disk=upload.size)
    except InputError as error:
        st.session_state[f"numviz-refusal-{slot}"] = f"{upload.name}: {error}"
    del st.session_state[f"numviz-received-{slot}"]
    st.rerun()  # So that the tab learns the name.


def _remove_all(*slots: str) -> None:
    for slot in slots:
        remove(slot)
        st.session_state.pop(f"numviz-refusal-{slot}", None)


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 10**5 else f"{size:,} bytes"


def _visitor() -> Visitor:
    if _VISIT not in st.session_state:
        st.session_state[_VISIT] = STORE.visit()
    visit: Visit = st.session_state[_VISIT]
    return visit.visitor


def _names() -> dict[str, str]:
    names: dict[str, str] = st.session_state.setdefault(_NAMES, {})
    return names


def _welcome_back() -> None:
    tab = st.session_state[_TAB].get("back")
    st.session_state[_HEARD] = True
    if isinstance(tab, dict) and re.fullmatch("[0-9a-f]{32}", str(tab.get("id"))):
        st.session_state[_VISIT] = STORE.visit(tab["id"])
        st.session_state[_NAMES] = {str(k): str(v)[:100] for k, v in tab["names"].items()}


def _mount(script: str, key: str, data: dict[str, Any], **options: Any) -> None:
    component = st.components.v2.component(f"numviz_{script}", js=_source(script))
    component(key=key, data=data, **options)


@functools.cache
def _source(script: str) -> str:
    return (Path(__file__).parent / "static" / f"{script}.js").read_text(encoding="utf-8")
