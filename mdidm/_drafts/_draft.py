"""What a reader finds in a file or an object, and the record of how it was understood."""

import inspect
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._text import listed, shown
from mdidm._types import Ints, Progress

#: The arguments of `Graph`, by name.
Parts: TypeAlias = dict[str, Any]
#: Options about how one file is laid out. Another file's answer is used only for an open question.
_OF_THE_FILE = (
    "header",
    "ends",
    "layout",
    "encoding",
    "decimal",
    "comments",
    "tables",
    "endpoints",
)


@dataclass(frozen=True)
class Choice:
    """A reading that can be switched by passing one of `readings` as `options[option]`."""

    option: str
    question: str
    readings: Mapping[str, str]
    chosen: str | None


class Ambiguous(InputError):
    """Input with several readings, none of which is safe to assume."""

    def __init__(self, choice: Choice, place: str = "") -> None:
        ways = ", or to ".join(f"{value!r} ({text})" for value, text in choice.readings.items())
        super().__init__(f"{place}{choice.question} Set the option {choice.option} to {ways}.")
        self.choice = choice
        self.place = place

    def __reduce__(self) -> tuple[Any, ...]:
        return Ambiguous, (self.choice, self.place)


def warn_of(doubts: Iterable[str]) -> None:
    """Issue Python warnings that point at the first caller outside this package."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("mdidm."):
        frame = frame.f_back
        level = level + 1
    for sentence in doubts:
        warnings.warn(sentence, stacklevel=level)


def _first(sentences: Collection[str], what: str) -> list[str]:
    rest = [f"There are {len(sentences) - 30:,} more {what}."] if len(sentences) > 30 else []
    return [*list(sentences)[:30], *rest]


class Reading:
    """The options of one import, and the notes and choices that it gathers.

    `like` is the decision of another data set, which goes before the readers' defaults. `wanted`
    are the only graphs that the caller will use, if it says so. A reader that can save work returns
    just those, in a draft marked `partial`. Slow readers call `progress`.
    """

    def __init__(
        self,
        options: Mapping[str, str] | None = None,
        max_nodes: int | None = None,
        like: Mapping[str, str] | None = None,
    ):
        self.options = dict(options or {})
        self.like = dict(like or {})
        self.settled: dict[str, str] = {}
        self.max_nodes = max_nodes
        self.wanted: range | None = None
        self.progress: Progress = lambda done: None
        self.choices: dict[str, Choice] = {}
        self._notes: dict[str, None] = {}
        self._counts: Counter[str] = Counter()
        self._bytes = 0
        self._doubts: dict[str, None] = {}
        self._unused: dict[str, dict[str, None]] = {}

    @property
    def decision(self) -> dict[str, str]:
        """The options that were given or settled, by which another data set can be read alike."""
        chosen = {k: str(v.chosen) for k, v in self.choices.items() if k not in _OF_THE_FILE}
        return {k: v for k, v in (chosen | self.options | self.settled).items() if v}

    @property
    def warnings(self) -> tuple[str, ...]:
        """What was left unused or may be a mistake, which reaches a caller as warnings."""
        unused = [f"{what}: {listed(names, 40)}." for what, names in self._unused.items()]
        return (*unused, *_first(self._doubts, "warnings"))

    @property
    def notes(self) -> tuple[str, ...]:
        """All that there is to tell, the warnings first."""
        counted = [f"{what}: {count:,}." for what, count in self._counts.items()]
        return (*self.warnings, *_first(self._notes, "notes"), *counted)

    def note(self, sentence: str) -> None:
        self._notes[sentence] = None

    def warn(self, sentence: str) -> None:
        """Add a note that must reach even a caller who gets no report."""
        self._doubts[sentence] = None

    def unused(self, what: str, names: Iterable[Any]) -> None:
        """Add to a warning that lists, once for all the files, what was passed over."""
        for name in names:
            self._unused.setdefault(what, {})[re.sub(r"(?<=.)\[\d+\]$", "", str(name))] = None

    def count(self, what: str, count: Any) -> None:
        """Add to a figure that is reported once for all the files."""
        if count:
            self._counts[what] += int(count)

    def answer(self, option: str, default: str = "") -> str:
        """The user's value of an option, or else that of `like`, or else `default`."""
        if option in self.like and option not in self.options:
            return self.settled.setdefault(option, self.like[option])
        return self.options.get(option, default)

    def choose(
        self, option: str, question: str, readings: Mapping[str, str], default: str | None
    ) -> str:
        """Return the user's reading, that of `like`, or `default`. Without any, ask."""
        if self.like.get(option) in readings and (default is None or option not in _OF_THE_FILE):
            default = self.answer(option)
        chosen = self.options.get(option, default)
        if chosen is None:
            raise Ambiguous(Choice(option, question, readings, None))
        if option not in self.choices or self.choices[option].chosen == "none":
            offered = {**readings, chosen: readings.get(chosen, chosen)}
            self.choices[option] = Choice(option, question, offered, chosen)
        return chosen

    def limit(self, nodes: int) -> None:
        if self.max_nodes is not None and nodes > self.max_nodes:
            raise InputError(
                f"A graph has at least {nodes:,} nodes, above the limit of {self.max_nodes:,}. "
                "Use a part of it, or the mdidm command, which is limited only by memory."
            )

    def admit(self, nodes: int) -> None:
        """Check a graph's size. Readers call this before they act on a declared size."""
        if nodes < 1:
            raise InputError("The graph has no nodes.")
        self.limit(nodes)
        before = self._bytes
        self._bytes = self._bytes + 300 * min(nodes, 10**18) + 4000
        if before >> 24 != self._bytes >> 24:  # asking the system for every small graph is slow
            require_memory(self._bytes, f"Reading a graph of {nodes:,} nodes", "Use a part.")


@dataclass
class Draft:
    """One or more graphs as tables, with the nodes numbered through all of them.

    A column is a float array, or a list of numbers, strings and None for a gap. `directed` is
    one flag, a flag for each edge, or None where the file does not say. `multigraph` is
    None where the format allows parallel edges but has no way to declare them. `roles` is the
    record that mdidm's own exports carry of what each column is. `features` are the format's own
    default features, and `array` is a table of unnamed ones.
    """

    sizes: Sequence[int]
    sources: Ints
    targets: Ints
    directed: Any = False
    ids: Sequence[str] | None = None
    nodes: dict[str, Any] = field(default_factory=dict)
    edges: dict[str, Any] = field(default_factory=dict)
    lines: Any = None  # of the edges
    multigraph: bool | None = False
    features: Sequence[str] | None = None
    names: Sequence[str] | None = None
    labels: Any = None
    attributes: dict[str, Any] = field(default_factory=dict)
    roles: Any = None
    array: Any = None
    own_ids: bool = False  # the user chose the ids, so labels are less likely to be names
    file: str = ""
    side_files: list[str] = field(default_factory=list)  # the node tables that were added
    format: str = ""
    title: str | None = None  # the name of the data set that it belongs to
    graph_ids: Sequence[str] | None = None  # by which other tables refer to the graphs
    numbered: bool = False  # each number between two of its labels gets a one-hot column, as in PyG
    class_columns: list[str] = field(default_factory=list)  # what the files declare to be labels
    keep_types: bool = False  # a model gets `array` in its own type, as OGB's loader gives it
    whole_edges: bool = False  # and then the edge features as whole numbers
    partial: bool = False  # it holds only the graphs that `Reading.wanted` names
    rows: Sequence[int] | None = None  # each graph's row in its table, if not 0, 1, 2 and so on
    skipped: int = 0  # how many rows of that table gave no graph
    built: Sequence[Any] | None = None  # the graphs, if the reader has made them itself
    origin: str = ""  # how messages tell it from the other drafts of its data set

    @property
    def n_nodes(self) -> int:
        return sum(self.sizes)

    @property
    def node_ids(self) -> Sequence[str]:
        return self.ids or list(map(str, range(self.n_nodes)))

    @property
    def graph_of_node(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def _node(self, index: int) -> str:
        return f"node {index + 1}" if self.ids is None else f"node {shown(self.ids[index])}"

    def node(self, index: int) -> str:
        return self._node(index) + (self.origin and f" of {self.origin}")

    def edge(self, index: int) -> str:
        line = "" if self.lines is None else f" in line {self.lines[index]}"
        source = self._node(self.sources[index])
        target = self.node(self.targets[index])
        return f"the edge from {source} to {target}{line}"


def positions(ids: Sequence[Any], ends: Sequence[Any], lines: Sequence[int] | None = None) -> Ints:
    """Return where in `ids` each edge's end is."""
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
