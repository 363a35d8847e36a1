"""Text and files to exact numbers.

Tables are in `numviz.reading.tables`, which is not imported here because it loads pyarrow.
"""

from numviz.reading.numbers import Reading, exact_text, plain_text, read_number

__all__ = ["Reading", "exact_text", "plain_text", "read_number"]
