"""Which phantom numbers does a model write when it picks each token independently?"""

from numviz.analysis.boundary.outcomes import Boundary, softmax_boundary
from numviz.analysis.boundary.typed import edit_notices, read_edits, read_numbers

__all__ = ["Boundary", "edit_notices", "read_edits", "read_numbers", "softmax_boundary"]
