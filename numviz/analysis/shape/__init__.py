"""What shape has MALL? Figures 1, 2 and 6 to 9, and Table 1."""

from numviz.analysis.shape.table_figure import TABLE_1

__all__ = ["TABLE_1"]
