"""What a lesson consists of. Slugs and the controls' names and values go into links: keep them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mdidm._charts import Figure
from mdidm._distances import Metric
from mdidm._params import Param
from mdidm._recipes import Recipe
from mdidm._ui._settings import Setting
from mdidm._ui._show import Tile
from mdidm._ui._work import Job


@dataclass(frozen=True)
class Slider:
    """Whole numbers only, so that a class asks for the same few results."""

    name: str
    label: str
    values: range
    default: int

    def setting(self, key: str) -> Setting[Any]:
        low, high = self.values[0], self.values[-1]
        return Setting.of(key, Param(self.name, self.label, self.default, low, high))


@dataclass(frozen=True)
class Buttons:
    """A segmented control. The keys of `titles` are its values."""

    name: str
    label: str
    titles: Mapping[Any, str]
    default: Any

    @property
    def values(self) -> list[Any]:
        return list(self.titles)

    def setting(self, key: str) -> Setting[Any]:
        return Setting.choice(key, self.label, self.titles, self.default, pills=True)


@dataclass(frozen=True)
class Picture:
    figure: Figure
    text: str = ""
    width: float = 1  # relative to the others in its row


@dataclass(frozen=True)
class Scene:
    """All that a lesson shows for one setting of its controls. Visitors share it."""

    rows: Sequence[Sequence[Picture]]
    formulas: Sequence[str]  # LaTeX
    answer: str  # Markdown
    pair: tuple[Recipe, Recipe]
    metrics: Sequence[Metric]
    tiles: Sequence[Tile] = ()
    small_print: str = ""  # below the formulas
    cell: tuple[int, int, int] | None = None  # the layer, row and column that Compare opens


@dataclass(frozen=True)
class Lesson:
    """`scene` and `groundwork` take the controls' values by name.

    `groundwork` lists slow jobs that several settings share. `scene` then also gets their
    results, as `done`.
    """

    slug: str
    title: str
    setting: str  # Markdown, like the question
    question: str
    controls: Sequence[Slider | Buttons]
    scene: Callable[..., Scene]
    groundwork: Callable[..., Sequence[Job[Any]]] | None = None

    @property
    def prefix(self) -> str:
        """The start of its controls' keys in the settings."""
        return f"lesson.{self.slug}."
