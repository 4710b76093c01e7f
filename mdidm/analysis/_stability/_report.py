"""The report of `stability`, in a notebook, as JSON and as a page."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from mdidm._audit import Audit
from mdidm._charts import HtmlReport, as_json, versions
from mdidm._text import count
from mdidm.analysis._stability._gaps import Flips, Gaps
from mdidm.analysis._stability._scatter import gap_scatter
from mdidm.analysis._stability._trials import Trial

#: The pairs of each kind that a report lists.
_LISTED = 10
#: The most flips of an audit that are marked.
_MARKED = 300


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Gaps):
    """A model's output gaps beside the distances.

    Attributes
    ----------
    summaries : by distance's name: `pearson`, `spearman`, `kendall`, `largest_ratio`,
        `ratio_quantile`, their `intervals`, `proven_ratio`, `zero_pairs`, `unexplained_pairs`,
        and `misfit`.
    notes : what to know before trusting the figures. The first is `fault`, if the model is no
        function of the graph.
    facts, settings : what the model and the graphs are, in words, and what repeats the run.
    graphs, names, labels, outputs, predictions : the graphs used, perturbed copies included, and
        for each its name, label, row of outputs and class. Labels and predictions may be None.
    ids, origins : for each of them, the position of a given graph and the steps applied to it, as
        text and as values.
    rows : for each of them, that given graph's row in the user's table; see `Collection.rows`.
    pairs, gaps, distances : two positions in `graphs` for each pair, ‖f(G) − f(H)‖₂, and by name
        each distance. Rounding noise is 0.
    moved, flipped : for each pair, whether the outputs differ, and whether the predictions do.
    bounds, looseness : each pair's tightest proven bound on the gap, or None, and how loose
        those are, in words.
    audited : the `names`, `gaps` and `distances` of the flips of `with_flips`, or None.
    """

    def __repr__(self) -> str:
        return f"Stability({count(len(self.gaps), 'pair')}. {self.summary})"

    def with_flips(self, audit: Audit) -> Self:
        """This report with an audit's flips marked in its plots. They enter no statistic."""
        flips = audit.flips[:_MARKED]
        if not flips:
            return self
        pairs = np.arange(2 * len(flips)).reshape(-1, 2)
        graphs = tuple(graph for each in flips for graph in (each.graph, each.edited) if graph)
        trial = Trial(graphs, (), pairs, pairs)
        outputs = np.array([row for each in flips for row in (each.output, each.output_after)])
        names = (f"{each.name}: {', '.join(edit.text for edit in each.edits)}" for each in flips)
        distances = {name: trial.distances(each.metric) for name, each in self.summaries.items()}
        return replace(self, audited=Flips(tuple(names), trial.gaps(outputs), distances))

    def figure(
        self, metric: str | None = None, marked: int | None = None, height: int = 300
    ) -> Any:
        """The figure of `plots.stability`."""
        return gap_scatter(self, metric, marked, height)

    def _listed(self, name: str) -> dict[str, Any]:
        found = {}
        for key, cases in self.cases(name).items():
            listed = cases.pairs[:_LISTED]
            columns = self._columns(name, listed).items()
            table = {title.lower().replace(" ", "_"): column for title, column in columns}
            rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
            found[key] = {"count": len(cases.pairs), "first": rows}
        return found

    def to_dict(self, facts: Mapping[str, str] | None = None) -> dict[str, Any]:
        """Plain JSON values: the summaries, the worst cases, the settings and the versions.

        `facts` are further lines for the reader, such as {"Trained on": "batch 7"}.
        """
        metrics = {name: asdict(each) | self._listed(name) for name, each in self.summaries.items()}
        distances = {name: figures.pop("metric") for name, figures in metrics.items()}
        record = {"pairs": len(self.gaps), "metrics": metrics, "notes": self.notes}
        record |= {"facts": {**self.facts, **(facts or {})}, "looseness": self.looseness or None}
        record |= {"settings": {**self.settings, "distances": distances}, "versions": versions()}
        return dict(as_json(record))

    def to_html(self, facts: Mapping[str, str] | None = None) -> str:
        """The same with charts, as one self-contained page."""
        record = self.to_dict(facts)
        page, summaries = HtmlReport(f"Stability of {self.settings['model']}"), self.summaries
        page.facts(record["facts"])
        for note in self.notes:
            page.text(note, "note")
        page.heading("Output gap against distance")
        page.text(f"{self.caption} {self.looseness}")
        page.charts(
            [self.figure(name) for name in summaries],
            [each.summary for each in summaries.values()],
            [each.to_html() for each in summaries.values()],
        )
        for name, summary in summaries.items():
            page.heading(f"The worst cases under {summary.metric.title}")
            if summary.misfit:
                page.text(summary.misfit, "note")
            for cases in self.cases(name).values():
                page.heading(cases.title, 3)
                page.text(cases.summary)
                if len(cases.pairs):
                    page.table(self._columns(name, cases.pairs[:_LISTED]))
        return page.html(record["settings"])
