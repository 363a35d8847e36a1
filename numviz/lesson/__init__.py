"""The guided lesson: its steps, its homework and its worksheet."""

from numviz.lesson.links import link_prefix, linked_step
from numviz.lesson.steps import CORE, FURTHER, STEPS, SUMMARY, Step, find_step
from numviz.lesson.worksheet import FILES, lesson_sheet

__all__ = [
    "CORE",
    "FILES",
    "FURTHER",
    "STEPS",
    "SUMMARY",
    "Step",
    "find_step",
    "lesson_sheet",
    "link_prefix",
    "linked_step",
]
