"""One report on a data set, as JSON and as HTML."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from mdidm._charts import (
    HtmlReport,
    as_json,
    distance_colour,
    error_chart,
    gap_chart,
    permutation_chart,
    versions,
)
from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._text import count, number
from mdidm._types import Progress, part_of
from mdidm.analysis._collection._conflicts import Conflicts, conflicts
from mdidm.analysis._collection._duplicates import Duplicates, duplicates
from mdidm.analysis._collection._lookup import Result
from mdidm.analysis._collection._neighbours import as_neighbours
from mdidm.analysis._collection._relatives import COPY, LOOKALIKE, SALT, STEREOISOMER, UNDECIDED
from mdidm.analysis._collection._shift import Shift

_VERSION = 1
_MOST_ROWS = 500
_MOST_OUTLIERS = 20
#: The key in the JSON of each kind of relation.
_KIND_KEYS = {
    COPY: "copies",
    UNDECIDED: "undecided",
    STEREOISOMER: "stereoisomers",
    SALT: "salts",
    LOOKALIKE: "lookalikes",
}


def _add_table(page: HtmlReport, frame: Any) -> None:
    if len(frame):
        page.table(frame.head(_MOST_ROWS).to_dict("list"))
    if len(frame) > _MOST_ROWS:
        page.text(
            f"These are the first {_MOST_ROWS} of {len(frame):,} rows. The JSON has them all."
        )


def _add_shift(page: HtmlReport, found: Shift) -> None:
    page.heading("Shift")
    page.text(found.summary)
    page.facts(
        {
            "Verdict at the 5% level": found.verdict,
            "p-value": f"{number(found.p_value)}, from {count(len(found.random), 'random split')}",
            "Wasserstein distance": number(found.distance),
            "Training set": f"{found.train_set} ({count(len(found.train), 'graph')})",
            "Test set": f"{found.test_set} ({count(len(found.test), 'graph')})",
            "Predictions of": found.predictor,
        }
    )
    for note in found.notes:
        page.text(note, "note")
    style = found.title, distance_colour(found.metric.name)
    charts = {
        "This split among the random ones.": permutation_chart(
            found.distance, found.random, *style
        ),
        "How far the nearest training graph is.": gap_chart(found.gaps, found.usual_gaps, *style),
    }
    if error := found.error:
        charts[error.summary] = error_chart(error.bands, error.amounts, *style)
    page.charts(list(charts.values()), list(charts), width=20)
    frame = found.to_frame()
    headings = found.relatives.titles() | {COPY: "Leaks: copies of a training graph"}
    parts = {headings[kind]: found.of_kind(kind) for kind in headings}
    for heading, graphs in (parts | {"Outliers": found.outliers}).items():
        if len(graphs):
            page.heading(heading, 3)
            part = frame[frame["test"].isin(graphs)].drop(columns="remark")
            _add_table(page, part.sort_values("distance", ascending=False, kind="stable"))


@dataclass(frozen=True, eq=False, repr=False)
class DatasetReport(Result):
    """The `duplicates`, `conflicts` and `shift` of the collection `name`. Two may be None."""

    metric: Metric
    name: str
    duplicates: Duplicates
    conflicts: Conflicts | None
    outliers: Any  # a DataFrame of the graphs that are furthest from any other
    shift: Shift | None
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The answer in plain words."""
        return " ".join(part.summary for part in (self.duplicates, self.shift) if part)

    def to_dict(self) -> dict[str, Any]:
        """The content of the JSON file."""
        found = self.duplicates
        summary = {
            "graphs": len(found.names),
            "labelled": found.n_labelled,
            "distinct": found.n_distinct,
            "indistinguishable": found.n_indistinguishable,
            **{key: len(found.relatives.of_kind(kind)) for kind, key in _KIND_KEYS.items()},
            "copy_groups": len(found.copy_groups),
            "conflicting_copies": found.conflicting_copies,
            "groups": len(found.groups),
            "conflicting_groups": found.conflicting,
            "disagreeing": found.n_disagreeing,
            "best_accuracy": found.best_accuracy,
            "least_error": found.least_error,
            "text": found.summary,
        }
        tables = {
            **{key: found.to_frame(kind) for kind, key in _KIND_KEYS.items()},
            "duplicates": found.to_frame(),
            "conflicts": self.conflicts and self.conflicts.to_frame(),
            "outliers": self.outliers,
        }
        content = (
            {"version": _VERSION, "name": self.name, "metric": self.metric.name}
            | {"settings": asdict(self.metric), "summary": summary}
            | {
                key: None if t is None else t.rename(columns=_key).to_dict("records")
                for key, t in tables.items()
            }
            | {"shift": self.shift and self.shift.to_dict()}
            | {"notes": self.notes, "versions": versions()}
        )
        return dict(as_json(content))

    def to_json(self) -> str:
        """`to_dict`, as text."""
        return json.dumps(self.to_dict(), indent=2)

    def to_html(self) -> str:
        """One file that needs nothing else."""
        page = HtmlReport(f"Data set report: {self.name or 'unnamed graphs'}")
        found = self.duplicates
        page.text(found.summary, "lead")
        page.facts(
            {
                "Graphs": f"{len(found.names):,}, of which {found.n_labelled:,} have a label",
                "Distance": f"{self.title} at depth {self.metric.depth}",
                "Shift": self.shift.verdict
                if self.shift
                else "Not tested, since there is no test set",
            }
        )
        for note in self.notes:
            page.text(note, "note")
        settings = {"metric": self.metric.name} | asdict(self.metric)
        if self.shift:
            _add_shift(page, self.shift)
            settings |= {"split": self.shift.split, "seed": self.shift.seed}
        for kind, title in found.relatives.titles().items():
            if len(frame := found.to_frame(kind)):
                page.heading(title)
                _add_table(page, frame)
        if self.conflicts:
            page.heading("Close pairs with different labels")
            page.text(self.conflicts.summary)
            _add_table(page, self.conflicts.to_frame())
        page.heading("Furthest from any other graph")
        _add_table(page, self.outliers)
        return page.html(settings)


def _key(heading: str) -> str:
    return heading.replace(" ", "_")


def dataset_report(
    source: Any, shift: Shift | None = None, *, progress: Progress | None = None
) -> DatasetReport:
    """The summary of a data set, with its duplicates, conflicts and outliers, and a shift test.

    `source` is `Neighbours`, or graphs, which get mean-DIDM. `shift` is a result of
    `analysis.shift` under the same distance. The Map page and `mdidm report` write this.

    >>> graphs = Collection([Graph([[0]], [x]) for x in (1, 1, 2, 3)], list("abab"))
    >>> report = analysis.dataset_report(graphs, analysis.shift(graphs, split="random"))
    >>> report.to_dict()["summary"]["best_accuracy"], report.to_html()[:15]
    (0.75, '<!doctype html>')
    """
    found = as_neighbours(source, part_of(progress, 0, 0.7))
    metric = found.metric
    graphs = found.graphs
    if not isinstance(metric, Metric):
        raise InputError("A report needs one of the distances between graphs, not a model.")
    if shift is not None and shift.metric != metric:
        raise InputError(f"The shift test used {shift.metric}, but the neighbours used {metric}.")
    alike = duplicates(found, progress=part_of(progress, 0.7, 0.8))
    pairs = None if graphs.labels is None else conflicts(found, progress=part_of(progress, 0.8, 1))
    outliers = found.to_frame().head(_MOST_OUTLIERS)
    notes = tuple(metric.caveats(graphs))
    return DatasetReport(metric, graphs.name, alike, pairs, outliers, shift, notes)
