"""The feature columns that a network was made for, and graphs put into them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Graph, Names, in_columns
from mdidm._text import listed
from mdidm._types import Floats


@dataclass(frozen=True)
class Columns:
    """Named columns are matched by name; if either side has no names, by position."""

    width: int = 0
    names: Names = None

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

    def require(self, graphs: Sequence[Graph]) -> None:
        """Refuse graphs on which the network would see nothing, or miss one of its attributes."""
        for graph in {(g.feature_names, g.features.shape[1]): g for g in graphs}.values():
            self.take(graph.features[:0], graph.feature_names, "node features")
        given = {name for names in {g.feature_names for g in graphs} for name in names or ()}
        if self.names is None or not given:
            return
        attributes = {name.partition("=")[0] for name in given}
        lacking = [name for name in self.names if name.partition("=")[0] not in attributes]
        if lacking or not given & set(self.names):
            raise InputError(
                f"The model takes the features {listed(lacking or self.names, 4)}, and these "
                f"graphs have {listed(sorted(given), 4)}, so its answers would mean nothing. "
                "Choose the features that it was trained on, or train a network on these graphs."
            )

    def agree(self, names: Sequence[Names]) -> bool:
        """Whether the network lines up tables with these names as the distances do."""
        return len(set(names)) <= 1 or (self.names is not None and None not in names)
