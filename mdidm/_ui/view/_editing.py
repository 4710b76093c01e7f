"""The component's edits as recipe steps, with undo and redo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from mdidm._charts import STRETCH
from mdidm._errors import InputError
from mdidm._graphs import Graph, molecule_picture
from mdidm._perturbations import HAND_EDITS
from mdidm._recipes import Built, Recipe, check_recipe
from mdidm._ui import built, without_scaling
from mdidm._ui.view._arrangement import arrangement
from mdidm._ui.view._component import Action
from mdidm._ui.view._panel import fields

_REMEMBERED = 200


def _step(name: str, **params: Any) -> Recipe:
    return {"perturbation": name, "params": params}


def _join(graph: Graph, source: int, target: int) -> Recipe:
    """A new bond is a single one."""
    step, molecule = _step("add-edge", source=source, target=target), molecule_picture(graph)
    if molecule is not None and len(single := np.flatnonzero(molecule.orders == 1)):
        like = (int(ends[single[0]]) for ends in graph.edges)
        step["params"] |= dict(zip(("like_source", "like_target"), like, strict=True))
    return step


def _move(node: int, action: Action) -> Recipe:
    x, y = np.clip([action["x"] / STRETCH, action["y"]], -2, 2).round(3).tolist()
    return _step("move-node", node=node, x=x, y=y)


def _add(done: Built, nodes: Sequence[int], action: Action) -> list[Recipe]:
    """A node like the given one and joined to it, or else like the first."""
    new, taken = done.graph.n_nodes, {*done.graph.node_names, *done.base.node_names}
    name = next(str(k) for k in range(new, new + len(taken) + 1) if str(k) not in taken)
    steps = [_step("add-node", like=nodes[0] if nodes else 0, node_name=name)]
    steps += [_join(done.graph, node, new) for node in nodes]
    return [*steps, _move(new, action)] if "x" in action else steps


def _set_feature(graph: Graph, node: int, action: Action) -> Recipe:
    field = fields(graph)[action["field"]]
    if field.labels:
        return _step("set-label", node=node, label=action["value"], attribute=field.name)
    row = graph.features[node].tolist()
    row[field.column] = action["value"]
    return _step("set-features", node=node, values=", ".join(map(repr, row)), text_order=False)


def steps_for(recipe: Recipe, action: Action) -> list[Recipe]:
    """The steps that carry out an action of the component on the graph of `recipe`."""
    done = built(without_scaling(recipe))
    graph, place = done.graph, arrangement(done, recipe["steps"])
    ids = place.ids.tolist()
    if action["stamp"] != place.stamp or not set(action["nodes"]) <= set(ids):
        raise InputError("That node is not in the graph any more.")
    nodes = [ids.index(each) for each in action["nodes"]]
    match action["do"], nodes:
        case "add", _:
            return _add(done, nodes, action)
        case "move", [node]:
            return [_move(node, action)]
        case "feature", [node]:
            return [_set_feature(graph, node, action)]
        case "delete", [node]:
            return [_step("drop-node", node=node)]
        case "join", [source, target]:
            if graph.adjacency[source, target]:
                raise InputError("These two nodes are joined already.")
            return [_join(graph, source, target)]
        case "weigh", [source, target] if action["weight"]:
            return [_step("add-edge", source=source, target=target, weight=action["weight"])]
        case (("delete" | "weigh"), [source, target]):
            return [_step("drop-edge", source=source, target=target)]
        case "degrees", []:
            return [_step("recompute-degree")]
    raise InputError("There is no such edit.")


class _Edit(NamedTuple):
    before: list[Recipe]
    after: list[Recipe]
    summary: str


@dataclass(frozen=True)
class Editing:
    """Some graphs under edit. `load` gives their recipes; `save` keeps them, with any remark.

    Undo goes back through this tab's edits. When there are none, as after a reload, it takes off
    the last step that was made by hand.
    """

    key: str
    load: Callable[[], list[Recipe]]
    save: Callable[[list[Recipe]], str | None]

    def _history(self, now: list[Recipe]) -> tuple[list[_Edit], list[_Edit]]:
        """What was done and undone, less whatever a change made elsewhere has outdated."""
        done, undone = st.session_state.setdefault(f"history:{self.key}", ([], []))
        if done and done[-1].after != now:
            done.clear()
        if undone and undone[-1].before != now:
            undone.clear()
        return done, undone

    def _last_edit(self, now: list[Recipe]) -> _Edit | None:
        if done := self._history(now)[0]:
            return done[-1]
        for recipe in reversed(now):
            if recipe["steps"] and recipe["steps"][-1]["perturbation"] in HAND_EDITS:
                shorter = recipe | {"steps": recipe["steps"][:-1]}
                return _Edit([shorter if each == recipe else each for each in now], now, "")
        return None

    def state(self, now: list[Recipe]) -> dict[str, Any]:
        """The editor's part of a scene, given what `load` gives."""
        last = self._last_edit(now)
        can = {"canUndo": last is not None, "canRedo": bool(self._history(now)[1])}
        return can | {"said": last.summary if last else ""}

    def act(self, action: Action) -> None:
        now = self.load()
        done, undone = self._history(now)
        if action["do"] == "undo":
            if last := self._last_edit(now):
                del done[-1:]
                self.save(last.before)
                undone.append(last._replace(before=self.load()))
        elif action["do"] == "redo":
            if undone:
                done.append(undone.pop())
                self.save(done[-1].after)
        else:
            recipe = now[action["side"]]
            steps = steps_for(recipe, action)
            edited = check_recipe(recipe | {"steps": recipe["steps"] + steps})
            reports = built(edited).steps[-len(steps) :]
            if not reports[0].achieved:
                raise InputError(reports[0].summary)
            more = self.save([edited if k == action["side"] else r for k, r in enumerate(now)])
            summary = reports[1 if action["do"] == "add" and action["nodes"] else 0].summary
            done.append(_Edit(now, self.load(), f"{summary} {more or ''}".strip()))
            del done[:-_REMEMBERED]
            undone.clear()
