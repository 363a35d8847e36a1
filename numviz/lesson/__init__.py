"""The guided lesson: its steps, its homework and its worksheet."""

from numviz.lesson.links import link_prefix, linked_step
from numviz.lesson.steps import (
    CORE,
    END,
    FURTHER,
    ORDER,
    STEPS,
    SUMMARY,
    Step,
    find_step,
    following,
)
from numviz.lesson.worksheet import FILES, lesson_sheet

__all__ = [
    "CORE",
    "END",
    "FILES",
    "FURTHER",
    "ORDER",
    "STEPS",
    "SUMMARY",
    "Step",
    "find_step",
    "following",
    "lesson_sheet",
    "link_prefix",
    "linked_step",
]
