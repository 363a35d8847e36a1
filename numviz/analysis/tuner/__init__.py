"""Which constants of MALL suit a range of data?"""

from numviz.analysis.tuner.tuning import magnitude_share, tune

__all__ = ["magnitude_share", "tune"]
