"""What a reader finds, as tables, and the rules that settle it into the parts of a graph."""

from mdidm._drafts._assemble import assemble, assemble_all
from mdidm._drafts._attributes import (
    FEATURE,
    as_number,
    as_texts,
    expand,
    first_fault,
    is_incidental,
    is_total,
    join_names,
    split_names,
    warn_of_slips,
    words,
)
from mdidm._drafts._draft import (
    Ambiguous,
    Choice,
    Draft,
    Parts,
    Reading,
    columns,
    positions,
    warn_of,
)
from mdidm._drafts._edges import WEIGHTS
from mdidm._drafts._encoding import (
    DERIVED,
    are_numbers,
    category_text,
    derived,
    encode,
    in_order,
    one_hot,
)
from mdidm._drafts._labels import holds_splits, split_column, split_in, without_split
from mdidm._drafts._roles import EXPORT_VERSION, ROLES_KEY, check_version, records
from mdidm._drafts._vectors import names_features

__all__ = [
    "DERIVED",
    "EXPORT_VERSION",
    "FEATURE",
    "ROLES_KEY",
    "WEIGHTS",
    "Ambiguous",
    "Choice",
    "Draft",
    "Parts",
    "Reading",
    "are_numbers",
    "as_number",
    "as_texts",
    "assemble",
    "assemble_all",
    "category_text",
    "check_version",
    "columns",
    "derived",
    "encode",
    "expand",
    "first_fault",
    "holds_splits",
    "in_order",
    "is_incidental",
    "is_total",
    "join_names",
    "names_features",
    "one_hot",
    "positions",
    "records",
    "split_column",
    "split_in",
    "split_names",
    "warn_of",
    "warn_of_slips",
    "without_split",
    "words",
]
