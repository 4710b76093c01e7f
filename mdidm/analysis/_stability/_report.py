"""`mdidm.stability`, which joins the analysis to its report."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from mdidm._distances import METRICS, Metric, resolve
from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graphs
from mdidm._models import MPNN, as_model
from mdidm._types import Progress, part_of
from mdidm.analysis._stability import _trials
from mdidm.analysis._stability._findings import record
from mdidm.analysis._stability._gaps import Gaps, measure

USUAL = ("mean-didm", "didm", "tmd", "wl")


@dataclass(frozen=True, eq=False)
class Stability(Gaps):
    """A model's output gaps beside the distances.

    Attributes
    ----------
    summaries : by distance's name: `pearson`, `spearman`, `kendall`, `largest_ratio`,
        `ratio_quantile`, their `intervals`, `proven_ratio`, `zero_pairs`, `unexplained_pairs`.
    notes : what to know before trusting the figures.
    graphs, outputs : the graphs used, perturbed copies included, and a row of outputs for each.
    pairs, gaps, distances : two positions in `graphs` for each pair, ‖f(G) − f(H)‖₂, and by name
        each distance. Rounding noise is 0.
    bounds : each pair's tightest proven bound on the gap, or None.
    """

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values: the summaries, the worst cases, the settings and the versions."""
        return record(self)

    def to_html(self) -> str:
        """The same with charts, as one self-contained page."""
        from mdidm.plots._stability._stability_report import report_html

        return report_html(self)


def stability(
    model: Callable[[Graph], Any],
    graphs: Graph | Iterable[Graph],
    metrics: str | Metric | Iterable[str | Metric] | None = None,
    depth: int | None = None,
    *,
    perturbation: str | None = None,
    strength: float | None = None,
    sample: int = 200,
    seed: int = 0,
    strict: bool = True,
    progress: Progress | None = None,
) -> Stability:
    """How far a model's output moves between graphs, against how far apart they are.

    Parameters
    ----------
    model : any callable from a Graph to an array of a fixed shape.
    metrics : names or settings objects; by default mean-didm, didm, tmd and wl. For an `MPNN`,
        the name of the distance that fits it stands for that distance with the network's settings.
    depth : by default an `MPNN`'s own, or else 2, or that of a settings object.
    perturbation : without it, all pairs of `graphs` are compared. With a name such as "rewire",
        each graph is compared with changed copies of itself, of random strengths up to `strength`.
    sample : the most graphs to use, and the number of changed copies.
    strict : refuse a model whose output changes on a second call or when the nodes are
        relabelled. Otherwise that is the first of the notes.

    Examples
    --------
    >>> paths = [Graph([[0, 1], [1, 0]], [0, x]) for x in (1, 2, 4)]
    >>> report = stability(lambda g: g.features.mean(axis=0), paths, "mean-didm", depth=0)
    >>> report.summaries["mean-didm"].largest_ratio
    1.0
    """
    subject, labels = as_model(model), getattr(graphs, "labels", None)
    every = as_graphs([graphs] if isinstance(graphs, Graph) else graphs)
    chosen = _metrics(model, every, metrics, depth)
    if perturbation is not None:
        making = part_of(progress, 0, 0.1)
        trial = _trials.perturbed(every, perturbation, strength, sample, seed, making)
    elif strength is not None:
        raise InputError("A strength needs a perturbation.")
    else:
        trial = _trials.among(every, labels, sample, seed)
    rest = part_of(progress, 0.1, 1)
    return Stability(**vars(measure(subject, trial, chosen, seed, rest, refuse_faults=strict)))


def usual_names(graphs: Sequence[Graph]) -> list[str]:
    """The default distances that take these graphs."""
    uniform = all(graph.equal_masses for graph in graphs)
    return [name for name in USUAL if uniform or not METRICS[name]._counts]


def _metrics(model: Any, graphs: Sequence[Graph], given: Any, depth: int | None) -> list[Metric]:
    given = usual_names(graphs) if given is None else given
    own = model._metric if isinstance(model, MPNN) else None
    chosen = []
    for metric in [given] if isinstance(given, str) or not isinstance(given, Iterable) else given:
        if own is not None and isinstance(metric, str):
            metric = own if metric == own.name else resolve(metric, own.depth)
        chosen.append(resolve(metric, depth))
    if not chosen or len({metric.name for metric in chosen}) < len(chosen):
        raise InputError("Choose at least one distance, and each only once.")
    return chosen
