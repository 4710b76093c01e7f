"""Perturbations of a graph that is a molecule. Each is a set of edits of its RDKit molecule."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._generators import Stream, round_half_up
from mdidm._graphs import (
    ATOM_FEATURES,
    Graph,
    from_rdkit,
    in_columns,
    molecule_of,
    molecule_text,
    rdkit,
    with_categories,
    with_molecule_text,
    write_molecule,
)
from mdidm._params import Param
from mdidm._perturbations._chemical_edits import (
    MoleculeEdit,
    describe_molecule_edit,
    make_edit,
    molecule_edits,
    parse_edits,
)
from mdidm._perturbations._molecule_editing import edit_with_origin
from mdidm._perturbations._nodes import copied_attributes, label_columns, unused_names
from mdidm._perturbations._registry import (
    Perturbed,
    count_param,
    edges_changed,
    perturbation,
    same_nodes,
    unchanged,
)
from mdidm._types import Ints

#: How many draws are tried, and how many more for each change that is asked for.
_TRIES = 300
_TRIES_EACH = 10
_REWIRING_PASSES = 8
_NO_MOLECULE = "the graph is no molecule that passes RDKit's checks"
_SINGLE_EDITS = ("drop-node", "drop-edge", "add-edge", "set-label")
#: The perturbations that change a share of the bonds, each with the verb of its summary.
_BOND_VERBS = {
    "rewire": "Rewired",
    "sparsify": "Removed",
    "add-edges": "Added",
    "change-edge-labels": "Changed the order of",
}


def _atom_numbers(graph: Graph) -> list[int]:
    """Return the number in each atom's name, such as 4 for "Cl4"."""
    found = [re.fullmatch(r"(?:[A-Z][a-z]?|\*)(\d{1,9})", name) for name in graph.node_names]
    return [int(match[1]) if match else index + 1 for index, match in enumerate(found)]


def _numbered_molecule(graph: Graph) -> Any:
    """Return the graph's molecule, whose atoms have the numbers in their names, or None."""
    molecule = molecule_of(graph)
    if molecule is not None:
        for index, number in enumerate(_atom_numbers(graph)):
            molecule.GetAtomWithIdx(index).SetIntProp("number", number)
    return molecule


def _atom_names(graph: Graph, elements: Sequence[str], origin: Ints) -> list[str]:
    """Return names such as "I4": an atom keeps its number, and new ones continue the count."""
    numbers = _atom_numbers(graph)
    old_elements = graph.node_attributes["element"]
    last = max(numbers)
    names = []
    for element, source in zip(elements, origin.tolist(), strict=True):
        if source < 0:
            last += 1
            names.append(f"{element}{last}")
        elif graph.node_names[source] == f"{old_elements[source]}{numbers[source]}":
            names.append(f"{element}{numbers[source]}")
        else:
            names.append(graph.node_names[source])
    return unused_names((), names)


def _graph_of(graph: Graph, molecule: Any, origin: Ints) -> Graph:
    """Return the graph of an edited molecule, whose atom i was node `origin[i]` of `graph`.

    Its features are still those from before; `derive_features` brings them up to date.
    """
    (made,) = from_rdkit([molecule], [graph.name], hydrogens="keep")
    like = np.maximum(origin, 0)
    bonds = made.edge_features
    bond_names = made.edge_feature_names
    if bonds is not None and bond_names and graph.edge_feature_names:
        bond_names = with_categories(graph.edge_feature_names, bond_names)
        bonds = in_columns(bonds, made.edge_feature_names, bond_names)
    text = molecule_text(made)
    is_named_by_smiles = graph.name == (molecule_text(graph) or "?").partition("\t")[0]
    if graph.n_edges and not graph.relation_names:
        made = made.replace(relations=None)
    result = made.replace(
        features=graph.features[like],
        masses=graph.masses[like],
        feature_names=graph.feature_names,
        node_names=_atom_names(graph, made.node_attributes["element"].tolist(), origin),
        node_attributes=copied_attributes(graph, like, origin) | dict(made.node_attributes),
        edge_features=bonds,
        edge_feature_names=bond_names,
        name=text.partition("\t")[0] if text and is_named_by_smiles else graph.name,
    )
    return with_molecule_text(result, text)


def _edited(graph: Graph, molecule: Any, edits: Sequence[MoleculeEdit]) -> Perturbed:
    """Make the edits, which may break the molecule into pieces."""
    if not edits:
        return unchanged(graph, "the molecule allows no such edit")
    edited, sources = edit_with_origin(molecule, edits, may_split=True)
    origin = np.array(sources, dtype=np.int64)
    words = ", ".join(describe_molecule_edit(molecule, edit) for edit in edits)
    return Perturbed(_graph_of(graph, edited, origin), origin, f"Edited the molecule: {words}.")


def _is_possible(molecule: Any, edits: Sequence[MoleculeEdit], may_split: bool = True) -> bool:
    try:
        edit_with_origin(molecule, edits, may_split=may_split)
    except InputError:
        return False
    return True


def _possible(molecule: Any, draws: Iterable[MoleculeEdit], count: int) -> list[MoleculeEdit]:
    """Return the first `count` of the draws that are possible beside those taken before them."""
    taken: list[MoleculeEdit] = []
    for edit in islice(draws, _TRIES + _TRIES_EACH * count):
        if len(taken) == count:
            break
        if _is_possible(molecule, [*taken, edit]):
            taken.append(edit)
    return taken


def _shuffled(edits: Sequence[MoleculeEdit], rng: Stream) -> list[MoleculeEdit]:
    return [edits[index] for index in rng.permutation(len(edits)).tolist()]


def _joins_heteroatoms(molecule: Any, edit: MoleculeEdit) -> bool:
    """Return whether the edit's new atom makes a bond without carbon, as in a peroxide."""
    if edit.get("element", "C") == "C":
        return False
    atom = molecule.GetAtomWithIdx(edit["atoms"][0])
    partners = [atom] if edit["kind"] == "add-group" else atom.GetNeighbors()
    return any(partner.GetSymbol() not in ("C", "H") for partner in partners)


@perturbation(
    "Random chemical edits",
    count_param("count", "Edits", 1, 0, "Swapped, added or removed atoms, and changed bonds."),
    size=lambda n, values: n + values["count"],
)
def chemical_edits(graph: Graph, rng: Stream, count: int) -> Perturbed:
    """Make random edits that bring in only C, N, O and the elements of the features.

    Edits that would bond two heteroatoms are taken last.
    """
    if not count:
        return same_nodes(graph, "Made no edit.")
    if (molecule := _numbered_molecule(graph)) is None:
        return unchanged(graph, _NO_MOLECULE)
    elements = {"C", "N", "O", *label_columns(graph, "element")[1]}
    offered = molecule_edits(molecule, elements=elements)
    offered = [edit for edit in offered if edit.get("element", "C") in elements]
    drawn = sorted(_shuffled(offered, rng), key=partial(_joins_heteroatoms, molecule))
    edits = _possible(molecule, drawn, count)
    return replace(_edited(graph, molecule, edits), fell_short=len(edits) < count)


@perturbation(
    "Edit a molecule",
    Param("edits", "Edits", "", help="Such as: swap-atom 3 I; change-bond 0 1 2"),
    size=lambda n, values: n + values["edits"].count("add-group"),
)
def edit_molecule(graph: Graph, rng: Stream, edits: str) -> Perturbed:
    """Make the edits that a text lists, all at once."""
    if not (parsed := parse_edits(edits)):
        return unchanged(graph, "no edit was given")
    if (molecule := _numbered_molecule(graph)) is None:
        raise InputError(f"These edits are for molecules, and {_NO_MOLECULE}.")
    return _edited(graph, molecule, parsed)


def _new_bonds(molecule: Any, rng: Stream, atoms: Sequence[int] = ()) -> Iterator[MoleculeEdit]:
    """Yield, shuffled, the bonds that could join two atoms with a hydrogen, among them `atoms`."""
    spare = np.array([a.GetIdx() for a in molecule.GetAtoms() if a.GetTotalNumHs(True)], dtype=int)
    pairs = spare[np.column_stack(np.triu_indices(len(spare), 1))]
    for atom in atoms:
        pairs = pairs[(pairs == atom).any(axis=1)]
    for pair in pairs[rng.permutation(len(pairs))]:
        if molecule.GetBondBetweenAtoms(*pair.tolist()) is None:
            yield make_edit("add-edge", *pair.tolist())


def _single_edit(
    graph: Graph, molecule: Any, name: str, rng: Stream, params: Mapping[str, Any]
) -> list[MoleculeEdit]:
    """Return the edit that the settings name, or else draw a possible one that fits them."""
    named = [params[key] for key in ("node", "source", "target") if key in params]
    atoms = [atom for atom in named if atom >= 0]
    details: dict[str, Any] = {}
    if params.get("label"):
        details["element"] = params["label"]
    if name == "add-edge" and min(params["like_source"], params["like_target"]) >= 0:
        template = molecule.GetBondBetweenAtoms(params["like_source"], params["like_target"])
        details["order"] = int(template.GetBondTypeAsDouble())
    if atoms == named and (name != "set-label" or details):
        is_needless = details.get("element") == graph.node_attributes["element"][atoms[0]]
        return [] if is_needless else [make_edit(name, *atoms, **details)]
    if name == "add-edge":
        return _possible(molecule, (e | details for e in _new_bonds(molecule, rng, atoms)), 1)
    if name == "set-label":
        elements = details.values() or label_columns(graph, "element")[1]
        swaps = [e for e in molecule_edits(molecule, [name], elements) if atoms in ([], e["atoms"])]
        return _possible(molecule, _shuffled(swaps, rng), 1)
    drawn = _shuffled(molecule_edits(molecule, [name]), rng)
    return _possible(molecule, (edit for edit in drawn if {*atoms} <= {*edit["atoms"]}), 1)


def _bond_swaps(molecule: Any, rng: Stream, count: int) -> list[MoleculeEdit]:
    """Return edits in which `count` single bonds trade ends, for an isomer in no more pieces."""
    waiting = [
        edit
        for edit in molecule_edits(molecule, ["drop-edge"])
        if molecule.GetBondBetweenAtoms(*edit["atoms"]).GetBondTypeAsDouble() == 1
    ]
    edits: list[MoleculeEdit] = []
    for turn in range(_REWIRING_PASSES):
        drawn = _shuffled(waiting, rng)
        for first, second in zip(drawn[::2], drawn[1::2], strict=False):
            partners = second["atoms"][::-1] if turn % 2 else second["atoms"]
            ends = zip(first["atoms"], partners, strict=True)
            more = [*edits, first, second, *(make_edit("add-edge", *pair) for pair in ends)]
            if len(more) <= 2 * count and _is_possible(molecule, more, may_split=False):
                edits = more
        waiting = [edit for edit in waiting if edit not in edits]
    return edits


def _change_bonds(
    graph: Graph, molecule: Any, name: str, rng: Stream, share: float, plain: Graph
) -> Perturbed:
    """Change a share of the bonds, as far as the molecule allows."""
    asked = round_half_up(share * graph.n_edges)
    if name == "rewire":
        asked = min(2 * round_half_up(share * graph.n_edges / 2), graph.n_edges)
        edits = _bond_swaps(molecule, rng, asked)
    elif name == "add-edges":
        asked = round_half_up(share * (graph.n_edges or graph.n_nodes))
        edits = _possible(molecule, _new_bonds(molecule, rng), asked)
    elif name == "sparsify":
        left = set(zip(*plain.edges, strict=True))
        edits = [e for e in molecule_edits(molecule, ["drop-edge"]) if (*e["atoms"],) not in left]
        if not _is_possible(molecule, edits):
            edits = _possible(molecule, edits, len(edits))
    else:
        drawn = _shuffled(molecule_edits(molecule, ["change-bond"]), rng)
        edits = _possible(molecule, drawn, asked)
    achieved = len(edits) // 2 if name == "rewire" else len(edits)
    reason = "no more were found that the molecule allows"
    done = _edited(graph, molecule, edits)
    report = edges_changed(done.graph, _BOND_VERBS[name], share, asked, achieved, reason)
    return replace(report, origin=done.origin)


def change_molecule(
    graph: Graph, plain: Perturbed, name: str, rng: Stream, params: Mapping[str, Any]
) -> Perturbed | None:
    """Make a perturbation of graphs in the graph's molecule.

    `plain` is its result on the graph as such. Returns None if that result stands: the graph is no
    molecule, or no molecule can follow the change, as with a weight or a one-way edge.
    """
    if name not in (*_SINGLE_EDITS, *_BOND_VERBS, "add-node", "relabel"):
        return None
    if params.get("one_way") or params.get("weight", 1) != 1 or params.get("values", "").strip():
        return None
    if (molecule := _numbered_molecule(graph)) is None:
        return None
    if name in _BOND_VERBS:
        if plain.graph.n_nodes < graph.n_nodes:  # it was pruned to a degree floor
            return None
        return _change_bonds(graph, molecule, name, rng, params["share"], plain.graph)
    if name == "relabel":
        renumbered = rdkit().RenumberAtoms(molecule, plain.origin.tolist())
        return replace(plain, graph=with_molecule_text(plain.graph, write_molecule(renumbered)))
    if name == "add-node":
        larger = rdkit().RWMol(molecule)
        larger.AddAtom(rdkit().Atom(plain.graph.node_attributes["element"][-1]))
        result = _graph_of(graph, larger, plain.origin)
        if params["node_name"]:
            result = result.replace(node_names=plain.graph.node_names)
        summary = f"Added atom {result.node_names[-1]}, without bonds."
        return Perturbed(result, plain.origin, summary)
    attribute = label_columns(graph, params["attribute"])[0] if name == "set-label" else "element"
    if attribute != "element" and attribute in ATOM_FEATURES:
        raise InputError(
            f"An atom's {attribute!r} follows from the molecule, and cannot be set. Change its "
            "element or its bonds, or hold the features fixed."
        )
    if attribute != "element" or (plain.graph is graph and params.get("node") != -1):
        return None
    return _edited(graph, molecule, _single_edit(graph, molecule, name, rng, params))
