"""The view of copies, of graphs that are merely alike, and of close pairs with different labels."""

from mdidm import analysis
from mdidm._distances import Metric, zero_reason
from mdidm._text import number
from mdidm._ui._calls import traced
from mdidm._ui._settings import Setting
from mdidm._ui._show import headline, sentence
from mdidm._ui._work import compute
from mdidm._ui.map._inputs import MapInputs
from mdidm._ui.map._parts import gallery, pair_control, short_table


def _pairs_of_kind(inputs: MapInputs, found: analysis.Duplicates, kind: str) -> None:
    sentence(found.relations()[kind].meaning)
    frame = traced(found.to_frame, kind)
    pairs = frame[["first", "graph"]].to_numpy()
    a, b = pairs[pair_control(inputs, "map.group", pairs)].tolist()
    gallery(inputs, "twins", {a: "The earlier one", b: "The later one"})
    if kind == "lookalike" and isinstance(found.metric, Metric):
        reason = zero_reason(inputs.graphs[a], inputs.graphs[b], found.metric)
        sentence(f"Why are these two at distance 0? {reason}")
    short_table(frame, kind)


def _conflicts(inputs: MapInputs) -> None:
    found = compute("The close pairs", analysis.conflicts, inputs.neighbours)
    if not len(found.pairs):
        sentence(found.summary)
        return
    sentence(f"{found.summary} Either a label is wrong, or a small difference matters much.")
    k = pair_control(inputs, "map.pair", found.pairs)
    a, b = found.pairs[k].tolist()
    other = f"The other, at distance {number(found.distances[k])}"
    gallery(inputs, "conflict", {a: "One graph", b: other})
    short_table(traced(found.to_frame), "conflicts")


def copies(inputs: MapInputs) -> None:
    """Draw the number of copies, and the pairs of one kind."""
    found = compute("The copies", analysis.duplicates, inputs.neighbours)
    headline(found.copies_summary)
    meaning = "A copy is the same graph again, perhaps with its nodes in another order."
    if found.noun == "molecule":
        meaning = "A copy is the same molecule again, down to its stereochemistry."
    sentence(" ".join([meaning, *found.notes]))
    titles = {
        kind: f"{relation.title} ({len(found.of_kind(kind)):,})"
        for kind, relation in found.relations().items()
    }
    if found.n_labelled:
        titles["conflicts"] = "Close pairs with different labels"
    if not titles:
        sentence(found.distinct_summary)
        return
    setting = Setting.choice("map.relation", "Kind of pair", titles, pills=True)
    if (kind := setting.draw(quiet=True, label_visibility="collapsed")) == "conflicts":
        _conflicts(inputs)
    else:
        _pairs_of_kind(inputs, found, kind)
