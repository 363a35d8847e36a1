"""Text and files to exact numbers.

Tables are in `numviz.reading.tables`, which is not imported here because it loads pyarrow.
"""

from numviz.reading.numbers import Reading, exact_text, plain_text, read_number
from numviz.reading.prose import Found, find_numbers

__all__ = ["Found", "Reading", "exact_text", "find_numbers", "plain_text", "read_number"]
