"""What a format is: its name, the evidence for it, and its reader."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from mdidm._drafts import Draft, Reading
from mdidm._io._files import File

_Input = TypeVar("_Input")

GRAPH_ATTRIBUTES = "Attributes of the whole graph that were ignored"

#: Named arrays. They are a graph, or else more about a graph in another file.
Arrays: TypeAlias = dict[str, Any]
#: The files of one data set, by their role in it.
FileSet: TypeAlias = dict[str, File]


@dataclass(frozen=True)
class Format(Generic[_Input]):
    """A format of one `File`, or of the `Cells` of one table.

    `recognises` weighs the evidence for this format alone. `read` gives each graph's `Draft`, or
    the `Cells`, `Arrays` or `MoleculeFile` in it, or nothing if the evidence misled.
    `layouts` are the values of that option which choose this format. One that `streams` is given
    only the first rows of a long table, and fetches the rest itself.
    """

    name: str
    recognises: Callable[[_Input], object]
    read: Callable[[_Input, Reading], Sequence[Any]]
    layouts: tuple[str, ...] = ()
    streams: bool = False


@dataclass(frozen=True)
class Bundle:
    """A format of several files. `find` gives each data set among them, its main file first."""

    name: str
    find: Callable[[Sequence[File]], list[FileSet]]
    read: Callable[[FileSet, Reading], Sequence[Draft]]


@dataclass(frozen=True)
class Found:
    """A draft, and where it came from."""

    file: str
    format: str
    draft: Draft
