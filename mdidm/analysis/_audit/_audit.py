"""`mdidm.audit`: check the arguments, search, and give each prediction its verdict."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from math import comb
from typing import Any

import numpy as np

from mdidm._distances import Metric, require_accepted, resolve
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, as_collection
from mdidm._limits import app_graphs
from mdidm._models import Model, TorchModel, as_model
from mdidm._params import Param
from mdidm._types import Floats, Progress, part_of
from mdidm.analysis._audit._about import facts_of, notes_of
from mdidm.analysis._audit._edits import EDITS, Edit, Space, spaces_of
from mdidm.analysis._audit._labels import labels_of
from mdidm.analysis._audit._reading import (
    chosen_nodes,
    classes_for,
    known_labels,
    require_one_target,
    rule_for,
)
from mdidm.analysis._audit._result import Audit
from mdidm.analysis._audit._rule import Rule
from mdidm.analysis._audit._ruler import Ruler
from mdidm.analysis._audit._runner import REPLAYED, WAYS, Cases, Mismatch, Runner, unedited
from mdidm.analysis._audit._search import Plan, Search
from mdidm.analysis._audit._sets import Keep, allowed, every_set
from mdidm.analysis._audit._verdict import Verdict

_EDIT = Param("An edit", "Edit", "drop-edge", choices=EDITS)
_BUDGET = Param("budget", "Budget", 1, 1, 20)
_LIMIT, _BEAM = Param("limit", "Limit", 1, 1), Param("beam", "Beam", 1, 1)
_KEEP = Param("keep, unless it is a function,", "Keep", "connected", choices=("connected",))
_NEW_EDGES = Param("new_edges", "New edges", "each", choices=("each", "commonest"))
_TOLERANCE, _THRESHOLD = Param("tolerance", "", 1.0, 1e-12), Param("threshold", "", 0.0)
_UNSTEADY = (
    "The model gives different outputs for the same graph, so no verdict would hold. Switch off "
    "its randomness, such as dropout with training=True or sampling."
)


def audit(
    model: Any,
    graphs: Any,
    edits: str | Iterable[str] = "drop-edge",
    budget: int = 1,
    *,
    nodes: Any = None,
    labels: Any = None,
    classes: Iterable[Any] | None = None,
    tolerance: float | None = None,
    threshold: float | None = None,
    keep: str | Callable[[Graph], Any] | None = None,
    allow: Callable[[Graph, Edit], Any] | None = None,
    new_edges: str = "each",
    type_names: Sequence[str] | Mapping[Any, str] = (),
    metric: str | Metric | None = None,
    limit: int = 100_000,
    beam: int = 10,
    progress: Progress | None = None,
) -> Audit:
    """For each prediction, the fewest edits that flip it, or a proof that none within budget does.

    Every set of edits is tried, smallest first, and each flip is confirmed in a call of its own.

    Parameters
    ----------
    model : a torch module, an `MPNN`, or any callable from a `Graph` to its outputs. A model that
        gives a row for each node is audited node by node, on one graph.
    graphs : one or more graphs, also from NetworkX, PyG or RDKit.
    edits : one or more of "drop-edge", "add-edge", "drop-node" and "set-label".
    budget : the most edits in a set.
    nodes : for a node classifier, numbers, names or a mask; by default all.
    labels : one for each graph, or each node of the graph; by default their own.
    classes : the label that each output stands for; by default 0, 1, …, or the sorted labels.
    tolerance : for a regressor, which flips when an output moves by more than this.
    threshold : for one output, or several independent ones: 0 for logits, 0.5 for probabilities.
    keep : "connected" allows no further component. A function must accept the edited graph.
    allow : a function of the graph and an `Edit`, which says whether that edit may be used.
    new_edges : a new edge copies the weight and features of "each" kind of edge in its graph in
        turn, or only of the "commonest".
    type_names : words for the labels in the nodes' features, such as ["C", "N", "O"].
    metric : the distance for the flips; by default the model's own, or mean-DIDM.
    limit, beam : if a prediction has more than `limit` sets of one size, the `beam` most harmful
        smaller sets are extended instead. That can find a flip, but proves nothing.

    Examples
    --------
    >>> paths = [generate("path", nodes=n) for n in (3, 4)]
    >>> report = audit(lambda graph: [graph.n_edges, 1.5], paths, "drop-edge", budget=1)
    >>> report.summary
    '1 of 2 predictions flips when one edge is removed; 1 is safe.'
    >>> report.verdicts[0].steps[0]["params"], report.verdicts[1].safe_up_to
    ({'source': 0, 'target': 1}, 1)
    """
    model, graphs = as_model(model), as_collection(graphs)
    plan = _plan(edits, budget, keep, limit, beam)
    if tolerance is not None and threshold is not None:
        raise InputError(
            "A tolerance is for a regressor and a threshold for a classifier: give one."
        )
    asked = Rule(
        None if threshold is None else _THRESHOLD.check(threshold),
        None if tolerance is None else _TOLERANCE.check(tolerance),
        model.tolerance,
    )
    model.require_fit(graphs)
    if not model.predicts:
        raise InputError(f"An audit needs one model's predictions, not {model.describe()}.")
    of_nodes = nodes is not None or model.answers_nodes(graphs)
    if of_nodes and len(graphs) > 1:
        raise InputError(
            f"A node classifier is audited on one graph, and there are {len(graphs):,}. Choose "
            "one; or, for predictions about whole graphs, pool the nodes in the model."
        )
    ruler = _ruler(model, metric, graphs, of_nodes)
    spaces = _spaces(graphs, plan, new_edges, allow, type_names)

    targets = chosen_nodes(graphs[0], nodes) if of_nodes else None
    if targets is None:
        given = graphs.labels if labels is None else labels
        known = every = known_labels(given, len(graphs), "graph")
    else:
        given = graphs[0].node_labels if labels is None else labels
        every = known_labels(given, graphs[0].n_nodes, "node")
        known = [every[node] for node in targets]
    classes = model.classes if classes is None else classes

    # The fastest way that gives what the model gives on each graph alone.
    for way in WAYS if isinstance(model, TorchModel) else [REPLAYED]:
        with suppress(Mismatch):
            outputs = unedited(model, spaces, of_nodes, way, part_of(progress, 0, 0.03))
            if all(each is None for each in (tolerance, threshold, labels, classes)):
                require_one_target(graphs, outputs.shape[1], of_nodes)
            rule = rule_for(model, graphs[0], outputs, every, asked, of_nodes)
            named = classes_for(classes, every, rule, outputs.shape[1])
            cases = Cases(spaces, targets, outputs if targets is None else outputs[targets], rule)
            runner = Runner(model, cases, way)
            runner.check()
            search = Search(runner, plan)
            search.run(part_of(progress, 0.03, 1))
            break
    else:
        raise InputError(_UNSTEADY)
    if progress:
        progress(1.0)

    verdicts = tuple(_verdicts(search, cases, plan, known, named.names, ruler))
    settings = {
        "edits": plan.kinds,
        "budget": plan.budget,
        "limit": plan.limit,
        "beam": plan.beam,
        "tolerance": rule.tolerance,
        "threshold": rule.threshold,
        "new_edges": new_edges,
        "keep": getattr(keep, "__name__", keep),
        "allow": getattr(allow, "__name__", allow),
    }
    facts = facts_of(runner, plan, graphs, settings, named.names, search.tried, ruler)
    doubts = notes_of(runner, plan, verdicts, guessed=rule.threshold != threshold)
    notes = (*model.notes(graphs), *filter(None, [named.note]), *doubts)
    return Audit(verdicts, plan.kinds, plan.budget, search.tried, facts, notes, settings)


def edited_graphs(
    graphs: Any,
    edits: str | Iterable[str] = "drop-edge",
    budget: int = 1,
    *,
    keep: str | Callable[[Graph], Any] | None = None,
    allow: Callable[[Graph, Edit], Any] | None = None,
    new_edges: str = "each",
) -> Collection:
    """Every graph that `audit` can ask a model about, for a model that runs elsewhere.

    Each graph is followed by its edited copies. Their names, also in `attributes["id"]`, are the
    ids under which the app takes a table of outputs. The arguments are as for `audit`.

    Examples
    --------
    >>> [graph.name for graph in analysis.edited_graphs(generate("path", nodes=3))]
    ['g0', 'g0_drop-edge-0-1', 'g0_drop-edge-1-2']
    """
    plan = _plan(edits, budget, keep, 1, 1)
    spaces = _spaces(as_collection(graphs), plan, new_edges, allow, ())
    total = sum(comb(len(space), size) for space in spaces for size in range(plan.budget + 1))
    if total > app_graphs():
        raise InputError(
            f"That makes {total:,} graphs, and the limit is {app_graphs():,}. Choose fewer graphs, "
            "fewer kinds of edit or a lower budget."
        )
    found = []
    for space in spaces:
        found.append(space.graph.replace(name=space.id))
        for size in range(1, plan.budget + 1):
            for sets in every_set(space, np.arange(len(space)), size):
                sets = allowed(space, sets, plan.keep)
                found += [space.edited(each).replace(name=space.id_of(each)) for each in sets]
    return Collection(found, attributes={"id": [graph.name for graph in found]}, name="edited")


def _plan(edits: Any, budget: int, keep: Keep, limit: int, beam: int) -> Plan:
    several = isinstance(edits, Iterable) and not isinstance(edits, str)
    kinds = tuple(dict.fromkeys(map(_EDIT.check, edits if several else [edits])))
    if not kinds:
        raise InputError(f"Choose at least one edit: {', '.join(EDITS)}.")
    if keep is not None and not callable(keep):
        _KEEP.check(keep)
    return Plan(kinds, _BUDGET.check(budget), _LIMIT.check(limit), _BEAM.check(beam), keep)


def _spaces(graphs: Collection, plan: Plan, new_edges: str, allow: Any, names: Any) -> list[Space]:
    if allow is not None and not callable(allow):
        raise InputError("allow must be a function of a graph and an edit.")
    pairs = names.items() if isinstance(names, Mapping) else enumerate(names)
    labels = labels_of(graphs, {str(label): str(name) for label, name in pairs})
    return spaces_of(graphs, labels, plan.kinds, _NEW_EDGES.check(new_edges), allow)


def _ruler(model: Model, given: str | Metric | None, graphs: Collection, of_nodes: bool) -> Ruler:
    own = None if given else model.metric
    metric = given or own or "mean-didm"
    metric = resolve(metric, model.depth if isinstance(metric, str) else None)
    require_accepted(metric, graphs)
    return Ruler(metric, graphs, of_nodes, local=not given, fits=own is not None)


def _verdicts(
    search: Search,
    cases: Cases,
    plan: Plan,
    labels: Sequence[Any],
    classes: tuple[Any, ...] | None,
    ruler: Ruler,
) -> Iterable[Verdict]:
    def predict(output: Floats) -> Any:
        found = cases.rule.predict(output)
        return found if classes is None else classes[found]

    node_names = cases.spaces[0].graph.node_names
    graph_names = [space.graph.name for space in cases.spaces]
    distinct = all(graph_names) and len(set(graph_names)) == len(graph_names)
    for case, label in enumerate(labels):
        space, sign, worst = cases.space(case), int(search.sign[case]), search.worst[case]
        node = None if cases.nodes is None else int(cases.nodes[case])
        if node is None:
            name = space.graph.name if distinct else f"{space.graph.name or 'graph'} #{case}"
        else:
            name = f"node {node_names[node]}"
        safe = search.safe_up_to[case] == plan.budget
        chosen = worst[worst >= 0] if sign <= 0 else worst[:0]
        margin = 0.0 if search.undecided[case] else float(search.margin[case])
        margin_after = float(search.margin_after[case]) if worst[0] >= 0 else margin
        prediction = predict(cases.outputs[case])
        yield Verdict(
            status="flips" if sign < 0 else "safe" if safe else "unknown",
            tie=sign == 0,
            safe_up_to=int(search.safe_up_to[case]),
            edits=tuple(map(space.edit, chosen)),
            steps=space.steps(chosen),
            index=case if node is None else 0,
            node=node,
            name=name,
            prediction=prediction,
            new_prediction=predict(search.outputs[case]) if sign < 0 else None,
            label=label,
            correct=None if label is None or classes is None else bool(prediction == label),
            margin=margin,
            margin_after=margin_after if sign else 0.0,
            output=cases.outputs[case],
            output_after=search.outputs[case],
            _space=space,
            _singles=search.singles.of(case),
            _ruler=ruler,
        )
