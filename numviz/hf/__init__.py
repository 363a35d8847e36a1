"""Real models through Hugging Face `transformers`, which the `hf` extra installs."""

from typing import TYPE_CHECKING

from numviz.hf.criterion import Coverage, number_coverage, number_loss
from numviz.hf.inspection import NumberEmbeddings, number_embeddings
from numviz.hf.nst import NSTTextTokenizer, add_nst
from numviz.hf.steps import NumberStep, number_steps
from numviz.hf.values import number_vocabulary, token_values
from numviz.tokenizers import hub

if TYPE_CHECKING:
    from numviz.analysis.distribution import NumberDistribution as NumberDistribution
    from numviz.analysis.distribution import number_distribution as number_distribution
    from numviz.hf.recorder import PathCallback as PathCallback
    from numviz.hf.sft import NumberLossSFTTrainer as NumberLossSFTTrainer
    from numviz.hf.trainer import NumberLossSeq2SeqTrainer as NumberLossSeq2SeqTrainer
    from numviz.hf.trainer import NumberLossTrainer as NumberLossTrainer

__all__ = [
    "Coverage",
    "NSTTextTokenizer",
    "NumberEmbeddings",
    "NumberStep",
    "add_nst",
    "number_coverage",
    "number_embeddings",
    "number_loss",
    "number_steps",
    "number_vocabulary",
    "token_values",
]


def __getattr__(name: str) -> object:
    # A subclass of `Trainer` cannot be defined without importing transformers.
    if name in ("NumberLossTrainer", "NumberLossSeq2SeqTrainer"):
        hub.import_transformers()
        from numviz.hf import trainer

        return getattr(trainer, name)
    if name == "NumberLossSFTTrainer":
        hub.import_transformers()
        from numviz.hf.sft import NumberLossSFTTrainer

        return NumberLossSFTTrainer
    if name == "PathCallback":
        hub.import_transformers()
        from numviz.hf.recorder import PathCallback

        return PathCallback
    # The one import that points up: the result draws itself, but users look for it here.
    if name in ("NumberDistribution", "number_distribution"):
        from numviz.analysis import distribution

        return getattr(distribution, name)
    raise AttributeError(f"module 'numviz.hf' has no attribute {name!r}")
