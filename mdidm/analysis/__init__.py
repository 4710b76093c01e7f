"""One function and one frozen result for each question about a pair, a data set or a model."""

from mdidm.analysis._stability._demonstration import demonstration
from mdidm.analysis._stability._report import stability

__all__ = ["demonstration", "stability"]
