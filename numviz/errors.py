"""The one exception that stands for a mistake in what a person gave us."""


class InputError(ValueError):
    """Bad input. The message names the cause and is shown as it is, without a traceback."""


def quoted(text: object, limit: int = 40) -> str:
    """Quote a user's text for a message, shortened so that it cannot flood the screen."""
    shown = str(text)
    return repr(shown if len(shown) <= limit else shown[: limit - 1] + "…")
