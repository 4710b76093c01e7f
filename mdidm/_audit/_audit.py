"""`mdidm.audit`: check the arguments, search, and give each prediction its verdict."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import comb
from typing import Any

import numpy as np

from mdidm._audit._about import facts_of, function_name, notes_of
from mdidm._audit._distance import FlipDistance
from mdidm._audit._edits import CandidateEdits
from mdidm._audit._molecule_edits import lacking_columns
from mdidm._audit._reading import (
    as_array,
    chosen_links,
    chosen_nodes,
    class_names,
    known_labels,
)
from mdidm._audit._result import Audit
from mdidm._audit._runner import AS_GRAPHS, BATCHED, WAYS, Cases, Mismatch, Runner
from mdidm._audit._search import Search
from mdidm._audit._sets import Allow, Keep, ThreatModel, every_set
from mdidm._audit._verdict import Verdict
from mdidm._distances import Metric, resolve
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._limits import app_graphs
from mdidm._models import (
    DecisionRule,
    Forward,
    Model,
    Transform,
    infer_rule,
    own_links,
    prepare,
    raw_graphs,
    require_raw,
)
from mdidm._params import Param
from mdidm._text import count, listed
from mdidm._types import Floats, Ints, Progress, part_of

_LIMIT, _BEAM = Param("limit", "Limit", 1, 1), Param("beam", "Beam", 1, 1)
_TOLERANCE, _THRESHOLD = Param("tolerance", "", 1.0, 1e-12), Param("threshold", "", 0.0)


def audit(
    model: Any,
    graphs: Any,
    edits: str | Iterable[str] | None = None,
    budget: int = 1,
    *,
    transform: Transform | None = None,
    forward: Forward | None = None,
    fixed_features: bool = False,
    nodes: Any = None,
    links: Any = None,
    labels: Any = None,
    classes: int | Iterable[Any] | None = None,
    tolerance: float | None = None,
    threshold: float | None = None,
    target: Any = None,
    local_budget: int | None = None,
    keep: Keep = None,
    allow: Allow = None,
    new_edges: str = "each",
    type_names: Sequence[str] | Mapping[Any, str] = (),
    metric: str | Metric | None = None,
    limit: int = 100_000,
    beam: int = 10,
    progress: Progress | None = None,
) -> Audit:
    """Find the fewest edits that flip each prediction, or prove that none within the budget does.

    Each set of edits, smallest first, is made on the raw graph, which is then preprocessed again.
    Each flip is confirmed in a call of its own.

    Parameters
    ----------
    model : a torch module, an `MPNN`, or any callable from a `Graph` to its outputs. A model that
        gives a row for each node is audited node by node, on one graph.
    graphs : one or more raw graphs, also from NetworkX or PyG; or molecules, as SMILES, RDKit's
        objects, a table, or `Data` with a `smiles` attribute.
    edits : one or more of "drop-edge" (the default), "add-edge", "drop-node", "set-label" and
        "flip-feature". For molecules the default is "swap-atom", "add-group", "remove-atom" and
        "change-bond".
    budget, local_budget : the most edits in a set, and the most of them at any one node.
    transform : the preprocessing or featuriser, which gets the kind of object that was given. A PyG
        data set's own is used unasked.
    forward : a function of the module and a `Batch` that returns the prediction.
    fixed_features : say that the graphs' inputs do not depend on their edges. Otherwise graphs that
        seem preprocessed are refused.
    nodes : for a node classifier, numbers, names or a mask; by default all.
    links : for a link predictor, shape (2, links); by default the graph's `edge_label_index`.
    labels : one for each graph, each node of the graph, or each link; by default their own.
    classes : the label that each output stands for, or their number; by default 0, 1, …, or the
        sorted labels.
    tolerance : for a regressor, which flips when an output moves by more than this.
    threshold : for one output, or several independent ones: 0 for logits, 0.5 for probabilities.
    target : count only a flip to this class. Predictions that are this class already are left out.
    keep : "connected" allows no further component. A function must accept the edited graph.
    allow : a function of the graph and an `Edit`, which says whether that edit may be used.
    new_edges : a new edge copies the weight and features of "each" kind of edge in its graph in
        turn, or only of the "commonest".
    type_names : words for the nodes' types, such as ["C", "N", "O"].
    metric : the distance for the flips; by default the model's own, or mean-DIDM.
    limit, beam : if a prediction has more than `limit` sets of one size, the `beam` most harmful
        smaller sets are extended instead. That can find a flip, but proves nothing.

    Returns
    -------
    An `analysis.Audit`, with a verdict for each graph, node or link.

    Examples
    --------
    >>> paths = [generate("path", nodes=n) for n in (3, 4)]
    >>> report = audit(lambda graph: [graph.n_edges, 1.5], paths, "drop-edge", budget=1)
    >>> [verdict.status for verdict in report.verdicts]
    ['flips', 'safe']
    >>> report.verdicts[0].steps[0]["params"], report.verdicts[1].safe_up_to
    ({'source': 0, 'target': 1}, 1)
    """
    limit, beam = _LIMIT.check(limit), _BEAM.check(beam)
    model, graphs = prepare(
        model, graphs, transform, forward, fixed_features, links=links is not None
    )
    threat = ThreatModel.checked(graphs, edits, budget, local_budget, keep, allow, new_edges)
    if threat.chemical:
        threat = replace(threat, lacking=lacking_columns(model, graphs, threat.kinds))
    asked = _asked_rule(model, threshold, tolerance)
    audited, known, every_label = _audited(model, graphs, nodes, links, labels)
    if links is not None and audited is not None:
        model.require_deterministic(graphs, audited.T)
    flip_distance = _flip_distance(model, metric, graphs, audited is not None)
    candidates = threat.candidates(graphs, type_names)
    given_classes = model.classes if classes is None else class_names(classes)
    noun = "graph" if audited is None else ("node", "link")[audited.shape[1] - 1]

    ways, why_slow = _ways(model, graphs, noun)
    for way in ways:  # the fastest that gives what the model gives on each graph alone
        with suppress(Mismatch):
            outputs = _unedited(model, candidates, audited, way)
            rule, doubt = infer_rule(
                replace(asked, classes=given_classes), model, graphs, outputs, every_label, noun
            )
            if noun == "node" and audited is not None:
                outputs = outputs[audited[:, 0]]
            names = rule.classes
            rule, wanted = _aimed(rule, outputs, names, target)
            runner = Runner(model, Cases(candidates, audited, outputs, rule), way)
            runner.check()
            search = Search(runner, threat, limit, beam, wanted)
            search.run(part_of(progress, 0.03, 1))
            break
    else:
        raise InputError(
            "The model gives different outputs for the same graph, so no verdict would hold. "
            "Switch off its randomness, such as dropout with training=True, or sampling."
        )
    if progress:
        progress(1.0)

    every = _verdicts(search, runner.cases, graphs, threat.budget, known, names, flip_distance)
    verdicts = tuple(verdict for verdict, kept in zip(every, wanted, strict=True) if kept)
    settings = {
        "edits": threat.kinds,
        "budget": threat.budget,
        "local_budget": threat.local_budget,
        "target": target,
        "limit": limit,
        "beam": beam,
        "tolerance": rule.tolerance,
        "threshold": rule.threshold,
        "new_edges": new_edges,
        "keep": function_name(keep),
        "allow": function_name(allow),
        "transform": model.preprocessing or None,
        "fixed_features": model.fixed_features,
    }
    within = f", each only within {runner.reach} hops" if runner.reach else ""
    facts = facts_of(runner, threat, graphs, names) | {
        "Search": f"every set of a size, up to {limit:,} for each prediction; beyond that, a beam "
        f"of {beam}",
        "Run": f"{count(search.tried, 'edited graph')}, {way}{within}",
        "Distance": flip_distance.reference(),
    }
    notes = [*model.notes(graphs), doubt, *notes_of(runner, threat, verdicts, limit), why_slow]
    left_out = len(wanted) - len(verdicts)
    return Audit(
        verdicts,
        threat.kinds,
        threat.budget,
        search.tried,
        facts,
        tuple(filter(None, notes)),
        settings,
        left_out,
    )


def edited_graphs(
    graphs: Any,
    edits: str | Iterable[str] | None = None,
    budget: int = 1,
    *,
    fixed_features: bool = False,
    local_budget: int | None = None,
    keep: Keep = None,
    allow: Allow = None,
    new_edges: str = "each",
) -> Collection:
    """List every raw graph that `audit` can ask about, for a model that runs elsewhere.

    Each graph is followed by its edited copies. Their names, also in `attributes["id"]`, are the
    ids under which the app takes a table of outputs. The arguments are as for `audit`. A data set's
    transform is not applied: preprocess each graph, as in `transform(graph.to_pyg())`, which for
    molecules that came as `Data` has their featuriser's tensors.

    Examples
    --------
    >>> [graph.name for graph in analysis.edited_graphs(generate("path", nodes=3))]
    ['g0', 'g0_drop-edge-0-1', 'g0_drop-edge-1-2']
    """
    graphs, _ = raw_graphs(graphs, strict=not fixed_features)
    if not fixed_features:
        require_raw(None, graphs)
    threat = ThreatModel.checked(graphs, edits, budget, local_budget, keep, allow, new_edges)
    candidates, sizes = threat.candidates(graphs), range(1, threat.budget + 1)
    total = sum(comb(len(own), size) for own in candidates for size in (0, *sizes))
    if total > app_graphs():
        raise InputError(
            f"That makes {total:,} graphs, and the limit is {app_graphs():,}. Choose fewer graphs, "
            "fewer kinds of edit or a lower budget."
        )
    found, seen = [], dict[str, set[str]]()
    for own in candidates:
        found.append(own.graph.replace(name=own.id))
        for sets in (sets for k in sizes for sets in every_set(own, np.arange(len(own)), k)):
            for chosen in threat.allowed(own, sets, seen):
                found.append(own.edited(chosen)[0].replace(name=own.id_of(chosen)))
    return Collection(found, attributes={"id": [graph.name for graph in found]}, name="edited")


def _asked_rule(model: Model, threshold: float | None, tolerance: float | None) -> DecisionRule:
    if not model.predicts:
        raise InputError(f"An audit needs one model's predictions, not {model.describe()}.")
    if tolerance is not None and threshold is not None:
        raise InputError(
            "A tolerance is for a regressor and a threshold for a classifier: give one."
        )
    return DecisionRule(
        threshold=None if threshold is None else _THRESHOLD.check(threshold),
        tolerance=None if tolerance is None else _TOLERANCE.check(tolerance),
    )


def _audited(
    model: Model, graphs: Collection, nodes: Any, links: Any, labels: Any
) -> tuple[Ints | None, list[Any], list[Any]]:
    """Return `Cases.nodes`, each prediction's label, and all the labels that are known."""
    graph, own = graphs[0], own_links(graphs[0])
    if nodes is not None and links is not None:
        raise InputError("Choose nodes or links, not both.")
    of_links = links is not None or (nodes is None and model.answers_links(graph, own and own[0].T))
    if not of_links and nodes is None and not model.answers_nodes(graphs):
        skips_rows = graphs.rows[-1] >= len(graphs)
        if labels is not None and skips_rows and len(labels) > graphs.rows.max():
            labels = as_array(labels)[graphs.rows]  # a column of the user's table
        known = known_labels(graphs.labels if labels is None else labels, len(graphs), "graph")
        return None, known, known
    if len(graphs) > 1:
        raise InputError(
            f"A {'link predictor' if of_links else 'node classifier'} is audited on one graph, and "
            f"there are {len(graphs):,}. Choose one; or, for predictions about whole graphs, pool "
            "the nodes in the model."
        )
    if not of_links:
        audited = chosen_nodes(graph, nodes)
        every = known_labels(graph.node_labels if labels is None else labels, graph.n_nodes, "node")
        return audited, [every[node] for node in audited[:, 0]], every
    if links is None and own is None:
        raise InputError(
            "The model has encode and decode, like a link predictor. Give the links as links=, "
            "shape (2, links); or say how it is called, with forward=."
        )
    audited = own[0] if links is None and own else chosen_links(graph, links)
    if labels is None and own and own[1] is not None:
        by_link = dict(zip(map(tuple, own[0].tolist()), own[1].tolist(), strict=True))
        labels = np.array([by_link.get(tuple(link)) for link in audited.tolist()], dtype=object)
    known = known_labels(labels, len(audited), "link")
    return audited, known, known


def _ways(model: Model, graphs: Collection, noun: str) -> tuple[Sequence[str], str | None]:
    """Return the ways in which the model may be run, and a note if batches are not among them."""
    if not model.takes_batches:
        return [AS_GRAPHS], None
    if noun == "link":
        return WAYS[1:], None
    if (why := model.why_unbatched(max(graphs[:16], key=lambda g: len(g.weights)))) is None:
        return WAYS, None
    return WAYS[1:], (
        "Each edited graph had a call of its own, which is slower. The model's structure does not "
        f"show that the graphs of a batch leave each other alone: {why}."
    )


def _unedited(
    model: Model, candidates: Sequence[CandidateEdits], audited: Ints | None, way: str
) -> Floats:
    """Return the outputs before any edit. The first are asked for twice, and must be the same."""

    def ask(some: Sequence[CandidateEdits]) -> Floats:
        if audited is None:
            return model.outputs([each.graph for each in some], [each.id for each in some])
        if audited.shape[1] == 2:
            return model.link_outputs(some[0].graph, audited.T)
        return model.node_outputs(some[0].graph)

    first = ask(candidates[:3])
    if way == BATCHED and audited is None:
        blank = np.zeros((len(candidates), first.shape[1]))
        outputs = Runner(model, Cases(candidates, None, blank, DecisionRule()), way).unedited()
    else:
        outputs = ask(candidates)
    rule = DecisionRule(precision=model.tolerance, scale=float(np.median(np.abs(outputs))))
    if not rule.agree(outputs[: len(first)], first).all():
        raise Mismatch
    return outputs


def _aimed(
    rule: DecisionRule, outputs: Floats, classes: tuple[Any, ...] | None, target: Any
) -> tuple[DecisionRule, Any]:
    """Return the rule for reaching `target`, and which predictions are not that class yet."""
    if target is None:
        return rule, np.ones(len(outputs), dtype=bool)
    if classes is None:
        raise InputError("A target needs outputs that score classes. Name those with classes=.")
    if target not in classes:
        raise InputError(
            f"The target {listed([target])} is not among the classes {listed(classes)}."
        )
    position = classes.index(target)
    wanted = np.array([rule.predict(row) != target for row in outputs])
    if not wanted.any():
        raise InputError(f"Every prediction is {listed([target])} already. Choose another target.")
    return replace(rule, target=position), wanted


def _flip_distance(
    model: Model, given: str | Metric | None, graphs: Collection, of_nodes: bool
) -> FlipDistance:
    own = None if given else model.metric
    metric = given or own or "mean-didm"
    metric = resolve(metric, model.depth if isinstance(metric, str) else None)
    metric.require_accepted(graphs)
    return FlipDistance(metric, graphs, of_nodes, local=not given, fits=own is not None)


def _case_names(cases: Cases, graphs: Collection) -> list[str]:
    if cases.nodes is not None:
        names = np.array(graphs[0].node_names)[cases.nodes].tolist()
        noun = "link" if cases.of_links else "node"
        return [f"{noun} {' – '.join(ends)}" for ends in names]
    own = [graph.name for graph in graphs]
    if all(own) and len(set(own)) == len(own):
        return own
    return [f"{name or 'graph'} #{row}" for name, row in zip(own, graphs.rows, strict=True)]


def _verdicts(
    search: Search,
    cases: Cases,
    graphs: Collection,
    budget: int,
    labels: Sequence[Any],
    classes: tuple[Any, ...] | None,
    flip_distance: FlipDistance,
) -> Iterator[Verdict]:
    predict = cases.rule.predict
    rows, judged = graphs.rows.tolist(), classes is not None or cases.rule.is_class
    for case, (name, label) in enumerate(zip(_case_names(cases, graphs), labels, strict=True)):
        edits, sign, worst = cases.edits(case), int(search.sign[case]), search.worst[case]
        ends = () if cases.nodes is None else tuple(cases.nodes[case].tolist())
        safe = search.safe_up_to[case] == budget
        chosen = worst[worst >= 0] if sign <= 0 else worst[:0]
        margin = 0.0 if search.undecided[case] else float(search.margin[case])
        margin_after = float(search.margin_after[case]) if worst[0] >= 0 else margin
        prediction = predict(cases.outputs[case])
        yield Verdict(
            status="flips" if sign < 0 else "safe" if safe else "unknown",
            tie=sign == 0,
            safe_up_to=int(search.safe_up_to[case]),
            edits=tuple(map(edits.edit, chosen)),
            steps=edits.steps(chosen),
            index=0 if ends else case,
            row=rows[0 if ends else case],
            node=ends[0] if len(ends) == 1 else None,
            link=ends if len(ends) == 2 else None,
            name=name,
            prediction=prediction,
            new_prediction=predict(search.outputs[case]) if sign < 0 else None,
            label=label,
            correct=bool(prediction == label) if judged and label is not None else None,
            margin=margin,
            margin_after=margin_after if sign else 0.0,
            output=cases.outputs[case],
            output_after=search.outputs[case],
            _is_amount=cases.rule.tolerance is not None,
            _candidates=edits,
            _singles=search.singles.of(case),
            _flip_distance=flip_distance,
        )
