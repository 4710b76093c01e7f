"""`mdidm.stability`: how a model's outputs follow the distances."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mdidm._distances import Metric, accepting, resolve
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph
from mdidm._models import Forward, Model, Transform, held_fixed, prepare
from mdidm._text import count, number
from mdidm._types import Floats, Progress, part_of
from mdidm.analysis._stability._agreement import RESAMPLES, STATISTICS, Agreement
from mdidm.analysis._stability._gaps import Summary
from mdidm.analysis._stability._probes import Probed
from mdidm.analysis._stability._report import Stability
from mdidm.analysis._stability._trials import Trial, among, perturbed

Metrics = str | Metric | Iterable[str | Metric] | None
_POSITIONS = "In the tables, a prediction is the position of the largest output, counted from 0."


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
    """How far a model's output moves between graphs, against how far apart they are.

    It warns if none of the distances fits the model at the depth used. `model.metric` does.

    Parameters
    ----------
    model : a torch module, an `MPNN`, a list of those side by side, or any callable from a Graph
        to an array of a fixed shape.
    metrics : names or settings objects. By default the model's own distance, if one is known, and
        then mean-didm, didm, tmd and wl. The name of the model's own distance stands for it with
        the model's settings.
    depth : by default the model's own, or else 2, or that of a settings object.
    transform, forward, fixed_features : as for `audit`. Distances are between the raw graphs.
    perturbation : without it, all pairs of `graphs` are compared. With a name such as "rewire",
        each graph is compared with changed copies of itself, of random strengths up to `strength`.
    reference : the position of one graph, with which alone the others are compared.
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
    edits = perturbation is not None
    subject, every = prepare(
        model, graphs, transform, forward, fixed_features, edits=edits, strict=strict
    )
    chosen = chosen_metrics(subject, every, metrics, depth)
    if perturbation is None and strength is not None:
        raise InputError("A strength needs a perturbation.")
    if perturbation is None:
        trial = among(every, sample, seed, reference)
    elif reference is None:
        trial = perturbed(every, perturbation, strength, sample, seed, part_of(progress, 0, 0.1))
    else:
        raise InputError("Give a perturbation or a reference, not both.")

    parts = 2 * len(chosen) + 3
    steps = (part_of(progress, k / parts, (k + 1) / parts) for k in range(1, parts))
    outputs, fault = _run(subject, trial, next(steps))
    if fault and strict:
        raise InputError(fault)
    gaps, bounds = trial.gaps(outputs), trial.bounds(subject, next(steps))
    moved = gaps > subject.tolerance * np.abs(outputs).max()
    summaries, distances = {}, {}
    for metric in chosen:
        distances[metric.name] = found = trial.distances(metric, next(steps))
        agreement = Agreement(found, gaps)
        ends = agreement.intervals(trial.units, seed, next(steps)).tolist()
        summaries[metric.name] = Summary(
            metric,
            **dict(zip(STATISTICS, agreement.statistics().tolist(), strict=True)),
            largest_ratio=agreement.largest_ratio,
            intervals={key: (low, high) for key, (low, high) in zip(STATISTICS, ends, strict=True)},
            proven_ratio=subject.lipschitz_constant(metric, trial.graphs),
            zero_pairs=int((found == 0).sum()),
            unexplained_pairs=int(moved[found == 0].sum()),
            misfit=subject.misfit(metric, trial.graphs),
        )

    misfits = [each.misfit for each in summaries.values()]
    misfit = misfits[0] if all(misfits) else None
    if misfit:
        warnings.warn(misfit, stacklevel=2)
    used = trial.settings["graphs"]
    sampled = f"Only a random sample of {used:,} of the {len(every):,} graphs is used."
    notes = [fault, misfit, sampled * (used < len(every)), *subject.notes(trial.graphs)]
    notes += [subject.why_unbounded, *(n for each in chosen for n in each.caveats(trial.graphs))]
    settings = {"model": subject.describe(), **trial.settings, "graphs_sha256": trial.digest}
    predictions, flipped = None, np.zeros(len(gaps), bool)
    if subject.predicts and outputs.shape[1] > 1:
        top = outputs.argmax(axis=1)
        predictions = np.array(subject.classes)[top] if subject.classes else top
        flipped = np.not_equal(*top[trial.pairs.T]) & (gaps > 0)
        notes += [_POSITIONS * (not subject.classes)]
    return Stability(
        summaries=summaries,
        notes=tuple(dict.fromkeys(note for note in notes if note)),
        fault=fault,
        facts=_facts(subject, every, trial),
        settings=settings | {"resamples": RESAMPLES, "resampling_seed": seed},
        graphs=trial.graphs,
        ids=trial.ids,
        names=trial.names,
        origins=trial.origins,
        rows=every.rows[[index for index, _ in trial.origins]],
        labels=trial.labels,
        outputs=outputs,
        predictions=predictions,
        pairs=trial.pairs,
        distances=distances,
        gaps=gaps,
        moved=moved,
        flipped=flipped,
        bounds=bounds,
        looseness=_looseness(subject, trial, gaps, bounds),
    )


def chosen_metrics(
    model: Model, graphs: Sequence[Graph], given: Metrics, depth: int | None
) -> list[Metric]:
    own = model.metric
    if own is not None and not own.accepts(graphs):
        own = None
    if given is None:
        given = list(dict.fromkeys([*([own.name] if own else []), *accepting(graphs)]))
    chosen = []
    for metric in [given] if isinstance(given, str) or not isinstance(given, Iterable) else given:
        if isinstance(metric, str):
            metric = own if own and metric == own.name else resolve(metric, model.depth)
        chosen.append(resolve(metric, depth))
    if not chosen or len({metric.name for metric in chosen}) < len(chosen):
        raise InputError("Choose at least one distance, and each only once.")
    return chosen


def _run(model: Model, trial: Trial, progress: Progress | None) -> tuple[Floats, str | None]:
    """The outputs, and what shows that the model is no function of the graph, if anything does."""
    if model.is_invariant:
        return model.outputs(trial.graphs, trial.ids, progress), None
    probed = Probed.of(trial)
    outputs = model.outputs(probed.graphs, probed.ids, progress)
    fault = probed.fault(outputs, model.tolerance)
    if fault and model.answers_nodes(trial.graphs):
        fault = "The model answers for each node, not for the graph. mdidm.audit takes such models."
    return outputs[: len(trial.graphs)], fault


def _facts(model: Model, given: Collection, trial: Trial) -> dict[str, str]:
    used, graphs = trial.settings["graphs"], count(len(given), "graph")
    graphs = f"a random sample of {used:,} of {graphs}" if used < len(given) else f"all {graphs}"
    pairs = {
        "all": "every two of them",
        "perturbed": "each with a changed copy: {perturbation}, of strength up to {strength:g}",
        "against a reference": "{first} with each of the others",
    }[trial.settings["pairs"]]
    facts = {
        "Model": model.describe(),
        "Training": model.history or "not known to mdidm",
        "Graphs": f"{given.name}: {graphs}" if given.name else graphs,
        "Pairs": pairs.format(first=trial.names[0], **trial.settings),
    }
    if trial.settings["pairs"] == "perturbed":
        facts["Features"] = held_fixed(model, given)
    elif model.preprocessing:
        facts["Preprocessing"] = f"{model.preprocessing}; distances are between the raw graphs"
    return facts


def _looseness(model: Model, trial: Trial, gaps: Floats, bounds: Floats | None) -> str:
    if bounds is None or not bounds.any():
        return ""
    shares = gaps / np.where(bounds > 0, bounds, np.inf)
    g, h = (trial.graphs[k] for k in trial.pairs[shares.argmax()])
    return (
        f"The gaps reach at most {number(100 * shares.max(), digits=3)}% of their proven bounds. "
        f"Take the tightest pair. {model.looseness(g, h).summary}"
    )
