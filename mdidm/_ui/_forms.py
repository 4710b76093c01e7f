"""Widgets for the parts of a recipe: a generator's settings, and the chain of perturbations."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import streamlit as st

from mdidm._generators import GENERATORS
from mdidm._limits import app_nodes
from mdidm._params import SEED, Param
from mdidm._perturbations import FIXED_FEATURES, HAND_EDITS, OFFERED, PERTURBATIONS
from mdidm._recipes import MAX_STEPS, Recipe, StepReport, check_recipe, with_step
from mdidm._text import count
from mdidm._ui._controls import pick
from mdidm._ui._keys import key_of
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


def steps_form(
    key: str, recipe: Recipe, save: Callable[[Recipe], None], reports: Sequence[StepReport] = ()
) -> None:
    """The chain of perturbations, each with what it achieved. Edits by hand take one line."""
    recipe = deepcopy(recipe)
    steps, version = recipe["steps"], key_of(recipe["steps"])[:8]

    def changed() -> None:
        save(check_recipe(recipe))

    def heading(title: str, first: int, last: int) -> Any:
        row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
        row.markdown(f"**{title}**")
        rest = recipe | {"steps": steps[:first] + steps[last + 1 :]}
        return row, partial(
            row.button,
            f"Remove: {title}",
            # With the steps in its key, a late second click cannot hit the next step's button.
            f"icon remove:{key}.{first}.{version}",
            on_click=partial(save, rest),
            type="tertiary",
            icon=":material/close:",
        )

    def show(number: int) -> None:
        entry = PERTURBATIONS[steps[number]["perturbation"]]
        prefix = f"{key}.step{number}.{entry.name}"
        main = [p for p in entry.params if entry.strength in (p.name, None)]
        row, remove = heading(entry.title, number, number)
        more = row.popover(
            f"More settings: {entry.title}",
            icon=":material/tune:",
            type="tertiary",
            key=f"icon more:{prefix}",
            on_change="rerun",
        )
        remove()
        _fields(main, steps[number], prefix, changed)
        if more.open:
            with more:
                others = [*(p for p in entry.params if p not in main), SEED, FIXED_FEATURES]
                _fields(others, steps[number], prefix, changed)

    for by_hand, run in groupby(range(len(steps)), lambda number: is_by_hand(steps[number])):
        numbers = list(run)
        for group in [numbers] if by_hand and len(numbers) > 1 else [[n] for n in numbers]:
            with st.container(border=True, gap="xsmall"):
                if len(group) == 1 and not by_hand:
                    show(group[0])
                else:
                    heading(f"{count(len(group), 'edit')} by hand", group[0], group[-1])[1]()
                if len(group) == 1 and group[0] < len(reports):
                    sentence(reports[group[0]].summary)
    if len(steps) < MAX_STEPS:
        pick(
            "Add a change",
            OFFERED,
            f"{key}.add",
            None,
            lambda name: save(with_step(recipe, name)) if name else None,
            index=None,
            placeholder="Add a change",
            label_visibility="collapsed",
        )
