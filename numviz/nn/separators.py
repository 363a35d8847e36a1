"""What can stand between two digits of one number, in some country or notation."""

from numviz.reading.numbers import GROUP_MARKS

# Stand-ins in a token's text: for text that nobody can see, and for a character that the
# tokenizer has lost.
UNSEEN, LOST = "\ue000", "\ufffd"

# These tie any two runs of digits together.
TIES = (
    *".,·٫",
    *(letter + sign for letter in "eE" for sign in ("", "+", "-")),
    *("{,}", "{.}", r"\,", r"{\,}", r",\!", r"\;", r"\:"),
)
# These part numbers too, so they tie only groups of three digits, as in 1 420 000.
SPACERS = (*GROUP_MARKS, "~", "，", "\\ ")


def spellings(separators: tuple[str, ...]) -> set[str]:
    """Each separator as the tokens of any vocabulary may spell it.

    That is as it is, byte by byte, in byte-level BPE's letters for bytes, or as T5 does, which has
    no token for some signs.
    """
    found = set(separators)
    for text in separators:
        found.add(text.encode().decode("latin-1"))
        found.add("".join(chr(b + 0xA2 if 0x7F <= b <= 0xA0 else b) for b in text.encode()))
        found.add(text.translate(dict.fromkeys(map(ord, "{}\\~·٫٬"), LOST)))
    return found
