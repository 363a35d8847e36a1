"""Which loss suits a table: a network is trained under each, and judged on held-out rows."""

from numviz.analysis.comparison.charts import decade_chart, decade_table, metrics_table, seeds_table
from numviz.analysis.comparison.compute import USUAL_LOSSES, LossComparison, compare_losses
from numviz.analysis.comparison.dataset import FEWEST_ROWS, Dataset, prepare_table
from numviz.analysis.comparison.job import ComparisonJob, ComparisonSettings, Findings
from numviz.analysis.comparison.judging import judge_losses
from numviz.analysis.comparison.rows import holds_numbers, read_rows
from numviz.analysis.comparison.scale import LN10, Scale

__all__ = [
    "FEWEST_ROWS",
    "LN10",
    "USUAL_LOSSES",
    "ComparisonJob",
    "ComparisonSettings",
    "Dataset",
    "Findings",
    "LossComparison",
    "Scale",
    "compare_losses",
    "decade_chart",
    "decade_table",
    "holds_numbers",
    "judge_losses",
    "metrics_table",
    "prepare_table",
    "read_rows",
    "seeds_table",
]
