"""scikit-learn transformers, which put the distances into a pipeline."""

from mdidm._estimators._transformers import GraphDistance, GraphKernel

__all__ = ["GraphDistance", "GraphKernel"]
