"""What does a loss make a model say when the target is uncertain?"""

from numviz.analysis.guess.search import best_guess

__all__ = ["best_guess"]
