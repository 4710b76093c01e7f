"""What a report has to say about an audit in order to be read alone."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._audit._edits import ADD_EDGE, Edit, type_words
from mdidm._audit._molecule_edits import elements_of
from mdidm._audit._runner import Runner
from mdidm._audit._sets import ThreatModel
from mdidm._audit._verdict import Verdict
from mdidm._graphs import Collection
from mdidm._models import held_fixed
from mdidm._text import count, listed

#: By kind of edit: the thing that is edited, and what happens to it.
_CHANGES = {
    "drop-edge": ("edge", "removed"),
    "add-edge": ("edge", "added"),
    "drop-node": ("node", "removed"),
    "set-label": ("node", "relabelled"),
    "flip-feature": ("binary feature", "flipped"),
    "swap-atom": ("atom", "swapped"),
    "add-group": ("group", "added"),
    "remove-atom": ("end atom", "removed"),
    "change-bond": ("bond order", "changed"),
}
_VERBS = {
    "drop": "removing",
    "add": "adding",
    "set": "relabelling",
    "flip": "flipping a feature of",
}
_FAR = 3


def edits_clause(kinds: Sequence[str], size: int) -> str:
    """Return words such as "when one edge is removed"."""
    if len(kinds) == 1:
        thing, verb = _CHANGES[kinds[0]]
        if size == 1:
            return f"when one {thing} is {verb}"
        return f"when up to {size} {thing}s are {verb}"
    each = [_with_article(" ".join(_CHANGES[kind])) for kind in kinds]
    amount = "one edit" if size == 1 else f"up to {size} edits"
    return f"under {amount} ({', '.join(each[:-1])} or {each[-1]})"


def restrictions(threat: ThreatModel) -> list[str]:
    """Return each restriction on the sets of edits, in words."""
    found = []
    if threat.local_budget is not None:
        found.append(f"at most {count(threat.local_budget, 'edit')} at any one node")
    if threat.keep == "connected":
        found.append("no edit adds a component")
    elif threat.keep:
        found.append(f"the edited graph passes {function_name(threat.keep)}")
    if threat.lacking:
        names = [name.removeprefix("element=") for name in threat.lacking]
        names = [re.sub("bond=(.*)", r"\1 bond", name) for name in names]
        found.append(f"no new {', '.join(names)}, for which the model has no input")
    if threat.allow:
        found.append(f"each edit passes {function_name(threat.allow)}")
    return found


def function_name(function: Any) -> Any:
    return getattr(function, "__name__", function)


def _with_article(words: str) -> str:
    spelled = words[0].isupper() and not words[1:3].isalpha()  # a symbol, such as N or Cl
    vowel = words[0] in ("AEFHILMNORSX" if spelled else "AEIOUaeiou8")
    return f"{'an' if vowel else 'a'} {words}"


def kind_of(verdict: Verdict, edit: Edit) -> str:
    """Return the kind of an edit by which flips are counted, such as "removing an N–O edge".

    For a graph that goes by the types at the edit; for a node, by how far from it the edit is.
    """
    edits = verdict._candidates
    types = [edits.type_of(node) for node in edit.nodes]
    if verdict.smiles:
        return _chemical_kind(edit, [edits.graph.node_attributes["element"][k] for k in edit.nodes])
    action, _, thing = edit.kind.partition("-")
    verb, thing = _VERBS[action], "edge" if thing == "edge" else "node"
    if verdict._nodes:
        hops = int(edits.hops(np.array(verdict._nodes), _FAR)[list(edit.nodes)].min())
        if hops:
            far = f"over {_FAR} hops" if hops > _FAR else count(hops, "hop")
            return f"{verb} {_with_article(thing)} {far} away"
        itself = "an end of the link" if verdict.link else "the node itself"
        return f"{verb} an edge at {itself}" if thing == "edge" else f"{verb} {itself}"
    if edit.kind == "flip-feature":
        return f"flipping feature {edit.label}"
    types = types if edits.directed else sorted(types)
    joined = ("→" if edits.directed else "–").join(types)
    if all(types) and any(type_words(each) != each for each in types):
        thing += f" between types {' and '.join(types)}" if len(types) > 1 else f" of type {joined}"
    elif all(types):
        thing = f"{joined} {thing}"
    if edit.label:
        return f"{verb} {_with_article(thing)} as {type_words(edit.label)}"
    return f"{verb} {_with_article(thing)}"


def _chemical_kind(edit: Edit, elements: Sequence[str]) -> str:
    """Return the edit's own words, with elements in the place of the atoms' numbers."""
    if edit.kind in ("remove-atom", "drop-node"):
        return f"removing {_with_article(elements[0])} atom"
    if len(elements) == 1:
        return edit.text.partition(" at atom")[0]
    return f"{edit.text.partition(' between')[0]} {'–'.join(sorted(elements))}"


def _new_edges(runner: Runner, choice: str) -> str:
    every = runner.cases.candidates
    looks = sorted({e.template_words(k) for e in every for k in range(len(e.template_edges))})
    if not any(looks):
        return "plain, with weight 1"
    if choice == "each":
        return f"a copy of each kind of edge in its graph in turn: {listed(looks, 6)}"
    return f"a copy of its graph's commonest edge: {listed(looks, 6)}"


def facts_of(
    runner: Runner, threat: ThreatModel, graphs: Collection, classes: Sequence[Any] | None
) -> dict[str, str]:
    """Return headings and their lines."""
    model, cases = runner.model, runner.cases
    subject = count(len(graphs), "molecule" if threat.chemical else "graph")
    if cases.of_links:
        subject = count(len(cases), "link")
    elif cases.nodes is not None:
        subject = f"{len(cases):,} of the {count(graphs[0].n_nodes, 'node')}"
    if source := graphs.name or (graphs[0].name if len(graphs) == 1 else ""):
        subject += f" of {source}"
    facts = {
        "Model": model.describe(),
        "Training": model.history or "not recorded with the model",
        "Audited": subject,
        "A flip": cases.rule.describe(),
        "Classes": f"{listed(classes, 12)}, in the order of the outputs" if classes else "",
        "Edits": f"{', '.join(threat.kinds)}, up to {threat.budget} at once",
        "Restriction": "; ".join(restrictions(threat)),
        "Features": held_fixed(model, graphs),
    }
    if threat.chemical and {"swap-atom", "set-label"} & {*threat.kinds}:
        facts["Elements"] = ", ".join(elements_of(graphs))
    if "add-edge" in threat.kinds:
        single = "a single bond"
        facts["A new edge"] = single if threat.chemical else _new_edges(runner, threat.new_edges)
    return {heading: line for heading, line in facts.items() if line}


def notes_of(
    runner: Runner, threat: ThreatModel, verdicts: Sequence[Verdict], limit: int
) -> list[str]:
    """Return reasons to doubt the verdicts, or to ask again."""
    cases, notes = runner.cases, []
    unknown = [v for v in verdicts if v.status == "unknown" and not v.tie]
    if invalid := sum(not getattr(v._candidates, "is_valid", True) for v in unknown):
        notes.append(f"RDKit's checks fail on {count(invalid, 'molecule')}, so no edit was tried.")
    if searched := len(unknown) - invalid:
        notes.append(
            f"For {count(searched, 'prediction')} there were more than {limit:,} sets of one "
            "size, and a search among them found no flip. Raise the limit for a proof."
        )
    if cases.nodes is None:
        if idle := sum(v.status == "safe" and not len(v._singles[0]) for v in verdicts):
            notes.append(f"No single edit was possible and allowed in {count(idle, 'safe graph')}.")
        tried = [verdict for verdict in verdicts if len(verdict._singles[0])]
        same = (cases.rule.agree(v.output[None], v.output_after[None], 1)[0] for v in tried)
        if tried and not cases.rule.is_class and all(same):
            notes.append(
                "The most harmful edits leave every output as it was. Check that the model reads "
                "what they change: a mean of equal features, for one, is blind to the edges."
            )
    if "add-edge" in threat.kinds and not threat.chemical:
        edgeless = [
            e for e in cases.candidates if e.graph.n_nodes > 1 and not len(e.template_edges)
        ]
        if bare := sum(ADD_EDGE not in edits.table[:, 0] for edits in edgeless):
            notes.append(f"No edge was added to {count(bare, 'graph')} that had none to copy.")
    width = cases.outputs.shape[1]
    sizes = {edits.graph.n_nodes for edits in cases.candidates}
    if cases.nodes is None and width > 3 and sizes == {width}:
        notes.append(
            f"The {width} outputs are read as one prediction about the graph. If there is one for "
            "each node, choose the nodes."
        )
    return notes
