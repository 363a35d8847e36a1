"""A reader's question on a page, with a button for each answer."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from numviz.errors import InputError
from numviz.reading.questions import Question, for_page
from numviz.ui import kept
from numviz.ui.page import literal


def ask(error: InputError, upload: kept.Upload, controls: Mapping[str, str]) -> None:
    """Show an error. If it is a question, a click stores the answer in the upload's settings.

    `controls` has the label of the control for each setting that the page offers.
    """
    if not isinstance(error, Question):
        st.error(literal(for_page(error, controls)))
        return
    clickable = [c for c in error.choices if c.is_complete and c.settings.keys() <= controls.keys()]
    typed = [c for c in error.choices if not c.is_complete and c.settings.keys() <= controls.keys()]
    is_settled_by_click = clickable and not typed
    text = error.doubt if is_settled_by_click else for_page(Question(error.doubt, *typed), controls)
    st.warning(literal(text))
    with st.container(horizontal=True):
        for place, choice in enumerate(clickable):
            st.button(
                literal(choice.meaning[0].upper() + choice.meaning[1:]),
                key=f"numviz-answer-{upload.id}-{place}",
                on_click=change_settings,
                args=(upload, choice.settings),
            )


def change_settings(upload: kept.Upload, settings: Mapping[str, Any]) -> None:
    """Set what `kept.setting` shows. Call it before those widgets are drawn."""
    upload.settings.update(settings)
    for name, value in settings.items():
        st.session_state[f"numviz-setting-{upload.id}-{name}"] = value
