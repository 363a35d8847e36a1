"""The fonts that an author's own words need."""

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, get_font

from numviz.errors import InputError, quoted

USUAL = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """DejaVu Sans, which comes with matplotlib, and installed fonts for the letters it lacks."""
    usual = get_font(font_manager.findfont(FontProperties(family=[USUAL])))
    lacking = {c for c in text if c.isprintable() and not usual.get_char_index(ord(c))}
    families = [USUAL]
    for path in sorted(font_manager.findSystemFonts()) if lacking else ():
        try:
            font = get_font(path)
        except (OSError, RuntimeError):  # A damaged font, or one of bitmaps.
            continue
        if font.scalable and (found := {c for c in lacking if font.get_char_index(ord(c))}):
            font_manager.fontManager.addfont(path)
            families.append(font.family_name)
            lacking -= found
        if not lacking:
            break
    if lacking:
        raise InputError(
            f"No font that is installed where numviz runs has {quoted(''.join(sorted(lacking)))}. "
            "Install one, such as Noto Sans for that script."
        )
    return families
