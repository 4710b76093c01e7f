"""The view of copies, of graphs that are merely alike, and of close pairs with different labels."""

import streamlit as st

from mdidm import analysis
from mdidm._distances import Metric, zero_reason
from mdidm._text import number
from mdidm._ui._settings import Setting
from mdidm._ui._show import headline, sentence
from mdidm._ui._work import cached, compute
from mdidm._ui.map import _parts
from mdidm._ui.map._inputs import MapInputs

#: For each kind: the caption of a graph of that kind, and what the kind means.
_KINDS = {
    "copy": ("Its copy", "Deleting the later of each pair loses no {noun}."),
    "undecided": ("Perhaps a copy", "Each may or may not be the same {noun} as an earlier one."),
    "stereoisomer": (
        "Its stereoisomer",
        "Each differs from an earlier molecule only in its stereochemistry, or in how much of "
        "that is given. The distances do not see stereochemistry.",
    ),
    "salt": (
        "Another salt of it",
        "Each has the atoms and bonds of an earlier molecule once counter-ions, solvents and "
        "charges are removed from both.",
    ),
    "lookalike": (
        "Different, but at distance 0",
        "The two {noun}s of each pair differ, and yet this distance cannot tell them apart.",
    ),
}


def _pair_control(inputs: MapInputs, key: str, pairs: list[list[int]]) -> int:
    """Draw a list of pairs with a button that opens one in Compare. Return the chosen position."""
    names = inputs.neighbours.names
    titles = [f"{names[a][:30]} and {names[b][:30]}" for a, b in pairs]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        k = _parts.row_choice("Pair", key, titles)
        a, b = pairs[k]
        _parts.compare_button(inputs, a, b, key, "Open this pair in Compare")
    return k


def _pairs_of_kind(inputs: MapInputs, found: analysis.Duplicates, kind: str) -> None:
    caption, meaning = _KINDS[kind]
    sentence(meaning.format(noun=found.relatives.noun))
    frame = cached(found.to_frame, kind)
    pairs = frame[["first", "graph"]].to_numpy().tolist()
    a, b = pairs[_pair_control(inputs, "map.group", pairs)]
    _parts.gallery(inputs, "twins", [a, b], ["The earlier one", caption], across=2)
    if kind == "lookalike" and isinstance(found.metric, Metric):
        reason = zero_reason(inputs.graphs[a], inputs.graphs[b], found.metric)
        sentence(f"Why are these two at distance 0? {reason}")
    _parts.rows(frame, kind)
    inputs.script.add(f"tables.append(duplicates.to_frame({kind!r}))")


def _conflicts(inputs: MapInputs) -> None:
    seconds = _parts.labelled_seconds(inputs.neighbours)
    found = compute("The close pairs", analysis.conflicts, inputs.neighbours, seconds=seconds)
    if not len(found.pairs):
        sentence(found.summary)
        return
    sentence(f"{found.summary} Either a label is wrong, or a small difference matters much.")
    k = _pair_control(inputs, "map.pair", found.pairs.tolist())
    captions = ["One graph", f"The other, at distance {number(found.distances[k])}"]
    _parts.gallery(inputs, "conflict", found.pairs[k].tolist(), captions, across=2)
    _parts.rows(cached(found.to_frame), "conflicts")
    inputs.script.add("tables.append(analysis.conflicts(neighbours).to_frame())")


def copies(inputs: MapInputs) -> None:
    """Draw the number of copies, and the pairs of one kind."""
    found = _parts.duplicates(inputs)
    headline(found.copies_summary)
    meaning = "A copy is the same graph again, perhaps with its nodes in another order."
    if found.relatives.of_molecules:
        meaning = "A copy is the same molecule again, down to its stereochemistry."
    sentence(" ".join([meaning, *found.notes]))
    titles = {
        kind: f"{title} ({len(graphs):,})"
        for kind, title in found.relatives.titles().items()
        if len(graphs := found.relatives.of_kind(kind))
    }
    if found.n_labelled:
        titles["conflicts"] = "Close pairs with different labels"
    if not titles:
        sentence(found.distinct_summary)
        return
    setting = Setting.choice("map.relation", "Kind of pair", titles)
    setting.get(quiet=True)
    if (kind := setting.tabs()) == "conflicts":
        _conflicts(inputs)
    else:
        _pairs_of_kind(inputs, found, kind)
