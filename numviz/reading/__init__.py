"""Text and files to exact numbers.

Tables are in `numviz.reading.tables`, which is not imported here because it loads pyarrow.
"""

from numviz.reading.numbers import Reading, read_number
from numviz.reading.prose import Found, find_numbers
from numviz.writing.numbers import decimal_text as exact_text
from numviz.writing.numbers import plain_text

__all__ = ["Found", "Reading", "exact_text", "find_numbers", "plain_text", "read_number"]
