"""Scoring a file of predictions.

>>> scores = score_file(b"target,prediction\\n1000,999\\n42,42\\n")
>>> scores.models[0].means["e_acc"], scores.models[0].at_boundary.tolist()
(0.5, [0])
"""

from numviz.analysis.scoring.export import per_row_csv, per_row_pieces
from numviz.analysis.scoring.model import ModelScores
from numviz.analysis.scoring.report import summary
from numviz.analysis.scoring.rows import METRICS
from numviz.analysis.scoring.scores import Scores, score_file, score_table

__all__ = [
    "METRICS",
    "ModelScores",
    "Scores",
    "per_row_csv",
    "per_row_pieces",
    "score_file",
    "score_table",
    "summary",
]
