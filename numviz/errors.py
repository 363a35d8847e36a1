"""The one exception that stands for a mistake in what a person gave us."""


class InputError(ValueError):
    """Bad input. The message names the cause and is shown as it is, without a traceback."""

    def __init__(self, *args: object, setting: str = "") -> None:
        """`setting` names the figure's field at fault, so that the message can stand beside it."""
        super().__init__(*args)
        self.setting = setting


def quoted(text: object, limit: int = 40) -> str:
    """Quote a user's text for a message, shortened so that it cannot flood the screen."""
    shown = str(text)
    return repr(shown if len(shown) <= limit else shown[: limit - 1] + "…")
