"""What does Triangle Loss do to embeddings? Figure 10, and real embedding tables."""

from numviz.analysis.embeddings.real_figures import (
    TableSettings,
    model_figure,
    rare_figure,
    table_figure,
)
from numviz.analysis.embeddings.sources import Source, from_file, from_model, model_file
from numviz.analysis.embeddings.study import EmbeddingStudy

__all__ = [
    "EmbeddingStudy",
    "Source",
    "TableSettings",
    "from_file",
    "from_model",
    "model_figure",
    "model_file",
    "rare_figure",
    "table_figure",
]
