"""The base class of results, and the helper with which they build their tables."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any


class Result(ABC):
    """A frozen dataclass that shows its `summary`, and any `notes`, in a console or a notebook."""

    def __init_subclass__(cls) -> None:
        # `dataclass` writes its own `__repr__` unless it finds one in the class itself.
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    @property
    @abstractmethod
    def summary(self) -> str:
        """The answer in plain words."""

    def __repr__(self) -> str:
        notes = [f"Note: {note}" for note in getattr(self, "notes", ())]
        return "\n".join([f"{type(self).__name__}: {self.summary}", *notes])


def data_frame(columns: Mapping[str, Any]) -> Any:
    """Return a DataFrame of those columns that are not None."""
    import pandas as pd  # late, since it takes half a second

    return pd.DataFrame({name: values for name, values in columns.items() if values is not None})
