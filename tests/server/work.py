"""Functions for a worker process to run."""

import os
import sys
import time

from numviz.errors import InputError
from numviz.processes import report


def about_me():
    return os.getpid(), os.environ.get("COLOUR"), "streamlit" in sys.modules


def count(last):
    print("a library's chatter")
    report(0)
    yield from range(1, last + 1)


def refuse():
    raise InputError("That is no number.")


def wait_for_ever():
    yield os.getpid()
    time.sleep(600)
