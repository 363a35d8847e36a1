"""Help for the controls of the paper's figures."""

import contextlib
from collections.abc import Iterator

from numviz.errors import InputError


@contextlib.contextmanager
def blaming(setting: str) -> Iterator[None]:
    """Show a message from this block beside that setting's field."""
    try:
        yield
    except InputError as error:
        error.setting = error.setting or setting
        raise
