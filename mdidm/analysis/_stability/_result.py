"""The result of `stability`, with its report and its figures."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mdidm import _charts as charts
from mdidm._audit import Audit
from mdidm._charts import ACCENT, GREY, Figure, Reportable, Section, Trace
from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._perturbations import Step, apply, changes
from mdidm._results import Result, data_frame
from mdidm._text import count, listed, number
from mdidm._types import Floats, Ints
from mdidm.analysis._stability._pairs import GraphPairs

#: The pairs of each kind that a report lists.
_LISTED = 10
#: The most flips of an audit that are marked.
_MARKED = 300
#: Of more pairs than this, a sample and the worst ones are drawn.
_DRAWN = 1200


def _text(value: float) -> str:
    return number(value, digits=3) if np.isfinite(value) else "undefined"


@dataclass(frozen=True)
class GapStatistics(Result):
    """How one distance relates to the output gap. What the pairs leave undefined is NaN.

    Attributes
    ----------
    pearson, spearman, kendall : the correlations of gap and distance.
    largest_ratio, ratio_quantile : of gap ÷ distance, the largest and the 0.95 quantile, over the
        pairs not at distance 0. They are observations, not bounds.
    intervals : 95% intervals for the correlations and the quantile, from resampling graphs.
    proven_ratio : a proven L with gap ≤ L × distance, or None.
    zero_pairs, unexplained_pairs : the pairs at distance 0, and those of them whose outputs differ.
    misfit : why this distance or its depth does not fit the model, where that is known.
    """

    metric: Metric
    pearson: float
    spearman: float
    kendall: float
    ratio_quantile: float
    largest_ratio: float
    intervals: Mapping[str, tuple[float, ...]]
    proven_ratio: float | None
    zero_pairs: int
    unexplained_pairs: int
    misfit: str | None

    @property
    def summary(self) -> str:
        """How well the distance ranks the gaps."""
        title = self.metric.title
        if np.isnan(self.largest_ratio):
            differing = count(self.unexplained_pairs, "pair")
            return f"{title} is 0 on every pair, and the outputs differ on {differing}."
        if np.isnan(self.spearman):
            return "The gap or the distance does not vary, so there is nothing to correlate."
        words = {0.9: "closely", 0.7: "well", 0.4: "loosely", -np.inf: "poorly"}
        word = next(word for least, word in words.items() if self.spearman >= least)
        return f"The model's output follows {title} {word}."

    @property
    def facts(self) -> dict[str, str]:
        """The statistics as text, by their titles."""

        def with_interval(key: str) -> str:
            value, low, high = map(_text, (getattr(self, key), *self.intervals[key]))
            return value if low == "undefined" else f"{value} (95% interval {low} to {high})"

        proven = "none" if self.proven_ratio is None else _text(self.proven_ratio)
        at_zero = f"{self.zero_pairs:,}, of which {self.unexplained_pairs:,} with unequal outputs"
        return {
            "Spearman correlation": with_interval("spearman"),
            "Pearson correlation": with_interval("pearson"),
            "Kendall correlation": with_interval("kendall"),
            "Gap ÷ distance, 95th percentile": with_interval("ratio_quantile"),
            "Gap ÷ distance, largest seen": _text(self.largest_ratio),
            "Gap ÷ distance, proven limit": proven,
            "Pairs at distance 0": at_zero if self.zero_pairs else "none",
        }


class WorstCases(NamedTuple):
    """Pairs of one kind, as positions in `Stability.pairs`, the worst first."""

    title: str
    summary: str
    pairs: Ints


class AuditedFlips(NamedTuple):
    """An audit's smallest flips: a name, a gap and each distance for each."""

    names: tuple[str, ...]
    gaps: Floats
    distances: Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Stability(Reportable):
    """A model's output gaps beside the distances.

    Attributes
    ----------
    summaries : by the distance's name: `pearson`, `spearman`, `kendall`, `largest_ratio`,
        `ratio_quantile`, `intervals`, `proven_ratio`, `zero_pairs`, `unexplained_pairs`, `misfit`.
    notes, fault : caveats. The first is `fault`, if the model is no function of the graph.
    facts, settings : what the model and the graphs are, in words, and what repeats the run.
    graphs, names, labels, outputs, predictions : the graphs used, perturbed copies included, and
        for each its name, label, row of outputs and class. Labels and predictions may be None.
    sources, rows, steps : for each graph, the position of a given graph, that one's row in the
        user's table, and the recipe steps that were applied to it.
    pairs : two positions in `graphs` for each pair.
    gaps, moved, distances : for each pair ‖f(G) − f(H)‖₂, whether that is beyond the model's
        precision, and by name each distance.
    bounds, looseness : each pair's proven bound on the gap, or None; how loose those are, in words.
    audited : the `names`, `gaps` and `distances` of the flips of `with_flips`, or None.
    """

    summaries: Mapping[str, GapStatistics]
    notes: tuple[str, ...]
    fault: str | None
    facts: Mapping[str, str]
    settings: Mapping[str, Any]
    graphs: tuple[Graph, ...]
    names: tuple[str, ...]
    sources: Ints
    steps: tuple[tuple[Step, ...], ...]
    rows: Ints
    labels: NDArray[Any] | None
    outputs: Floats
    predictions: NDArray[Any] | None
    pairs: Ints
    distances: Mapping[str, Floats]
    gaps: Floats
    moved: NDArray[np.bool_]
    bounds: Floats | None
    looseness: str
    audited: AuditedFlips | None = None

    @property
    def flipped(self) -> NDArray[np.bool_]:
        """For each pair, whether the predictions differ."""
        if self.predictions is None:
            return np.zeros(len(self.gaps), bool)
        first, second = self.predictions[self.pairs.T]
        return np.asarray((first != second) & (self.gaps > 0))

    @property
    def summary(self) -> str:
        """How well the output follows each distance."""
        text = " ".join(dict.fromkeys(each.summary for each in self.summaries.values()))
        if "Features" in self.facts:
            text += f" The graphs were changed with {self.facts['Features']}."
        return text

    @property
    def caption(self) -> str:
        """How to read the scatter plots."""
        text = (
            "Each point is a pair of graphs. Its gap is the Euclidean distance between the model's "
            "two outputs. No pair lies above the dotted line, and a solid line is a proven limit."
        )
        if len(self.gaps) > _DRAWN:
            text += f" Of {len(self.gaps):,} pairs, the worst and a sample of {_DRAWN:,} are drawn."
        return text

    def _name(self, metric: str | None) -> str:
        if metric is not None and metric not in self.summaries:
            raise InputError(f"This report has the distances {listed(self.summaries)}.")
        return metric or next(iter(self.summaries))

    def cases(self, metric: str | None = None) -> dict[str, WorstCases]:
        """Return the worst cases of each kind under one of the distances, by default the first."""
        statistics = self.summaries[self._name(metric)]
        distances = self.distances[self._name(metric)]
        title = statistics.metric.title
        apart, zero, flips = map(np.flatnonzero, (distances > 0, distances == 0, self.flipped))
        worst = apart[np.argsort(-self.gaps[apart] / distances[apart], kind="stable")]
        zero = zero[np.argsort(-self.gaps[zero], kind="stable")]
        flips = flips[np.argsort(distances[flips], kind="stable")]

        def at_zero(what: str, pairs: Ints, meaning: str) -> WorstCases:
            text = f"{title} is 0 for {count(len(zero), 'pair')}, and the {what} differ in "
            text += f"{len(pairs):,} of them. {meaning}" if len(pairs) else "none."
            if not len(zero):
                text = f"{title} is above 0 for every pair."
            return WorstCases(f"Distance 0, {what} differ", text, pairs)

        largest = _text(statistics.largest_ratio)
        steepest = f"The worst pair moves the output by {largest} for each unit of {title}."
        if not len(worst):
            steepest = f"{title} is 0 for every pair, so there is no ratio."
        differing = f"The prediction differs in {len(flips):,} of {count(len(self.gaps), 'pair')}."
        if self.predictions is None:
            differing = "There is no prediction here: that takes one model with several outputs."
        unseen = f"The model sees something that {title} at this depth does not."
        found = {
            "worst_pairs": WorstCases("Largest gap ÷ distance", steepest, worst),
            "flips": WorstCases("Predictions that differ", differing, flips),
            "zero_with_different_outputs": at_zero("outputs", zero[self.moved[zero]], unseen),
        }
        if self.labels is not None:
            known = np.array([label is not None and label == label for label in self.labels])
            first, second = self.pairs[zero].T
            differ = known[first] & known[second] & (self.labels[first] != self.labels[second])
            limit = "No model that this distance fits can be right on both graphs."
            found["zero_with_different_labels"] = at_zero("labels", zero[differ], limit)
        return found

    def to_frame(self, metric: str | None = None, pairs: Ints | None = None) -> Any:
        """Return a row for each pair, or for those at `pairs`, under one of the distances."""
        chosen = slice(None) if pairs is None else pairs
        distances = self.distances[self._name(metric)][chosen]
        first, second = self.pairs[chosen].T
        columns: dict[str, Any] = {
            "A": [self.names[k] for k in first],
            "B": [self.names[k] for k in second],
            "distance": distances,
            "gap": self.gaps[chosen],
        }
        if distances.any():
            columns["ratio"] = columns["gap"] / np.where(distances > 0, distances, np.nan)
        if self.bounds is not None:
            columns["bound on the gap"] = self.bounds[chosen]
        about = {"prediction for": self.predictions, "label of": self.labels, "row of": self.rows}
        for title, values in about.items():
            if values is not None:
                columns |= {f"{title} A": values[first], f"{title} B": values[second]}
        return data_frame(columns)

    def with_flips(self, audit: Audit) -> Self:
        """Return this report with an audit's flips marked in its plots. They enter no statistic."""
        flips = audit.flips[:_MARKED]
        if not flips:
            return self
        graphs = [graph for each in flips for graph in (each.graph, each.edited) if graph]
        pairs = GraphPairs(graphs, np.arange(len(graphs)).reshape(-1, 2))
        outputs = np.array([row for each in flips for row in (each.output, each.output_after)])
        names = (f"{each.name}: {', '.join(edit.text for edit in each.edits)}" for each in flips)
        distances = {name: pairs.distances(each.metric) for name, each in self.summaries.items()}
        return replace(self, audited=AuditedFlips(tuple(names), pairs.gaps(outputs), distances))

    def _title(self) -> str:
        return f"Stability of {self.settings['model']}"

    def _settings(self) -> dict[str, Any]:
        distances = {name: asdict(each.metric) for name, each in self.summaries.items()}
        return {**self.settings, "distances": distances}

    def _record(self) -> dict[str, Any]:
        metrics = {name: asdict(statistics) for name, statistics in self.summaries.items()}
        for name, record in metrics.items():
            del record["metric"]
            for key, cases in self.cases(name).items():
                table = self.to_frame(name, cases.pairs[:_LISTED])
                table.columns = table.columns.str.lower().str.replace(" ", "_")
                record[key] = {"count": len(cases.pairs), "first": table.to_dict("records")}
        return {"pairs": len(self.gaps), "metrics": metrics, "looseness": self.looseness or None}

    def sections(self) -> Iterator[Section]:
        """Yield the report's parts: for each distance its statistics, and then its worst cases."""
        yield Section("Output gap against distance", f"{self.caption} {self.looseness}")
        for name, each in self.summaries.items():
            title = each.metric.describe()
            chart = partial(plot_stability, self, name)
            yield Section(title, each.misfit or "", each.facts, [(chart, each.summary)])
            for cases in self.cases(name).values():
                table = partial(self.to_frame, name, cases.pairs[:_LISTED])
                yield Section(f"{each.metric.title}: {cases.title}", cases.summary, table=table)


def _scatter(report: Stability, name: str, drawn: Ints, marked: int | None) -> list[Trace]:
    """Return the points for one distance. A pair's `customdata` is [its position]."""
    x = report.distances[name]
    y = report.gaps
    hover = "%{text}<br>distance %{x:.4g}, gap %{y:.4g}<extra></extra>"
    dots = partial(charts.dots, hovertemplate=hover)
    size = 8 if len(drawn) <= 150 else 5
    opacity = 0.85 if len(drawn) <= 150 else 0.4
    flipped = report.flipped
    hue = charts.distance_colour(name)
    traces = []
    for pairs, colour, symbol, title in (
        (drawn[~flipped[drawn]], hue, "circle", "same prediction" if flipped.any() else None),
        (drawn[flipped[drawn]], GREY if report.audited else ACCENT, "x", "predictions differ"),
    ):
        ends = report.pairs[pairs]
        text = ["<br>".join(charts.escape(report.names[k]) for k in pair) for pair in ends]
        more = {"text": text, "customdata": pairs[:, None].tolist(), "marker_opacity": opacity}
        if len(pairs):
            traces.append(dots(x[pairs], y[pairs], colour, size, symbol, name=title, **more))
    if flips := report.audited:
        more = {"text": [charts.escape(each, 90) for each in flips.names], "name": "audited flip"}
        traces.append(dots(flips.distances[name], flips.gaps, ACCENT, 8, "diamond", **more))
    if marked is not None:
        ring = {"text": ["the chosen pair"], "marker_line_width": 2}
        traces.append(dots(x[[marked]], y[[marked]], ACCENT, 16, "circle-open", **ring))
    return traces


def plot_stability(
    report: Stability, metric: str | None = None, *, marked: int | None = None, height: int = 300
) -> Figure:
    """Plot the output gap against one of a report's distances, or against each side by side.

    Crosses are pairs whose predictions differ, and diamonds those of `report.with_flips`. The
    dotted line is the largest observed ratio, and a solid one the proven bound. `marked` rings
    the pair at that position. Of many pairs, a sample and the worst ones are drawn.

    Examples
    --------
    >>> graphs = [mdidm.generate("block-model", seed=k, nodes=6) for k in range(4)]
    >>> figure = plots.stability(mdidm.stability(MPNN.random(graphs), graphs))
    >>> figure.layout.xaxis3.title.text
    'TMD'
    """
    names = list(report.summaries) if metric is None else [report._name(metric)]
    sample = np.random.RandomState(0).permutation(len(report.gaps))[:_DRAWN]
    worst = [cases.pairs[:_LISTED] for name in names for cases in report.cases(name).values()]
    drawn = np.unique(np.concatenate([sample, [report.gaps.argmax()], *worst]))
    flips = report.audited
    top = 1.08 * (np.append(report.gaps, flips.gaps if flips else 0).max() or 1.0)
    traces = []
    axes: dict[str, Any] = {}
    for k, name in enumerate(names):
        statistics = report.summaries[name]
        distances = np.append(report.distances[name], flips.distances[name] if flips else 0)
        right = 1.06 * (distances.max() or 1.0)
        panel = []
        for slope, dash in ((statistics.largest_ratio, "dot"), (statistics.proven_ratio, "solid")):
            if slope is not None and np.isfinite(slope):
                end = min(right, top / slope) if slope else right
                panel.append(charts.curve([0, end], [0, slope * end], GREY, 2, dash))
        panel += _scatter(report, name, drawn, marked)
        suffix = str(k + 1) if k else ""
        for trace in panel:
            traces.append(trace | {"xaxis": f"x{suffix}", "showlegend": "name" in trace and not k})
        domain = [k / len(names), min((k + 1) / len(names) - 0.02, 1)]
        axes[f"xaxis{suffix}"] = charts.axis(
            statistics.metric.title, range=[-0.03 * right, right], domain=domain, anchor="y"
        )
    y = charts.axis("gap (output difference)", range=[-0.03 * top, top], nticks=5)
    margin = {"l": 4, "r": 4, "t": 24, "b": 4}  # or the toolbar would cover the widest gaps
    return charts.figure(traces, axes.pop("xaxis"), y, height=height, margin=margin, **axes)


def plot_stability_pair(report: Stability, pair: int, *, height: int = 270) -> Figure:
    """Draw the two graphs of the pair at this position, with the changes of a copy marked.

    Examples
    --------
    >>> g = mdidm.generate("cycle", nodes=6)
    >>> report = mdidm.stability(MPNN.random([g]), g, perturbation="sparsify", sample=2)
    >>> len(plots.stability_pair(report, 0).layout.annotations)
    2
    """
    ends = report.pairs[pair]
    graphs = g, h = [report.graphs[k] for k in ends]
    layouts = [charts.layout(g)]
    marks = []
    if steps := report.steps[ends[1]]:
        origin = apply(g, *steps).origin
        layouts.append(charts.inherited_layout(layouts[0], origin, h))
        marks = charts.change_marks(changes(g, h, origin), graphs, layouts)
    else:
        layouts.append(charts.layout(h))
    titles = [
        f"{charts.escape(report.names[k], 40)}<br>{charts.size_text(report.graphs[k])}"
        for k in ends
    ]
    return charts.drawing(graphs, layouts, titles=titles, extra=marks, height=height)
