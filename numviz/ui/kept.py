"""A visitor's uploads, results and jobs, which outlast a change of page and a reload.

A visitor is a browser tab. It has a note of each thing that it keeps on the server, which is how a
page knows that something was lost. The note of a pasted text holds the text, so that comes back.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from numviz.errors import InputError
from numviz.figures.figure import Figure
from numviz.server.exports import Contents, Export
from numviz.server.memory import footprint, heavy
from numviz.server.visitors import STORE, Item, Upload
from numviz.ui import tab
from numviz.ui.component import mount_script
from numviz.ui.page import literal

__all__ = [
    "Upload",
    "download_button",
    "get",
    "heavy",
    "keep_text",
    "lost",
    "put",
    "remove",
    "result",
    "setting",
    "text",
    "uploader",
    "visitor_id",
    "watch_for_losses",
]

T = TypeVar("T")
WATCH_SECONDS = 10


def visitor_id() -> str:
    """Tells this visitor from the others. Whoever knows it has their uploads, so never show it."""
    return tab.visitor().id


def get(slot: str) -> Any:
    item = tab.visitor().items.get(slot)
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
    STORE.put(tab.visitor(), slot, Item(value, size, disk, on_drop, is_spare))
    if name:
        tab.write_note(slot, {"name": name})


def remove(slot: str) -> None:
    STORE.remove(tab.visitor(), slot)
    tab.write_note(slot, None)


def lost(slot: str) -> str | None:
    """The name of what this visitor kept in the slot, if the server has lost it."""
    return None if slot in tab.visitor().items else tab.notes().get(slot, {}).get("name")


def watch_for_losses() -> None:
    """Rerun the page once the server drops something, which it does to an idle tab's things."""
    held = [slot for slot in tab.notes() if not lost(slot)]

    @st.fragment(run_every=WATCH_SECONDS)
    def watch() -> None:
        if any(map(lost, held)):
            st.rerun()

    if held:
        watch()


def keep_text(slot: str, name: str, text: str) -> None:
    """Make a pasted text the slot's upload. The tab holds a copy, with the upload's settings."""
    _put_text(slot, Upload(name, text.encode()), text)


def text(slot: str) -> str:
    """What `keep_text` was last given, unless a file has replaced it."""
    return str(tab.notes().get(slot, {}).get("text", ""))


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
        if text(slot):
            _bring_back_text(slot)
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
    key = f"numviz-export-{export.token}-{name.encode().hex()}"
    mount_script("export", key, data, width="content")


def _put_text(slot: str, upload: Upload, text: str) -> None:
    put(slot, upload, memory=0, disk=upload.size)
    # The note shares the settings, so it goes to the tab with all that this run chooses.
    note = {"name": upload.name, "id": upload.id, "settings": upload.settings, "text": text}
    tab.write_note(slot, note)


def _bring_back_text(slot: str) -> None:
    note, upload = tab.notes()[slot], get(slot)
    if upload is None:
        upload = Upload(note["name"], note["text"].encode())
        upload.id, upload.settings = note["id"], note["settings"]
    if upload.id == note["id"]:
        _put_text(slot, upload, note["text"])


def _show_upload(upload: Upload, slots: tuple[str, ...]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        size = "lost" if upload.is_lost else _size(upload.size)
        st.markdown(f"**{literal(upload.name)}** · {size}", width="content")
        if st.button("Remove", key=f"numviz-remove-{slots[0]}", type="tertiary"):
            _remove_all(*slots)
            st.rerun()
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


def _remove_all(*slots: str) -> None:
    for slot in slots:
        remove(slot)
        st.session_state.pop(f"numviz-refusal-{slot}", None)


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 10**5 else f"{size:,} bytes"
