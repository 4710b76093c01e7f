"""The kind of an edit in words, such as "removing an N–O edge", by which flips are counted."""

import numpy as np

from mdidm._text import count
from mdidm.analysis._audit._edits import Edit
from mdidm.analysis._audit._verdict import Verdict

_VERBS = {"drop": "removing", "add": "adding", "set": "relabelling"}
_FAR = 3


def _with_article(words: str) -> str:
    spelled = words[0].isupper() and not words[1:3].isalpha()  # a symbol, such as N or Cl
    vowel = words[0] in ("AEFHILMNORSX" if spelled else "AEIOUaeiou8")
    return f"{'an' if vowel else 'a'} {words}"


def kind_of(verdict: Verdict, edit: Edit) -> str:
    """For a graph, by the labels at the edit; for a node, by how far from it the edit is."""
    space = verdict._space
    action, thing = edit.kind.split("-")
    verb, thing = _VERBS[action], "edge" if thing == "edge" else "node"
    if verdict.node is not None:
        hops = int(space.hops(np.array([verdict.node]), _FAR)[list(edit.nodes)].min())
        if not hops:
            return f"{verb} {'an edge at ' * (thing == 'edge')}the node itself"
        far = f"{'over ' * (hops > _FAR)}{count(min(hops, _FAR), 'hop')} away"
        return f"{verb} {_with_article(thing)} {far}"
    labels = [space.label_of(node) for node in edit.nodes]
    if all(labels):
        thing = f"{'→'.join(labels) if space.directed else '–'.join(sorted(labels))} {thing}"
    return f"{verb} {_with_article(thing)}" + (f" as {edit.label}" if edit.label else "")
