"""`mdidm.audit`: check the arguments, search, and give each prediction its verdict."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import comb
from typing import Any

import numpy as np

from mdidm import _models as models
from mdidm._audit._edits import ADD_EDGE
from mdidm._audit._evaluation import AS_GRAPHS, BATCHED, SINGLY, Evaluator, Mismatch
from mdidm._audit._result import Audit
from mdidm._audit._search import Search
from mdidm._audit._threat_model import Allow, Keep, ThreatModel, every_set
from mdidm._audit._verdict import FlipDistance, Verdict
from mdidm._distances import Metric, resolve
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph
from mdidm._limits import app_graphs
from mdidm._models import DecisionRule, Forward, Model, Transform
from mdidm._params import Param
from mdidm._text import count, listed
from mdidm._types import Ints, Progress, part_of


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
    limit = Param("limit", "Limit", 1, 1).check(limit)
    beam = Param("beam", "Beam", 1, 1).check(beam)
    model, graphs = models.prepare(
        model, graphs, transform, forward, fixed_features, links=links is not None
    )
    asked = _asked_rule(model, classes, threshold, tolerance)
    threat = ThreatModel(
        graphs, edits, budget, local_budget, keep, allow, new_edges, type_names, model
    )
    level, audited, labels = _cases(model, graphs, nodes, links, labels)
    used = metric or model.metric or "mean-didm"
    used = resolve(used, model.depth if isinstance(used, str) else None)
    used.require_accepted(graphs)
    flip_distance = FlipDistance(used, graphs, level != "graph", is_local=not metric)

    modes, why_slow = _modes(model, graphs, level)
    for mode in modes:  # the fastest that gives what the model gives on each graph alone
        with suppress(Mismatch):
            evaluator = Evaluator(model, threat.candidates, audited, mode)
            evidence = evaluator.all_outputs
            rule, doubt = models.infer_rule(asked, model, graphs, evidence, labels, level)
            rule, wanted = _aimed(rule, evaluator, target)
            search = Search(evaluator, threat, rule, wanted, limit, beam)
            search.run(part_of(progress, 0.03, 1))
            break
    else:
        raise InputError(
            "The model gives different outputs for the same graph, so no verdict would hold. "
            "Switch off its randomness, such as dropout with training=True, or sampling."
        )
    if progress:
        progress(1.0)

    verdicts = tuple(_verdicts(search, graphs, labels, flip_distance))
    subject = count(len(wanted), "molecule" if threat.chemical and level == "graph" else level)
    source = graphs.name or (graphs[0].name if len(graphs) == 1 else "")
    if level == "node":
        subject = f"{len(wanted):,} of the {count(graphs[0].n_nodes, 'node')}"
    within = f", each only within {evaluator.radius} hops" if evaluator.radius else ""
    facts = {
        "Model": model.describe(),
        "Training": model.history or "not recorded with the model",
        "Audited": f"{subject} of {source}" if source else subject,
        "A flip": rule.describe(),
        "Classes": rule.classes and f"{listed(rule.classes, 12)}, in the order of the outputs",
        **threat.facts(),
        "Features": models.held_fixed(model, graphs),
        "Search": f"every set of a size, up to {limit:,}; beyond that, a beam of {beam}",
        "Run": f"{count(search.tried, 'edited graph')}, {mode}{within}",
        "Distance": flip_distance.describe(),
    }
    settings = threat.settings() | {
        "target": target,
        "limit": limit,
        "beam": beam,
        "tolerance": rule.tolerance,
        "threshold": rule.threshold,
        "transform": model.preprocessing or None,
        "fixed_features": model.fixed_features,
    }
    notes = [*model.notes(graphs), doubt, *_notes(search, verdicts), why_slow]
    return Audit(
        verdicts=verdicts,
        edits=threat.kinds,
        budget=threat.budget,
        tried=search.tried,
        facts={heading: line for heading, line in facts.items() if line},
        notes=tuple(filter(None, notes)),
        settings=settings,
        left_out=len(wanted) - len(verdicts),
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

    Returns
    -------
    A `Collection`.

    Examples
    --------
    >>> [graph.name for graph in analysis.edited_graphs(generate("path", nodes=3))]
    ['g0', 'g0_drop-edge-0-1', 'g0_drop-edge-1-2']
    """
    graphs, _ = models.raw_graphs(graphs, strict=not fixed_features)
    if not fixed_features:
        models.require_raw(None, graphs)
    threat = ThreatModel(graphs, edits, budget, local_budget, keep, allow, new_edges)
    sizes = range(1, threat.budget + 1)
    total = sum(comb(len(own), size) for own in threat.candidates for size in (0, *sizes))
    if total > app_graphs():
        raise InputError(
            f"That makes {total:,} graphs, and the limit is {app_graphs():,}. Choose fewer graphs, "
            "fewer kinds of edit or a lower budget."
        )
    found = []
    seen: dict[str, set[str]] = {}
    for own in threat.candidates:
        found.append(own.graph.replace(name=own.id))
        for sets in (sets for k in sizes for sets in every_set(own, np.arange(len(own)), k)):
            for chosen in threat.allowed(own, sets, seen):
                found.append(own.edited(chosen).replace(name=own.id_of(chosen)))
    return Collection(found, attributes={"id": [graph.name for graph in found]}, name="edited")


def _array(values: Any) -> Any:
    return np.asarray(values.cpu() if hasattr(values, "detach") else values)


def _asked_rule(model: Model, classes: Any, threshold: Any, tolerance: Any) -> DecisionRule:
    """Return what the arguments say about the meaning of the outputs."""
    if not model.predicts:
        raise InputError(f"An audit needs one model's predictions, not {model.describe()}.")
    if tolerance is not None and threshold is not None:
        raise InputError("A tolerance is for a regressor, a threshold for a classifier: give one.")
    if threshold is not None:
        threshold = Param("threshold", "", 0.0).check(threshold)
    if tolerance is not None:
        tolerance = Param("tolerance", "", 1.0, 1e-12).check(tolerance)
    if classes is not None:
        classes = tuple(range(classes) if isinstance(classes, int) else _array(classes).tolist())
    return DecisionRule(classes or model.classes, threshold, tolerance)


def _cases(
    model: Model, graphs: Collection, nodes: Any, links: Any, labels: Any
) -> tuple[str, Ints | None, list[Any]]:
    """Return whether a "graph", "node" or "link" is predicted, `Evaluator.nodes`, and the labels.

    There is a label or None for each graph, each node of the graph, or each audited link.
    """
    graph = graphs[0]
    if nodes is not None and links is not None:
        raise InputError("Choose nodes or links, not both.")
    of_links = links is not None or (nodes is None and model.answers_links(graph))
    if not of_links and nodes is None and not model.answers_nodes(graphs):
        if labels is not None and len(graphs) <= graphs.rows.max() < len(labels):
            labels = _array(labels)[graphs.rows]  # a column of a table with skipped rows
        return "graph", None, _labels(labels, graphs.labels, len(graphs), "graph")
    if len(graphs) > 1:
        raise InputError(
            f"A {'link predictor' if of_links else 'node classifier'} is audited on one graph, and "
            f"there are {len(graphs):,}. Choose one; or, for predictions about whole graphs, pool "
            "the nodes in the model."
        )
    if not of_links:
        every = _labels(labels, graph.node_labels, graph.n_nodes, "node")
        return "node", _chosen_nodes(graph, nodes), every
    own, own_labels = models.own_links(graph)
    if (audited := own if links is None else _chosen_links(graph, links)) is None:
        raise InputError(
            "The model has encode and decode, like a link predictor. Give the links as links=, "
            "shape (2, links); or say how it is called, with forward=."
        )
    if links is not None:
        model.require_deterministic(graphs, audited.T)
    if own is not None and own_labels is not None:
        by_link = dict(zip(map(tuple, own.tolist()), own_labels.tolist(), strict=True))
        own_labels = np.array([by_link.get(tuple(link)) for link in audited.tolist()], object)
    return "link", audited, _labels(labels, own_labels, len(audited), "link")


def _labels(given: Any, own: Any, total: int, level: str) -> list[Any]:
    """Return the given labels, or else the data's own, with None for a missing one."""
    if given is None and own is None:
        return [None] * total
    table = _array(own if given is None else given)
    if table.shape not in ((total,), (total, 1)):
        raise InputError(
            f"There are {count(total, level)}, but the labels have shape {table.shape}."
        )
    return [None if label != label else label for label in table.ravel().tolist()]


def _node_numbers(graph: Graph, given: Any) -> Ints | None:
    """Return an array of nodes' names or numbers as numbers, or None if it is neither."""
    if given.dtype.kind in "UO":
        position = {name: k for k, name in enumerate(graph.node_names)}
        if missing := [name for name in given.ravel().tolist() if name not in position]:
            raise InputError(f"The graph has no node named {listed(missing)}.")
        given = np.array([position[name] for name in given.ravel()]).reshape(given.shape)
    are_whole = given.size and given.dtype.kind in "iu"
    are_nodes = are_whole and given.min() >= 0 and given.max() < graph.n_nodes
    return given.astype(np.int64) if are_nodes else None


def _chosen_nodes(graph: Graph, nodes: Any) -> Ints:
    """Return node numbers, shape (nodes, 1), from None for all, a mask, numbers or names."""
    n = graph.n_nodes
    given = np.arange(n) if nodes is None else np.atleast_1d(_array(nodes))
    is_mask = given.dtype.kind == "b" and given.shape == (n,)
    numbers = _node_numbers(graph, np.flatnonzero(given) if is_mask else given)
    if numbers is None or numbers.ndim != 1 or len(np.unique(numbers)) < len(numbers):
        raise InputError(
            f"nodes must choose at least one node, and none twice: numbers from 0 to {n - 1}, "
            f"names, or a mask of {n} entries."
        )
    return numbers[:, None]


def _chosen_links(graph: Graph, links: Any) -> Ints:
    """Return the links' ends, shape (links, 2), from two rows or from a list of tuples."""
    are_pairs = isinstance(links, list) and all(isinstance(each, tuple) for each in links)
    numbers = _node_numbers(graph, _array(links) if are_pairs else _array(links).T)
    if numbers is None or numbers.shape[1:] != (2,):
        raise InputError(
            "links must have shape (2, links), as edge_label_index does, or be a list of tuples. "
            f"Their ends are names, or numbers from 0 to {graph.n_nodes - 1}."
        )
    return numbers


def _modes(model: Model, graphs: Collection, level: str) -> tuple[list[str], str | None]:
    """Return the modes in which the model may be run, and a note if it may not be batched."""
    if not model.takes_batches:
        return [AS_GRAPHS], None
    if level == "link":
        return [SINGLY, AS_GRAPHS], None
    if (why := model.why_unbatched(max(graphs[:16], key=lambda g: len(g.weights)))) is None:
        return [BATCHED, SINGLY, AS_GRAPHS], None
    return [SINGLY, AS_GRAPHS], (
        "Each edited graph had a call of its own, which is slower. The model's structure does not "
        f"show that the graphs of a batch leave each other alone: {why}."
    )


def _aimed(rule: DecisionRule, evaluator: Evaluator, target: Any) -> tuple[DecisionRule, Any]:
    """Return the rule for reaching `target`, and a mask of the cases that are not there yet."""
    if target is None:
        return rule, np.ones(len(evaluator.outputs), dtype=bool)
    if rule.classes is None:
        raise InputError("A target needs outputs that score classes. Name those with classes=.")
    name = listed([target])
    if target not in rule.classes:
        raise InputError(f"The target {name} is not among the classes {listed(rule.classes)}.")
    wanted = np.array([rule.predict(row) != target for row in evaluator.outputs])
    if not wanted.any():
        raise InputError(f"Every prediction is {name} already. Choose another target.")
    return replace(rule, target=rule.classes.index(target)), wanted


def _verdicts(
    search: Search, graphs: Collection, labels: Sequence[Any], flip_distance: FlipDistance
) -> Iterator[Verdict]:
    """Yield a verdict for each case that was searched."""
    evaluator = search.evaluator
    rule = search.rule
    rows = graphs.rows.tolist()
    if evaluator.nodes is None:
        names = [graph.name for graph in graphs]
        if not all(names) or len(set(names)) < len(names):
            names = [f"{name or 'graph'} #{row}" for name, row in zip(names, rows, strict=True)]
    else:
        places = np.array(graphs[0].node_names)[evaluator.nodes].tolist()
        names = [f"{'link' if place[1:] else 'node'} {' – '.join(place)}" for place in places]
    for case in np.flatnonzero(search.wanted).tolist():
        ends = () if evaluator.nodes is None else tuple(evaluator.nodes[case].tolist())
        edits = evaluator.edits(case)
        sign = int(search.sign[case])
        worst = [index for index in search.worst[case].tolist() if index >= 0]
        chosen = worst if sign <= 0 else []
        safe = search.safe_up_to[case] == search.threat.budget
        margin_after = search.margin_after[case] if worst else search.margin[case]
        prediction = rule.predict(evaluator.outputs[case])
        label = labels[ends[0] if len(ends) == 1 else case]
        is_judged = label is not None and (rule.classes or rule.is_class)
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
            name=names[case],
            prediction=prediction,
            new_prediction=rule.predict(search.outputs[case]) if sign < 0 else None,
            label=label,
            correct=bool(prediction == label) if is_judged else None,
            margin=float(search.margin[case]),
            margin_after=float(margin_after) if sign else 0.0,
            output=evaluator.outputs[case],
            output_after=search.outputs[case],
            _is_amount=rule.tolerance is not None,
            _candidates=edits,
            _singles=search.singles.of(case),
            _flip_distance=flip_distance,
        )


def _notes(search: Search, verdicts: Sequence[Verdict]) -> Iterator[str]:
    """Yield reasons to doubt the verdicts, or to ask again."""
    unknown = [v._candidates.is_editable for v in verdicts if v.status == "unknown" and not v.tie]
    if invalid := unknown.count(False):
        yield f"RDKit's checks fail on {count(invalid, 'molecule')}, so no edit was tried."
    if searched := unknown.count(True):
        yield (
            f"For {count(searched, 'prediction')} there were more than {search.limit:,} sets of "
            "one size, and a search among them found no flip. Raise the limit for a proof."
        )
    if search.evaluator.nodes is None:
        if idle := sum(v.status == "safe" and not len(v._singles[0]) for v in verdicts):
            yield f"No single edit was possible and allowed in {count(idle, 'safe graph')}."
        tried = [verdict for verdict in verdicts if len(verdict._singles[0])]
        same = (search.rule.agree(v.output[None], v.output_after[None], 1)[0] for v in tried)
        if tried and not search.rule.is_class and all(same):
            yield (
                "The most harmful edits leave every output as it was. Check that the model reads "
                "what they change: a mean of equal features, for one, is blind to the edges."
            )
    if "add-edge" in search.threat.kinds and not search.threat.chemical:
        edgeless = [e for e in search.threat.candidates if not len(e.template_edges)]
        if bare := sum(e.graph.n_nodes > 1 and ADD_EDGE not in e.table[:, 0] for e in edgeless):
            yield f"No edge was added to {count(bare, 'graph')} that had none to copy."
