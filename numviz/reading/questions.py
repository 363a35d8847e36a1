"""What a file leaves open, and the ways to settle it: flags for a command, controls for a page."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from numviz.errors import InputError, quoted


class Choice:
    """One answer to a question: what it does, and the settings that give it.

    `meaning` completes "Give --decimal point to …". A setting is named after its flag. Its value
    is a text, a number, a list of texts, True for a switch, or None if the person has to supply it.
    """

    def __init__(self, meaning: str, **settings: Any) -> None:
        self.meaning = meaning
        self.settings = settings

    @property
    def is_complete(self) -> bool:
        """Whether it has all its values, so that one click can give it."""
        return None not in self.settings.values()

    def flags(self) -> str:
        """The settings as they are typed on the command line."""
        words = []
        for name, values in self.settings.items():
            for value in values if isinstance(values, list) else [values]:
                words.append(f"--{name.replace('_', '-')}")
                if value is not None and value is not True:
                    is_plain = (text := str(value)).isprintable() and len(text) <= 100
                    words.append(shlex.quote(text) if is_plain else quoted(text))
        return " ".join(words)


class Question(InputError):
    """The file can be read in several ways, which give different results.

    >>> print(Question("'1,234' is open.", Choice("read 1234", decimal="point")))
    '1,234' is open. Give --decimal point to read 1234.
    """

    def __init__(self, doubt: str, *choices: Choice) -> None:
        """`doubt` quotes the cell or the label, and names no flag."""
        super().__init__(doubt, *choices)
        self.doubt = doubt
        self.choices = choices

    def __str__(self) -> str:
        ways = ", or ".join(f"{choice.flags()} to {choice.meaning}" for choice in self.choices)
        return f"{self.doubt} Give {ways}."


def for_page(message: InputError | str, controls: Mapping[str, str]) -> str:
    """Word an error or a note for a page. `controls` has the label of each setting's control.

    >>> question = Question("'1,234' is open.", Choice("read 1234", decimal="point"))
    >>> for_page(question, {"decimal": "Decimal mark"})
    "'1,234' is open. Set “Decimal mark” to read 1234."
    """
    if isinstance(message, Question):
        ways = [
            f"{' and '.join(f'“{controls[name]}”' for name in choice.settings)} to {choice.meaning}"
            for choice in message.choices
            if choice.settings.keys() <= controls.keys()
        ]
        advice = f"Set {', or '.join(ways)}." if ways else "Save the table alone as UTF-8 CSV."
        return f"{message.doubt} {advice}"

    def control(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"“{controls[name]}”" if name in controls else flag[0]

    return re.sub(r"(?<!\S)--([a-z-]+)", control, str(message))
