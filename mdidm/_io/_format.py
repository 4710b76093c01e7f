"""What a format is: its name, the evidence for it, and its reader."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from mdidm._drafts import Draft, Reading

_Input = TypeVar("_Input")


@dataclass(frozen=True)
class Format(Generic[_Input]):
    """A format of one `File`, or of the `Cells` of one table.

    `recognises` weighs the evidence for this format alone, and never raises.
    """

    name: str
    recognises: Callable[[_Input], object]
    read: Callable[[_Input, Reading], Sequence[Draft]]
