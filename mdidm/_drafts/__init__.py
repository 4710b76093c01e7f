"""What a reader finds, as tables, and the rules that settle it into the parts of a graph."""

from mdidm._drafts._assemble import assemble_all
from mdidm._drafts._columns import (
    DERIVED,
    FEATURE,
    are_numbers,
    as_number,
    as_numbers,
    as_texts,
    category_text,
    derived,
    encode,
    expand,
    in_order,
    is_incidental,
    join_names,
    names_features,
    one_hot,
    pooled,
    split_names,
    warn_of_slips,
    words,
)
from mdidm._drafts._draft import Draft, Parts, columns, positions, records
from mdidm._drafts._edges import WEIGHTS
from mdidm._drafts._exports import EXPORT_VERSION, ROLES_KEY, check_version
from mdidm._drafts._nodes import split_columns, split_in
from mdidm._drafts._reading import Ambiguous, Choice, OverLimit, Reading, warn_of

__all__ = [
    "DERIVED",
    "EXPORT_VERSION",
    "FEATURE",
    "ROLES_KEY",
    "WEIGHTS",
    "Ambiguous",
    "Choice",
    "Draft",
    "OverLimit",
    "Parts",
    "Reading",
    "are_numbers",
    "as_number",
    "as_numbers",
    "as_texts",
    "assemble_all",
    "category_text",
    "check_version",
    "columns",
    "derived",
    "encode",
    "expand",
    "in_order",
    "is_incidental",
    "join_names",
    "names_features",
    "one_hot",
    "pooled",
    "positions",
    "records",
    "split_columns",
    "split_in",
    "split_names",
    "warn_of",
    "warn_of_slips",
    "words",
]
