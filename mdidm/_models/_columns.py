"""The feature columns that a network was made for, and graphs put into them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Names, in_columns
from mdidm._types import Floats


@dataclass(frozen=True)
class Columns:
    """Named columns are matched by name; if either side has no names, by position."""

    width: int = 0
    names: Names = None

    @classmethod
    def of(cls, tables: Sequence[Floats], names: Names) -> "Columns":
        return cls(tables[0].shape[1], names)

    def take(self, table: Floats, names: Names, what: str) -> Floats:
        if (names is None or self.names is None) and table.shape[1] != self.width:
            raise InputError(
                f"The network takes {self.width} {what} and the graph has {table.shape[1]}. "
                "Make the network from these graphs, so that it matches their columns by name."
            )
        return in_columns(table, names, self.names)

    def unseen(self, table: Floats | None, names: Names) -> list[str]:
        """The columns in use in `table` that the network has no weights for."""
        if table is None or names is None or self.names is None or names == self.names:
            return []
        known, used = set(self.names), list(np.count_nonzero(table, axis=0))
        return [name for name, on in zip(names, used, strict=True) if on and name not in known]

    def agree(self, names: Sequence[Names]) -> bool:
        """Whether the network lines up tables with these names as the distances do."""
        return len(set(names)) <= 1 or (self.names is not None and None not in names)
