"""Text and files to exact numbers.

Tables are in `numviz.reading.tables`, which is not imported here because it loads pyarrow.
"""

from numviz.reading.numbers import Reading, read_number
from numviz.reading.prose import Found, find_numbers

__all__ = ["Found", "Reading", "find_numbers", "read_number"]
