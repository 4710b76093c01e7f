"""What a report has to say about an audit in order to be read alone."""

from collections.abc import Mapping, Sequence
from typing import Any

from mdidm._graphs import Collection
from mdidm._models import TorchModel
from mdidm._text import count, listed
from mdidm.analysis._audit._ruler import Ruler
from mdidm.analysis._audit._runner import PACKED, Runner
from mdidm.analysis._audit._search import Plan
from mdidm.analysis._audit._verdict import Verdict


def _new_edges(runner: Runner, choice: str) -> str:
    spaces = runner.cases.spaces
    looks = sorted({space.looks(k) for space in spaces for k in range(len(space.models))})
    if not any(looks):
        return "plain, with weight 1"
    if choice == "each":
        return f"a copy of each kind of edge in its graph in turn: {listed(looks, 6)}"
    return f"a copy of its graph's commonest edge: {listed(looks, 6)}"


def facts_of(
    runner: Runner,
    plan: Plan,
    graphs: Collection,
    settings: Mapping[str, Any],
    classes: Sequence[Any] | None,
    tried: int,
    ruler: Ruler,
) -> dict[str, str]:
    """Headings and their lines."""
    model, cases = runner.model, runner.cases
    subject = count(len(graphs), "graph")
    if cases.nodes is not None:
        subject = f"{len(cases.nodes):,} of the {count(graphs[0].n_nodes, 'node')}"
    source = graphs.name or (graphs[0].name if len(graphs) == 1 else "")
    keep = f"the edited graph passes {settings['keep']}"
    restrictions = [
        *["no edit adds a component" if plan.keep == "connected" else keep] * bool(plan.keep),
        *[f"each edit passes {settings['allow']}"] * bool(settings["allow"]),
    ]
    degrees = any(space.degree_column is not None for space in cases.spaces)
    local = f", each only within {runner.reach} hops" * bool(runner.reach)
    facts = {
        "Model": model.describe(),
        "Training": model.history or "not recorded with the model",
        "Audited": subject + f" of {source}" * bool(source),
        "A flip": cases.rule.describe(),
        "Classes": f"{listed(classes, 12)}, in the order of the outputs" if classes else "",
        "Edits": f"{', '.join(plan.kinds)}, up to {plan.budget} at once",
        "Restriction": "; ".join(restrictions),
        "A new edge": _new_edges(runner, settings["new_edges"]) if "add-edge" in plan.kinds else "",
        "Features": "the degree feature is recomputed after the edits" * degrees,
        "Search": f"every set of a size, up to {plan.limit:,} for each prediction; beyond that, a "
        f"beam of {plan.beam}",
        "Run": f"{count(tried, 'edited graph')}, {runner.way}{local}",
        "Distance": ruler.reference(),
    }
    return {heading: line for heading, line in facts.items() if line}


def notes_of(runner: Runner, plan: Plan, verdicts: Sequence[Verdict], guessed: bool) -> list[str]:
    """Reasons to doubt the verdicts, or to ask again. `guessed` is about the threshold."""
    cases, notes = runner.cases, []
    rule, safe = cases.rule, [verdict for verdict in verdicts if verdict.status == "safe"]
    if searched := sum(verdict.status == "unknown" and not verdict.tie for verdict in verdicts):
        notes.append(
            f"For {count(searched, 'prediction')} there were more than {plan.limit:,} sets of one "
            "size, and a search among them found no flip. Raise the limit for a proof."
        )
    if cases.nodes is None:
        if idle := sum(not len(verdict._singles[0]) for verdict in safe):
            notes.append(f"No single edit was possible and allowed in {count(idle, 'safe graph')}.")
        tried = [verdict for verdict in verdicts if len(verdict._singles[0])]
        if tried and all(rule.agree(v.output[None], v.output_after[None], 1)[0] for v in tried):
            notes.append(
                "The most harmful edits leave every output as it was. Check that the model reads "
                "what they change: a mean of equal features, for one, is blind to the edges."
            )
    same = len({verdict.prediction for verdict in verdicts}) == 1
    if same and len(verdicts) >= 5 and rule.tolerance is None:
        advice = " If it is a regressor, give a tolerance." if rule.threshold == 0 else ""
        notes.append(
            f"The model predicts {verdicts[0].prediction} every time, and a constant model is safe "
            f"for no good reason.{advice}"
        )
    elif same and guessed and len(safe) == len(verdicts):
        notes.append(
            "The one output is read as a logit, and never crosses 0. If it is an amount or a "
            "class's number, give a tolerance."
        )
    if any(n.startswith("degree=") for s in cases.spaces for n in s.graph.feature_names or ()):
        notes.append("The one-hot degree features stay as they are when an edge comes or goes.")
    bare = sum(not len(space.models) and not space.plain for space in cases.spaces)
    if bare and "add-edge" in plan.kinds:
        notes.append(f"No edge was added to {count(bare, 'graph')} that had none to copy.")
    width = cases.outputs.shape[1]
    if cases.nodes is None and width > 3 and all(s.graph.n_nodes == width for s in cases.spaces):
        notes.append(
            f"The {width} outputs are read as one prediction about the graph. If there is one for "
            "each node, choose the nodes."
        )
    if isinstance(runner.model, TorchModel) and runner.way != PACKED:
        notes.append(
            "The model does not give the same outputs in a batch as alone, so each edited graph "
            "had a call of its own, which is slower."
        )
    return notes
