"""Widgets for the parts of a recipe: a generator's settings, and the chain of perturbations."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

import streamlit as st

from mdidm._generators import GENERATORS
from mdidm._limits import app_nodes
from mdidm._params import SEED, Param
from mdidm._perturbations import FIXED_FEATURES, HAND_EDITS, OFFERED, PERTURBATIONS
from mdidm._recipes import MAX_STEPS, Recipe, StepReport, check_recipe
from mdidm._text import count
from mdidm._ui._cache import key_of
from mdidm._ui._controls import pick
from mdidm._ui._settings import field
from mdidm._ui._show import sentence


def _fields(
    params: Sequence[Param], call: dict[str, Any], key: str, save: Callable[[], None]
) -> None:
    """`call` is a generator or a step. It is edited in place, so two quick changes both count."""

    def change(holder: dict[str, Any], name: str, value: Any) -> None:
        holder[name] = value
        save()

    for param in params:
        holder = call if param is SEED else call["params"]
        field(param, f"{key}.{param.name}", holder[param.name], partial(change, holder, param.name))


def generator_form(source: Mapping[str, Any], key: str, save: Callable[[Any], None]) -> None:
    """The settings of a generator that have an effect. `save` gets the changed source."""
    call = deepcopy(dict(source))
    entry, features = GENERATORS[call["generator"]], call["params"]["features"]
    unused = {"noise": features != "noisy", "dimensions": features != "random"}
    params = [param for param in entry.params if not unused.get(param.name)]
    most = max(app_nodes(), call["params"].get("nodes", 0))
    params = [replace(p, high=min(p.high, most)) if p.name == "nodes" else p for p in params]
    params += [SEED] if entry.seeded or features in ("noisy", "random") else []
    _fields(params, call, f"{key}.{entry.name}", partial(save, call))


def is_by_hand(step: Mapping[str, Any]) -> bool:
    """Whether a step names particular nodes, and so makes sense on one graph only."""
    name, params = step["perturbation"], step["params"]
    nodes = [params[part] for part in ("node", "source", "target", "like") if part in params]
    return name in HAND_EDITS and min(nodes, default=0) >= 0


def _remove_button(place: Any, title: str, key: str, remove: Callable[[], None]) -> None:
    arguments = {"on_click": remove, "type": "tertiary", "icon": ":material/close:"}
    place.button(f"Remove: {title}", f"icon remove:{key}", **arguments)


def removable_line(title: str, key: str, remove: Callable[[], None]) -> None:
    """Draw a title with a button that removes what it names."""
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    row.markdown(f"**{title}**")
    _remove_button(row, title, key, remove)


@dataclass(frozen=True)
class _Steps:
    """A recipe's steps. Each change starts from `load`, since the view may have set a strength."""

    key: str
    load: Callable[[], Recipe]
    save: Callable[[Recipe], None]

    def splice(self, start: int, stop: int, name: str | None = None) -> None:
        """Remove some steps, and put the perturbation `name` in their place, if there is one."""
        recipe = self.load()
        steps = list(recipe["steps"])
        steps[start:stop] = [{"perturbation": name}] if name else []
        self.save(check_recipe(recipe | {"steps": steps}))

    def set(self, number: int, param: Param, value: Any) -> None:
        recipe = deepcopy(self.load())
        for step in recipe["steps"][number : number + 1]:
            if param is SEED:
                step["seed"] = value
            elif param.name in step["params"]:
                step["params"][param.name] = value
        self.save(check_recipe(recipe))

    def fields(self, number: int, params: Sequence[Param]) -> None:
        step = self.load()["steps"][number]
        for param in params:
            value = step["seed"] if param is SEED else step["params"][param.name]
            key = f"{self.key}.step{number}.{step['perturbation']}.{param.name}"
            field(param, key, value, partial(self.set, number, param))

    def removal_key(self, number: int) -> str:
        """With the steps in its key, a late second click cannot hit the next step's button."""
        names = [step["perturbation"] for step in self.load()["steps"]]
        return f"{self.key}.{number}.{key_of(names)[:8]}"

    def draw(self, number: int, has_slider: bool) -> None:
        """Draw a step as a list, in which another perturbation replaces it, and its settings."""
        entry = PERTURBATIONS[self.load()["steps"][number]["perturbation"]]
        main = [] if has_slider else [p for p in entry.params if entry.strength in (p.name, None)]
        label = f"Change {number + 1}" if number else "Change"
        choose = partial(self.splice, number, number + 1)
        titles = OFFERED | {entry.name: entry.title}
        pick(label, titles, f"{self.key}.step{number}", entry.name, choose)
        self.fields(number, main)
        row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
        key = f"more:{self.key}.step{number}.{entry.name}"
        more = row.popover("Settings", type="tertiary", key=key, on_change="rerun")
        row.space("stretch")
        _remove_button(row, entry.title, self.removal_key(number), choose)
        if more.open:
            with more:
                others = [param for param in entry.params if param not in main]
                self.fields(number, [*others, SEED, FIXED_FEATURES])


def steps_form(
    key: str,
    load: Callable[[], Recipe],
    save: Callable[[Recipe], None],
    reports: Sequence[StepReport] = (),
    slider: int | None = None,
) -> None:
    """Draw the chain of perturbations, each with what it achieved. Edits by hand take one line.

    The view has the strength and the report of the step at the place `slider`.
    """
    form = _Steps(key, load, save)
    steps = load()["steps"]
    for by_hand, run in groupby(range(len(steps)), lambda number: is_by_hand(steps[number])):
        numbers = list(run)
        for group in [numbers] if by_hand else [[number] for number in numbers]:
            first = group[0]
            with st.container(border=True, gap="xsmall"):
                if by_hand:
                    remove = partial(form.splice, first, group[-1] + 1)
                    title = f"{count(len(group), 'edit')} by hand"
                    removable_line(title, form.removal_key(first), remove)
                else:
                    form.draw(first, first == slider)
                if len(group) == 1 and first < len(reports) and first != slider:
                    sentence(reports[first].summary)
    if len(steps) < MAX_STEPS:
        label = "Add another change" if steps else "Add a change"
        add = partial(form.splice, len(steps), len(steps))
        hidden: dict[str, Any] = {"placeholder": label, "label_visibility": "collapsed"}
        pick(label, OFFERED, f"{key}.add", None, add, index=None, **hidden)
