"""What does an optimiser feel under each loss? The ball, the race and the explorer."""

from numviz.analysis.descent.runs import Run, descend

__all__ = ["Run", "descend"]
