"""One function and one frozen result for each question about a pair, a data set or a model."""

from mdidm.analysis._audit._audit import audit, edited_graphs
from mdidm.analysis._audit._edits import Edit
from mdidm.analysis._audit._result import Audit
from mdidm.analysis._audit._verdict import Verdict
from mdidm.analysis._stability._demonstration import demonstration
from mdidm.analysis._stability._report import stability

__all__ = ["Audit", "Edit", "Verdict", "audit", "demonstration", "edited_graphs", "stability"]
