"""`mdidm.stability`: how a model's outputs follow the distances."""

import hashlib
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mdidm._distances import Metric, accepting, resolve
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph
from mdidm._models import DecisionRule, Forward, Model, Transform, held_fixed, prepare
from mdidm._perturbations import apply, make_step
from mdidm._text import count, number
from mdidm._types import Floats, Progress, split_progress
from mdidm.analysis._stability._correlation import RESAMPLES, STATISTICS, Correlation
from mdidm.analysis._stability._pairs import SampledPairs, pairs_among, pairs_with_copies
from mdidm.analysis._stability._result import GapStatistics, Stability

Metrics = str | Metric | Iterable[str | Metric] | None
#: The number of graphs that are also run with their nodes in another order.
_RELABELLED = 5


def stability(
    model: Any,
    graphs: Any,
    metrics: Metrics = None,
    depth: int | None = None,
    *,
    transform: Transform | None = None,
    forward: Forward | None = None,
    fixed_features: bool = False,
    perturbation: str | None = None,
    strength: float | None = None,
    reference: int | None = None,
    sample: int = 200,
    seed: int = 0,
    strict: bool = True,
    progress: Progress | None = None,
) -> Stability:
    """Set the gap between a model's outputs on two graphs against the graphs' distances.

    It warns if none of the distances fits the model at the depth used.

    Parameters
    ----------
    model : torch module, MPNN, list of MPNN, or callable from a Graph to an array
    graphs : sequence of graphs
    metrics : names or settings objects, optional
        By default the model's own distance, if one is known, then mean-didm, didm, tmd and wl.
        The name of the model's own distance stands for it with the model's settings.
    depth : int, optional
        By default that of a settings object, or else the model's own, or else 2.
    transform, forward, fixed_features, progress
        As for `audit`. Distances are between the raw graphs.
    perturbation, strength : str and float, optional
        With a name such as "rewire", each graph is compared with changed copies of itself, of
        random strengths up to `strength`. By default all pairs of `graphs` are compared.
    reference : int, optional
        The position of one graph, with which alone the others are compared.
    sample, seed : int, default 200 and 0
        The most graphs to use, which is also the number of changed copies; the seed of all draws.
    strict : bool, default True
        Refuse a model whose output changes on a second call or when the nodes are relabelled.
        Otherwise that is the first of the notes.

    Returns
    -------
    report : Stability

    Examples
    --------
    >>> paths = [Graph([[0, 1], [1, 0]], [0, x]) for x in (1, 2, 4)]
    >>> report = stability(lambda g: g.features.mean(axis=0), paths, "mean-didm", depth=0)
    >>> report.summaries["mean-didm"].largest_ratio
    1.0
    """
    if perturbation is None and strength is not None:
        raise InputError("A strength needs a perturbation.")
    if perturbation is not None and reference is not None:
        raise InputError("Give a perturbation or a reference, not both.")
    edits = perturbation is not None
    model, graphs = prepare(
        model, graphs, transform, forward, fixed_features, edits=edits, strict=False
    )
    chosen = chosen_metrics(model, graphs, metrics, depth)
    parts = iter(split_progress(progress, [1] * (2 * len(chosen) + 3)))
    if perturbation is None:
        pairs = pairs_among(graphs, sample, seed, reference)
    else:
        pairs = pairs_with_copies(graphs, perturbation, strength, sample, seed, next(parts))

    outputs, fault = _checked_outputs(model, pairs, next(parts))
    if fault and strict:
        raise InputError(fault)
    gaps = pairs.gaps(outputs)
    bounds = pairs.bounds(model, next(parts))
    moved = gaps > model.tolerance * np.abs(outputs).max()
    distances = {metric.name: pairs.distances(metric, next(parts)) for metric in chosen}
    summaries = {}
    for metric in chosen:
        correlation = Correlation(distances[metric.name], gaps)
        intervals = correlation.intervals(pairs.units, seed, next(parts)).tolist()
        summaries[metric.name] = GapStatistics(
            metric,
            **dict(zip(STATISTICS, correlation.statistics().tolist(), strict=True)),
            largest_ratio=correlation.largest_ratio,
            intervals=dict(zip(STATISTICS, map(tuple, intervals), strict=True)),
            proven_ratio=model.lipschitz_constant(metric, pairs.graphs),
            zero_pairs=int((distances[metric.name] == 0).sum()),
            unexplained_pairs=int(moved[distances[metric.name] == 0].sum()),
            misfit=model.misfit(metric, pairs.graphs),
        )

    notes = [fault]
    if all(misfits := [each.misfit for each in summaries.values()]):
        warnings.warn(str(misfits[0]), stacklevel=2)
        notes.append(misfits[0])
    if (used := pairs.settings["graphs"]) < len(graphs):
        notes.append(f"Only a random sample of {used:,} of the {len(graphs):,} graphs is used.")
    notes += [*model.notes(pairs.graphs), model.why_unbounded]
    notes += [note for metric in chosen for note in metric.caveats(pairs.graphs)]
    predictions = None
    if model.predicts and outputs.shape[1] > 1:
        predictions = np.array([DecisionRule(model.classes).predict(row) for row in outputs])
        if not model.classes:
            notes.append("Here a prediction is the position of the largest output, from 0.")
    digests = repr([graph.digest for graph in pairs.graphs]).encode()
    settings = {"model": model.describe(), **pairs.settings}
    settings["graphs_sha256"] = hashlib.sha256(digests + pairs.pairs.tobytes()).hexdigest()
    return Stability(
        summaries=summaries,
        notes=tuple(dict.fromkeys(filter(None, notes))),
        fault=fault,
        facts=_facts(model, graphs, pairs),
        settings=settings | {"resamples": RESAMPLES, "resampling_seed": seed},
        graphs=tuple(pairs.graphs),
        names=pairs.names,
        sources=pairs.sources,
        steps=pairs.steps,
        rows=graphs.rows[pairs.sources],
        labels=None if edits or graphs.labels is None else graphs.labels[pairs.sources],
        outputs=outputs,
        predictions=predictions,
        pairs=pairs.pairs,
        distances=distances,
        gaps=gaps,
        moved=moved,
        bounds=bounds,
        looseness=_looseness(model, pairs, gaps, bounds),
    )


def chosen_metrics(
    model: Model, graphs: Sequence[Graph], given: Metrics, depth: int | None
) -> list[Metric]:
    """Return the distances that the arguments `metrics` and `depth` of `stability` stand for."""
    own = {model.metric.name: model.metric} if model.metric and model.metric.accepts(graphs) else {}
    if given is None:
        given = dict.fromkeys([*own, *accepting(graphs)])
    chosen = []
    for metric in [given] if isinstance(given, str) or not isinstance(given, Iterable) else given:
        if isinstance(metric, str):
            metric = own.get(metric) or resolve(metric, model.depth)
        chosen.append(resolve(metric, depth))
    if not chosen or len({metric.name for metric in chosen}) < len(chosen):
        raise InputError("Choose at least one distance, and each only once.")
    return chosen


def _checked_outputs(
    model: Model, pairs: SampledPairs, progress: Progress | None
) -> tuple[Floats, str | None]:
    """Return each graph's outputs, and what shows the model to be no function of the graph."""
    n = len(pairs.graphs)
    probed = np.unique(np.linspace(0, n - 1, 0 if model.is_invariant else _RELABELLED, dtype=int))
    copies = [apply(pairs.graphs[k], make_step("relabel", i)).graph for i, k in enumerate(probed)]
    names = [*pairs.names, *(f"{pairs.names[k]}, relabelled" for k in probed)]
    # One call asks for all, so that the download for uploaded outputs can hold them.
    outputs, again = np.split(model.outputs([*pairs.graphs, *copies], names, progress), [n])
    try:
        model.require_deterministic(pairs.graphs)
    except InputError as error:
        return outputs, str(error)
    moves = np.linalg.norm(again - outputs[probed], axis=1)
    # The factor allows for the rounding of sums in another order.
    if moves.max(initial=0) <= 10 * model.tolerance * np.abs(outputs).max():
        return outputs, None
    if model.answers_nodes(pairs.graphs):
        return outputs, "The model answers for each node, not for the graph. Use mdidm.audit."
    return outputs, (
        f"The model is not a function of the graph: on {names[probed[moves.argmax()]]}, "
        f"relabelling the nodes moves its output by {number(moves.max())}. Unless dropout was left "
        "on, the likely cause is a use of the nodes' order: their index as a feature, a flattened "
        "or first-node readout, ties in a sort, or the signs of eigenvectors."
    )


def _facts(model: Model, graphs: Collection, pairs: SampledPairs) -> dict[str, str]:
    used = pairs.settings["graphs"]
    which = count(len(graphs), "graph")
    if used < len(graphs):
        which = f"a random sample of {used:,} of {which}"
    facts = {
        "Model": model.describe(),
        "Training": model.history or "not known to mdidm",
        "Graphs": f"{graphs.name}: {which}" if graphs.name else which,
        "Pairs": pairs.description,
    }
    if "perturbation" in pairs.settings:
        facts["Features"] = held_fixed(model, graphs)
    elif model.preprocessing:
        facts["Preprocessing"] = f"{model.preprocessing}; distances are between the raw graphs"
    return facts


def _looseness(model: Model, pairs: SampledPairs, gaps: Floats, bounds: Floats | None) -> str:
    if bounds is None or not bounds.any():
        return ""
    fractions = gaps / np.where(bounds > 0, bounds, np.inf)
    g, h = (pairs.graphs[k] for k in pairs.pairs[fractions.argmax()])
    return (
        f"The gaps reach at most {number(100 * fractions.max(), digits=3)}% of their proven "
        f"bounds. Take the pair that comes closest. {model.looseness(g, h).summary}"
    )
