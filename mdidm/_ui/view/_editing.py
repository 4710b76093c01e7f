"""The component's edits as recipe steps, with undo and redo."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from mdidm._charts import STRETCH
from mdidm._errors import InputError
from mdidm._graphs import Graph, molecule_of
from mdidm._perturbations import HAND_EDITS, after_steps, molecule_steps
from mdidm._recipes import Built, Recipe, StepReport, check_recipe
from mdidm._ui import built, without_scaling
from mdidm._ui.view._arrangement import arrangement
from mdidm._ui.view._component import Action
from mdidm._ui.view._panel import fields

_REMEMBERED = 200


def _step(name: str, **params: Any) -> Recipe:
    return {"perturbation": name, "params": params}


def _chemical(kind: str, atoms: Sequence[int], **more: Any) -> list[Recipe]:
    return molecule_steps([{"kind": kind, "atoms": atoms, **more}])


def _move(node: int, action: Action) -> Recipe:
    x, y = np.clip([action["x"] / STRETCH, action["y"]], -2, 2).round(3).tolist()
    return _step("move-node", node=node, x=x, y=y)


def _add_node(done: Built, nodes: Sequence[int]) -> list[Recipe]:
    """A node like the given one and joined to it, or else like the first."""
    new, taken = done.graph.n_nodes, {*done.graph.node_names, *done.base.node_names}
    name = next(str(k) for k in range(new, new + len(taken) + 1) if str(k) not in taken)
    steps = [_step("add-node", like=nodes[0] if nodes else 0, node_name=name)]
    return steps + [_step("add-edge", source=node, target=new) for node in nodes]


def _add(done: Built, nodes: Sequence[int], action: Action, is_molecule: bool) -> list[Recipe]:
    """A new node, where the action puts it. A molecule gets a methyl group or a lone atom."""
    if not is_molecule:
        steps = _add_node(done, nodes)
    elif nodes:
        steps = _chemical("add-group", nodes[:1], element="C")
    else:
        steps = [_step("add-node", like=0)]
    if "x" not in action:
        return steps
    origin = after_steps(done.graph, [{"seed": 0} | step for step in steps])[1]
    return [*steps, _move(int(origin.argmin()), action)]


def _set_feature(graph: Graph, node: int, action: Action, is_molecule: bool) -> list[Recipe]:
    field = fields(graph)[action["field"]]
    if is_molecule and field.name == "element":
        return _chemical("swap-atom", [node], element=action["value"])
    if field.labels:
        return [_step("set-label", node=node, label=action["value"], attribute=field.name)]
    return [_step("set-features", node=node, column=field.column, values=repr(action["value"]))]


def steps_for(recipe: Recipe, action: Action) -> list[Recipe]:
    """The steps that carry out an action of the component on the graph of `recipe`."""
    done = built(without_scaling(recipe))
    graph, place = done.graph, arrangement(done, recipe["steps"])
    ids = place.ids.tolist()
    if action["stamp"] != place.stamp or not set(action["nodes"]) <= set(ids):
        raise InputError("That node is not in the graph any more.")
    nodes = [ids.index(each) for each in action["nodes"]]
    is_molecule = molecule_of(graph) is not None
    match action["do"], nodes:
        case "add", _:
            return _add(done, nodes, action, is_molecule)
        case "move", [node]:
            return [_move(node, action)]
        case "feature", [node]:
            return _set_feature(graph, node, action, is_molecule)
        case "delete", [node]:
            return [_step("drop-node", node=node)]
        case "join", [source, target]:
            if graph.adjacency[source, target]:
                raise InputError("These two nodes are joined already.")
            return [_step("add-edge", source=source, target=target)]
        case "order", [_, _]:
            return _chemical("change-bond", nodes, order=action["order"])
        case "weigh", [source, target] if action["weight"]:
            return [_step("add-edge", source=source, target=target, weight=action["weight"])]
        case (("delete" | "weigh"), [source, target]):
            return [_step("drop-edge", source=source, target=target)]
    raise InputError("There is no such edit.")


def _reports(recipe: Recipe, count: int) -> Sequence[StepReport]:
    """Return what the last steps did. A refusal gives its reason without the step's number."""
    try:
        return built(recipe).steps[-count:]
    except InputError as error:
        raise InputError(re.sub(r"^Step \d+ \(.*?\): ", "", str(error))) from None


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
            reports = _reports(edited, len(steps))
            if not reports[0].achieved:
                raise InputError(reports[0].summary)
            more = self.save([edited if k == action["side"] else r for k, r in enumerate(now)])
            summary = ([r for r in reports if r.name != "move-node"] or reports)[-1].summary
            done.append(_Edit(now, self.load(), f"{summary} {more or ''}".strip()))
            del done[:-_REMEMBERED]
            undone.clear()
