"""Graphs as a reader finds them: a table of nodes and a table of edges, not yet interpreted."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._text import shown
from mdidm._types import Ints

#: The arguments of `Graph`, by name.
Parts: TypeAlias = dict[str, Any]


@dataclass
class Draft:
    """One or more graphs as tables, with the nodes numbered through all of them.

    A column is a float array, or a list of numbers, strings and None for a gap.
    """

    sizes: Sequence[int]  # the number of nodes in each graph
    sources: Ints
    targets: Ints
    directed: Any = False  # one flag, a flag for each edge, or None where the file does not say
    ids: Sequence[str] | None = None
    nodes: dict[str, Any] = field(default_factory=dict)
    edges: dict[str, Any] = field(default_factory=dict)
    lines: Any = None  # of the edges, or of the molecules
    multigraph: bool | None = False  # None where parallel edges are allowed and never declared
    features: Sequence[str] | None = None  # the format's own default features
    array: Any = None  # a table of unnamed features, whose type is integer only for OGB's codes
    edge_codes: bool = False  # the edge features were integers
    class_columns: list[str] = field(default_factory=list)  # what the files call the nodes' labels
    added_columns: Sequence[str] = ()  # of `nodes`, which the reader made and the file lacks
    own_ids: bool = False  # the user chose the ids, so labels are less likely to be names
    roles: Any = None  # the record in an mdidm export of what each column is

    names: Sequence[str] | None = None  # this and the next four have an entry for each graph
    labels: Any = None
    graph_ids: Sequence[str] | None = None  # by which other tables refer to the graphs
    rows: Sequence[int] | None = None  # in the user's table, if not 0, 1, 2 and so on
    molecules: Sequence[str] = ()  # SMILES or SDF records, which stand in for nodes and edges
    attributes: dict[str, Any] = field(default_factory=dict)  # the columns about the graphs
    label_columns: list[str] | None = None  # those that may be the labels, if one is to be chosen
    skipped: int = 0  # how many rows of the user's table gave no graph

    file: str = ""
    node_files: Sequence[str] = ()  # of the tables that were added to it
    format: str = ""
    title: str | None = None  # the name of the data set that it belongs to
    origin: str = ""  # how messages tell it from the other drafts of its data set

    @classmethod
    def from_ids(
        cls, ids: Sequence[Any], sources: Sequence[Any], targets: Sequence[Any], **fields: Any
    ) -> "Draft":
        """Return the draft of one graph whose edges name their ends by these ids."""
        ends = [positions(ids, names, fields.get("lines")) for names in (sources, targets)]
        return cls([len(ids)], ends[0], ends[1], ids=list(map(str, ids)), **fields)

    @property
    def n_nodes(self) -> int:
        return sum(self.sizes)

    @property
    def node_ids(self) -> Sequence[str]:
        return self.ids or list(map(str, range(self.n_nodes)))

    @property
    def graph_of_node(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def node(self, index: int) -> str:
        """Name a node for a message."""
        name = index + 1 if self.ids is None else shown(self.ids[index])
        return f"node {name} of {self.origin}" if self.origin else f"node {name}"

    def edge(self, index: int | np.integer) -> str:
        """Name an edge for a message."""
        source = self.node(self.sources[index]).removesuffix(f" of {self.origin}")
        line = "" if self.lines is None else f" in line {self.lines[index]}"
        return f"the edge from {source} to {self.node(self.targets[index])}{line}"


def positions(ids: Sequence[Any], ends: Sequence[Any], lines: Sequence[int] | None = None) -> Ints:
    """Return where in `ids` each edge's end is, shape (edges,)."""
    position = {key: index for index, key in enumerate(ids)}
    if len(position) < len(ids):
        raise InputError(f"Two nodes have the id {shown(Counter(ids).most_common(1)[0][0])}.")
    found = np.array([position.get(end, -1) for end in ends], dtype=np.int64)
    if (found < 0).any():
        first = int(np.argmin(found))
        place = f"Edge {first + 1}" if lines is None else f"The edge in line {lines[first]}"
        if ends[first] is None:
            raise InputError(f"{place} lacks its source or its target.")
        raise InputError(f"{place} leads to the unknown node {shown(ends[first])}.")
    return found


def columns(records: Sequence[Mapping[Any, Any]], skip: Iterable[str] = ()) -> dict[str, Any]:
    """Return a column for each key of `records`. A vector `x` gives `x[0]`, `x[1]` and so on."""
    table: dict[str, Any] = {}
    skipped = set(skip)
    for row, record in enumerate(records):
        cells = [c for k, v in record.items() if k not in skipped for c in _cells(str(k), v)]
        for name, cell in cells:
            if name not in table:
                if len(records) * len(table) > 10**7 and len(table) > 20 * len(cells):
                    raise InputError("Too many attributes occur on only some nodes or edges.")
                if len(table) % 256 == 0:
                    size = 30 * len(records) * len(cells)
                    require_memory(size, "The table of attributes", "Leave some out.")
                table[name] = [None] * len(records)
            table[name][row] = cell
    return table


def _cells(key: str, value: Any) -> list[tuple[str, Any]]:
    if hasattr(value, "tolist"):  # NumPy and PyTorch
        value = value.tolist()
    if isinstance(value, list | tuple) and all(isinstance(v, int | float) for v in value):
        return [(f"{key}[{index}]", v + 0) for index, v in enumerate(value)]
    if isinstance(value, Mapping) and key.count(".") < 8:
        return [cell for k, v in value.items() for cell in _cells(f"{key}.{k}", v)]
    return [(key, value if value is None or isinstance(value, str | int | float) else str(value))]


def records(table: dict[str, Any], rows: int) -> list[dict[str, Any]]:
    """Return the rows of a table, without their gaps."""
    return [{k: v[row] for k, v in table.items() if v[row] is not None} for row in range(rows)]
