"""Perturbations of a graph that is a molecule. Each is a set of edits of its RDKit molecule.

A function here returns None for settings that no molecule can follow, such as a bond's weight.
The graph is then changed like any other.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._generators import Stream, nearest
from mdidm._graphs import (
    ATOM_FEATURES,
    NODE_LABEL,
    NODE_SPLIT,
    Graph,
    from_rdkit,
    in_columns,
    molecule_of,
    molecule_text,
    rdkit,
    with_molecule,
    with_molecule_text,
)
from mdidm._perturbations import _edge_changes, _node_changes
from mdidm._perturbations._changes import changes
from mdidm._perturbations._chemical_edits import (
    CHEMICAL_EDITS,
    MoleculeEdit,
    describe_molecule_edit,
    molecule_edits,
    parse_edits,
)
from mdidm._perturbations._derived import with_categories
from mdidm._perturbations._editing import Perturbed, pick_node, same_nodes, unused_names
from mdidm._perturbations._feature_changes import label_columns
from mdidm._perturbations._molecule_editing import edit_with_origin
from mdidm._text import count as counted
from mdidm._types import Ints

#: How many draws are tried, and how many more for each change that is asked for.
_TRIES = 300
_TRIES_EACH = 10
_REWIRING_PASSES = 8
_NO_MOLECULE = "the graph is no molecule that passes RDKit's checks"


def numbered_molecule(graph: Graph) -> Any:
    """Return the graph's molecule, whose atoms have the numbers in their names, or None."""
    molecule = molecule_of(graph)
    if molecule is not None:
        for index, number in enumerate(_numbers(graph)):
            molecule.GetAtomWithIdx(index).SetIntProp("number", number)
    return molecule


def _numbers(graph: Graph) -> list[int]:
    found = [re.fullmatch(r"(?:[A-Z][a-z]?|\*)(\d{1,9})", name) for name in graph.node_names]
    return [int(match[1]) if match else index + 1 for index, match in enumerate(found)]


def _atom_names(graph: Graph, elements: Sequence[str], origin: Ints) -> list[str]:
    """Return names such as "I4": an atom keeps its number, and new ones continue the count."""
    numbers = _numbers(graph)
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
    (made,) = from_rdkit([molecule], [graph.name], ATOM_FEATURES, "keep")
    is_new = origin < 0
    like = np.maximum(origin, 0)
    attributes = {name: values[like] for name, values in graph.node_attributes.items()}
    for name in attributes.keys() & {NODE_LABEL, NODE_SPLIT}:
        attributes[name][is_new] = None
    bonds = made.edge_features
    bond_names = made.edge_feature_names
    if bonds is not None and bond_names and graph.edge_feature_names:
        labels = [name.removeprefix("bond=") for name in bond_names]
        wide = with_categories(graph.edge_feature_names, "bond", labels)
        bonds = in_columns(bonds, bond_names, wide)
        bond_names = wide
    text = molecule_text(made)
    is_named_by_smiles = graph.name == (molecule_text(graph) or "?").partition("\t")[0]
    result = Graph(
        made.adjacency,
        graph.features[like],
        masses=None if graph.equal_masses else graph.masses[like],
        feature_names=graph.feature_names,
        node_names=_atom_names(graph, made.node_attributes["element"].tolist(), origin),
        node_attributes=attributes | dict(made.node_attributes),
        edge_features=bonds,
        edge_feature_names=bond_names,
        relations=(made.relations or None) if graph.relation_names or not graph.n_edges else None,
        name=text.partition("\t")[0] if text and is_named_by_smiles else graph.name,
    )
    return with_molecule_text(result, text)


def _edited(graph: Graph, molecule: Any, edits: Sequence[MoleculeEdit]) -> Perturbed:
    """Make the edits, which may break the molecule into pieces, and tell them."""
    if not edits:
        return same_nodes(graph, 1, 0, "Changed nothing: the molecule allows no such edit.")
    edited, sources = edit_with_origin(molecule, edits, may_split=True)
    origin = np.array(sources, dtype=np.int64)
    words = ", ".join(describe_molecule_edit(molecule, edit) for edit in edits)
    summary = f"Edited the molecule: {words}."
    return Perturbed(_graph_of(graph, edited, origin), origin, 1, 1, summary)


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


def _edit(kind: str, *atoms: int, **more: Any) -> MoleculeEdit:
    return {"kind": kind, "atoms": list(atoms), **more}


def _one_of(
    graph: Graph, molecule: Any, draws: Iterable[MoleculeEdit], atoms: Sequence[int]
) -> Perturbed:
    """Make the first possible edit that concerns all of `atoms`, of which -1 is any."""
    wanted = {atom for atom in atoms if atom >= 0}
    matching = (edit for edit in draws if wanted.issubset(edit["atoms"]))
    return _edited(graph, molecule, _possible(molecule, matching, 1))


def _several(
    graph: Graph, molecule: Any, edits: list[MoleculeEdit], verb: str, asked: int, achieved: int
) -> Perturbed:
    summary = f"{verb} {counted(achieved, 'bond')}"
    if achieved < asked:
        summary += f" of the {asked:,} asked for: no more were found that the molecule allows"
    done = _edited(graph, molecule, edits)
    return Perturbed(done.graph, done.origin, asked, achieved, f"{summary}.", achieved < asked)


def _new_bonds(molecule: Any, rng: Stream, atom: int = -1) -> Iterator[MoleculeEdit]:
    """Yield the bonds between atoms with a hydrogen to spare, or only those of `atom`, shuffled."""
    spare = np.array([a.GetIdx() for a in molecule.GetAtoms() if a.GetTotalNumHs(True)], dtype=int)
    pairs = spare[np.column_stack(np.triu_indices(len(spare), 1))]
    if atom >= 0:
        pairs = pairs[(pairs == atom).any(axis=1)]
    for pair in pairs[rng.permutation(len(pairs))]:
        if molecule.GetBondBetweenAtoms(*pair.tolist()) is None:
            yield _edit("add-edge", *pair.tolist())


def edit_molecule(graph: Graph, rng: Stream, edits: str) -> Perturbed:
    """Make the edits that a text lists, all at once."""
    parsed = parse_edits(edits)
    molecule = numbered_molecule(graph)
    if not parsed:
        return same_nodes(graph, 1, 0, "Changed nothing: no edit was given.")
    if molecule is None:
        raise InputError(f"These edits are for molecules, and {_NO_MOLECULE}.")
    return _edited(graph, molecule, parsed)


def _joins_heteroatoms(molecule: Any, edit: MoleculeEdit) -> bool:
    """Return whether the edit's new atom makes a bond without carbon, as in a peroxide."""
    if edit.get("element", "C") == "C":
        return False
    atom = molecule.GetAtomWithIdx(edit["atoms"][0])
    partners = [atom] if edit["kind"] == "add-group" else atom.GetNeighbors()
    return any(partner.GetSymbol() not in ("C", "H") for partner in partners)


def chemical_edits(graph: Graph, rng: Stream, count: int) -> Perturbed:
    """Make random chemical edits that bring in only C, N, O and the elements of the features.

    Edits that would bond two heteroatoms are taken last.
    """
    molecule = numbered_molecule(graph)
    if molecule is None:
        return same_nodes(graph, count, 0, f"Changed nothing: {_NO_MOLECULE}.")
    if not count:
        return same_nodes(graph, 0, 0, "Made no edit.")
    elements = {"C", "N", "O", *label_columns(graph, "element")[1]}
    offered = molecule_edits(molecule, CHEMICAL_EDITS, elements)
    offered = [edit for edit in offered if edit.get("element", "C") in elements]
    drawn = sorted(_shuffled(offered, rng), key=partial(_joins_heteroatoms, molecule))
    edits = _possible(molecule, drawn, count)
    done = _edited(graph, molecule, edits)
    return replace(done, asked=count, achieved=len(edits), fell_short=len(edits) < count)


def drop_node(graph: Graph, molecule: Any, rng: Stream, node: int) -> Perturbed:
    pick_node(graph, max(node, 0), rng)
    if node >= 0 and graph.n_nodes > 1:
        return _edited(graph, molecule, [_edit("drop-node", node)])
    return _one_of(graph, molecule, _shuffled(molecule_edits(molecule, ["drop-node"]), rng), [])


def drop_edge(
    graph: Graph, molecule: Any, rng: Stream, source: int, target: int, one_way: bool
) -> Perturbed | None:
    pick_node(graph, max(source, target, 0), rng)
    if one_way:
        return None
    if min(source, target) >= 0:
        if molecule.GetBondBetweenAtoms(source, target) is None:
            return same_nodes(graph, 1, 0, "Dropped nothing: there is no such edge.")
        return _edited(graph, molecule, [_edit("drop-edge", source, target)])
    draws = _shuffled(molecule_edits(molecule, ["drop-edge"]), rng)
    return _one_of(graph, molecule, draws, [source, target])


def add_edge(
    graph: Graph,
    molecule: Any,
    rng: Stream,
    source: int,
    target: int,
    weight: float,
    one_way: bool,
    like_source: int,
    like_target: int,
) -> Perturbed | None:
    """Add a single bond, or one of the order of the bond `like_source` – `like_target`."""
    pick_node(graph, max(source, target, like_source, like_target, 0), rng)
    if one_way or weight != 1:
        return None
    order = 1
    if min(like_source, like_target) >= 0:
        if (model := molecule.GetBondBetweenAtoms(like_source, like_target)) is None:
            raise InputError(f"There is no edge from node {like_source} to {like_target} to copy.")
        order = int(model.GetBondTypeAsDouble())
    if min(source, target) < 0:
        draws = _new_bonds(molecule, rng, max(source, target))
        return _one_of(graph, molecule, (edit | {"order": order} for edit in draws), [])
    if molecule.GetBondBetweenAtoms(source, target) is not None:
        return same_nodes(graph, 1, 0, "Added nothing: that bond is already there.")
    return _edited(graph, molecule, [_edit("add-edge", source, target, order=order)])


def add_node(
    graph: Graph, molecule: Any, rng: Stream, like: int, values: str, node_name: str
) -> Perturbed | None:
    """Add an atom of the element of `like`, bonded to nothing but its hydrogens."""
    if values.strip():
        return None
    chem = rdkit()
    model = molecule.GetAtomWithIdx(pick_node(graph, like, rng))
    larger = chem.RWMol(molecule)
    larger.AddAtom(chem.Atom(model.GetAtomicNum()))
    chem.SanitizeMol(larger)
    origin = np.r_[np.arange(graph.n_nodes), -1]
    result = _graph_of(graph, larger, origin)
    if node_name:
        names = [*graph.node_names, *unused_names(graph.node_names, [node_name])]
        result = result.replace(node_names=names)
    return Perturbed(result, origin, 1, 1, f"Added atom {result.node_names[-1]}, without bonds.")


def set_label(
    graph: Graph, molecule: Any, rng: Stream, node: int, label: str, attribute: str
) -> Perturbed | None:
    """Swap an atom for another element."""
    pick_node(graph, max(node, 0), rng)
    attribute, columns = label_columns(graph, attribute)
    if attribute in ATOM_FEATURES and attribute != "element":
        raise InputError(
            f"An atom's {attribute!r} follows from the molecule, and cannot be set. Change its "
            "element or its bonds, or hold the features fixed."
        )
    if attribute != "element":
        return None
    if node >= 0 and label:
        if graph.node_attributes["element"][node] == label:
            name = graph.node_names[node]
            return same_nodes(graph, 1, 0, f"Changed nothing: node {name} has the label {label}.")
        return _edited(graph, molecule, [_edit("swap-atom", node, element=label)])
    offered = molecule_edits(molecule, ["swap-atom"], [label] if label else columns)
    at_node = [edit for edit in offered if node in (-1, edit["atoms"][0])]
    return _one_of(graph, molecule, _shuffled(at_node, rng), [])


def sparsify(
    graph: Graph, molecule: Any, rng: Stream, share: float, floor: float, mode: str
) -> Perturbed | None:
    """Break the bonds that would be removed from any graph, unless that one is pruned too."""
    done = _edge_changes.sparsify(graph, rng, share, floor, mode)
    if done.graph.n_nodes < graph.n_nodes:
        return None
    gone = set(map(tuple, changes(graph, done.graph, done.origin).removed_edges.tolist()))
    edits = [e for e in molecule_edits(molecule, ["drop-edge"]) if tuple(e["atoms"]) in gone]
    if not _is_possible(molecule, edits):
        edits = _possible(molecule, edits, len(edits))
    return _several(graph, molecule, edits, "Broke", int(done.asked), len(edits))


def add_edges(graph: Graph, molecule: Any, rng: Stream, share: float) -> Perturbed:
    asked = nearest(share * (graph.n_edges or graph.n_nodes))
    edits = _possible(molecule, _new_bonds(molecule, rng), asked)
    return _several(graph, molecule, edits, "Added", asked, len(edits))


def change_edge_labels(graph: Graph, molecule: Any, rng: Stream, share: float) -> Perturbed:
    asked = nearest(share * graph.n_edges)
    edits = _possible(molecule, _shuffled(molecule_edits(molecule, ["change-bond"]), rng), asked)
    return _several(graph, molecule, edits, "Changed the order of", asked, len(edits))


def rewire(graph: Graph, molecule: Any, rng: Stream, share: float) -> Perturbed:
    """Let pairs of single bonds trade ends, which gives an isomer in no more pieces."""
    asked = min(2 * nearest(share * graph.n_edges / 2), graph.n_edges)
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
            new = [_edit("add-edge", *ends) for ends in zip(first["atoms"], partners, strict=True)]
            more = [*edits, first, second, *new]
            if len(more) <= 2 * asked and _is_possible(molecule, more, may_split=False):
                edits = more
        waiting = [edit for edit in waiting if edit not in edits]
    return _several(graph, molecule, edits, "Rewired", asked, len(edits) // 2)


def relabel(graph: Graph, molecule: Any, rng: Stream) -> Perturbed:
    done = _node_changes.relabel(graph, rng)
    renumbered = rdkit().RenumberAtoms(molecule, done.origin.tolist())
    return replace(done, graph=with_molecule(done.graph, renumbered))
