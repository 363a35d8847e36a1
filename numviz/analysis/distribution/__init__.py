"""What a real language model believes about the number that comes next."""

from numviz.analysis.distribution.answers import AnswerFile, Question, read_questions, stamp_of
from numviz.analysis.distribution.asking import number_distribution
from numviz.analysis.distribution.chart import TITLE, distribution_chart, finished_figure
from numviz.analysis.distribution.record import as_json
from numviz.analysis.distribution.result import NumberDistribution

__all__ = [
    "TITLE",
    "AnswerFile",
    "NumberDistribution",
    "Question",
    "as_json",
    "distribution_chart",
    "finished_figure",
    "number_distribution",
    "read_questions",
    "stamp_of",
]
