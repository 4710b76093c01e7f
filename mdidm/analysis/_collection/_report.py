"""One report on a data set: its copies, conflicts, outliers and shift."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from mdidm._charts import Reportable, Section
from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._types import Progress, split_progress
from mdidm.analysis._collection._base import CollectionResult
from mdidm.analysis._collection._duplicates import Duplicates, duplicates
from mdidm.analysis._collection._neighbours import Conflicts, as_neighbours, conflicts
from mdidm.analysis._collection._relatives import RELATIONS
from mdidm.analysis._collection._shift import Shift


@dataclass(frozen=True, eq=False)
class DatasetReport(CollectionResult, Reportable):
    """The findings on the collection `name`. `to_html`, `to_json` and `to_dict` write them.

    `conflicts` is None without labels, and `shift` without a test set. `outliers` is a DataFrame of
    the 20 graphs that are furthest from any other.
    """

    metric: Metric
    name: str
    duplicates: Duplicates
    conflicts: Conflicts | None
    outliers: Any
    shift: Shift | None
    facts: Mapping[str, str]
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        return " ".join(part.summary for part in (self.duplicates, self.shift) if part)

    def _title(self) -> str:
        return f"Data set report: {self.name or 'unnamed graphs'}"

    def _settings(self) -> Mapping[str, Any]:
        return asdict(self.metric)

    def _record(self) -> Mapping[str, Any]:
        found = self.duplicates
        summary = {
            "graphs": len(found.names),
            "labelled": found.n_labelled,
            "distinct": found.n_distinct,
            "indistinguishable": found.n_indistinguishable,
            **{relation.key: len(found.of_kind(kind)) for kind, relation in RELATIONS.items()},
            "copy_groups": len(found.copy_groups),
            "conflicting_copies": found.conflicting_copies,
            "groups": len(found.groups),
            "conflicting_groups": found.conflicting,
            "disagreeing": found.n_disagreeing,
            "best_accuracy": found.best_accuracy,
            "least_error": found.least_error,
            "text": found.summary,
        }
        return {
            "name": self.name,
            "metric": self.metric.name,
            "summary": summary,
            **{each.key: _records(found.to_frame(kind)) for kind, each in RELATIONS.items()},
            "duplicates": _records(found.to_frame()),
            "conflicts": self.conflicts and _records(self.conflicts.to_frame()),
            "outliers": _records(self.outliers),
            "shift": self.shift and self.shift.to_dict(),
        }

    def sections(self) -> Iterator[Section]:
        if self.shift:
            yield from self.shift.sections()
        for kind, (_, title, meaning) in self.duplicates.relations().items():
            yield Section(title, meaning, table=partial(self.duplicates.to_frame, kind))
        if pairs := self.conflicts:
            yield Section("Close pairs with different labels", pairs.summary, table=pairs.to_frame)
        yield Section("Furthest from any other graph", table=lambda: self.outliers)


def _records(frame: Any) -> Any:
    return frame.rename(columns=lambda title: title.replace(" ", "_")).to_dict("records")


def dataset_report(
    source: Any, shift: Shift | None = None, *, progress: Progress | None = None
) -> DatasetReport:
    """Gather a data set's duplicates, conflicts and outliers, and a shift test, in one report.

    Parameters
    ----------
    source : `Neighbours`, or graphs, which get mean-DIDM.
    shift : a result of `analysis.shift` under the same distance.

    Returns
    -------
    `DatasetReport`, which `to_html` and `to_json` write.

    Examples
    --------
    >>> graphs = Collection([Graph([[0]], [x]) for x in (1, 1, 2, 3)], list("abab"))
    >>> report = analysis.dataset_report(graphs, analysis.shift(graphs, split="random"))
    >>> report.to_dict()["summary"]["best_accuracy"], report.to_html()[:15]
    (0.75, '<!doctype html>')
    """
    steps = split_progress(progress, [7, 1, 2])
    found = as_neighbours(source, steps[0])
    metric = found.metric
    if not isinstance(metric, Metric):
        raise InputError("A report needs one of the distances between graphs, not a model.")
    if shift is not None and shift.metric != metric:
        raise InputError(f"The shift test used {shift.metric}, but the neighbours used {metric}.")
    alike = duplicates(found, progress=steps[1])
    pairs = conflicts(found, progress=steps[2]) if alike.n_labelled else None
    facts = {
        "Graphs": f"{found.total:,}, of which {alike.n_labelled:,} have a label",
        "Distance": metric.describe(),
        "Shift": "Not tested, since there is no test set",
    }
    notes = [*alike.notes, *metric.caveats(found.graphs)]
    if shift is not None:
        facts["Shift"] = f"{shift.verdict}, with seed {shift.seed}"
        notes += shift.notes
    outliers = found.to_frame().head(20)
    once = tuple(dict.fromkeys(notes))
    return DatasetReport(metric, found.graphs.name, alike, pairs, outliers, shift, facts, once)
