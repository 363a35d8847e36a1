"""Scoring a file of predictions.

>>> scores = score_file(b"target,prediction\\n1000,999\\n42,42\\n")
>>> scores.models[0].means["e_acc"], scores.models[0].at_boundary.tolist()
(0.5, [0])
"""

from numviz.analysis.scoring.answers import KINDS
from numviz.analysis.scoring.columns import has_own_target
from numviz.analysis.scoring.comparison import compare
from numviz.analysis.scoring.export import per_row_pieces
from numviz.analysis.scoring.figures import (
    READING_SETTINGS,
    ScoreSettings,
    by_decade,
    example_file,
    over_landscape,
)
from numviz.analysis.scoring.inputs import (
    Choices,
    Inputs,
    describe_layout,
    read_file,
    read_inputs,
    read_truth,
)
from numviz.analysis.scoring.long_format import NO_COLUMN, with_filters_apart
from numviz.analysis.scoring.losses import bind_losses
from numviz.analysis.scoring.model import ModelScores, score_models
from numviz.analysis.scoring.patterns import MOST_PATTERN
from numviz.analysis.scoring.report import Record, summary
from numviz.analysis.scoring.rows import METRICS, SHARES
from numviz.analysis.scoring.scores import Scores, score_file, score_inputs, score_table
from numviz.analysis.scoring.totals import settle_totals
from numviz.analysis.scoring.units import in_one_unit, read_factors
from numviz.analysis.scoring.verdict_text import in_words

__all__ = [
    "KINDS",
    "METRICS",
    "MOST_PATTERN",
    "NO_COLUMN",
    "READING_SETTINGS",
    "SHARES",
    "Choices",
    "Inputs",
    "ModelScores",
    "Record",
    "ScoreSettings",
    "Scores",
    "bind_losses",
    "by_decade",
    "compare",
    "describe_layout",
    "example_file",
    "has_own_target",
    "in_one_unit",
    "in_words",
    "over_landscape",
    "per_row_pieces",
    "read_factors",
    "read_file",
    "read_inputs",
    "read_truth",
    "score_file",
    "score_inputs",
    "score_models",
    "score_table",
    "settle_totals",
    "summary",
    "with_filters_apart",
]
