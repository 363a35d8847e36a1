"""The smallest app that keeps a visitor's file."""

import os

import streamlit as st

from numviz.errors import InputError
from numviz.server import lifecycle, visitors
from numviz.ui import kept, shell

visitors.ABANDONED_SECONDS = int(os.environ.get("IDLE_SECONDS", 600))
kept.WATCH_SECONDS = 1


def check(upload):
    if upload.read() == b"bad":
        raise InputError("That is no good.")


def files():
    upload = kept.uploader("file", "A file", 10**7, check=check)
    if upload is None:
        st.text("Holds: the example")
    elif not upload.is_lost:
        shout = kept.setting(upload, "shout", st.checkbox, "Shout")
        text = upload.read().decode().strip()
        st.text(f"Holds: {text.upper() if shout else text}")
        kept.download_button("Twice", "twice.txt", lambda: [upload.read()] * 2)
    st.button("Again")


def other():
    st.text("Another page")


def main():
    shell.run({"": [st.Page(files), st.Page(other)]})


app = st.App(main, routes=lifecycle.routes(), middleware=lifecycle.middleware())
