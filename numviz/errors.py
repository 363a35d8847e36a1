"""The one exception that stands for a mistake in what a person gave us."""


class InputError(ValueError):
    """Bad input. It is a `ValueError` whose message names the cause and can be shown as it is.

    Args:
        *args: The message.
        setting: The figure's setting that is at fault, so that the message can stand beside it.

    Examples:
        >>> import numviz
        >>> try:
        ...     numviz.read_number("many")
        ... except numviz.InputError as error:
        ...     print(error)
        'many' is not a number.
    """

    def __init__(self, *args: object, setting: str = "") -> None:
        super().__init__(*args)
        self.setting = setting


def quoted(text: object, limit: int = 40) -> str:
    """Quote a user's text for a message, shortened so that it cannot flood the screen."""
    shown = str(text)
    return repr(shown if len(shown) <= limit else shown[: limit - 1] + "…")
