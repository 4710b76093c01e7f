"""Find the fewest edits that flip a prediction: candidate edits, the search and the verdicts."""

from mdidm._audit._audit import audit, edited_graphs
from mdidm._audit._comparison import AuditComparison, compare_audits, plot_compare_audits
from mdidm._audit._edits import Edit
from mdidm._audit._figures import plot_flip, plot_margins
from mdidm._audit._result import Audit, plot_flip_rates, plot_harm
from mdidm._audit._verdict import Verdict, flip_neighbourhood

__all__ = [
    "Audit",
    "AuditComparison",
    "Edit",
    "Verdict",
    "audit",
    "compare_audits",
    "edited_graphs",
    "flip_neighbourhood",
    "plot_compare_audits",
    "plot_flip",
    "plot_flip_rates",
    "plot_harm",
    "plot_margins",
]
