"""Widgets for the parts of a recipe: a generator's settings, and the chain of perturbations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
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
from mdidm._ui._controls import menu, pick
from mdidm._ui._settings import Setting, field
from mdidm._ui._show import row, sentence, stack


def _fields(
    key: str, params: Sequence[Param], load: Callable[[], Any], save: Callable[[Any], None]
) -> None:
    """Draw the settings of a generator or a step.

    Each change starts from `load`, since the view or another widget may have come between.
    """

    def change(param: Param, value: Any) -> None:
        call = load()
        if param is SEED and "seed" in call:
            save(call | {"seed": value})
        elif param.name in call.get("params", ()):
            save(call | {"params": call["params"] | {param.name: value}})

    call = load()
    for param in params:
        value = call["seed"] if param is SEED else call["params"][param.name]
        field(param, f"{key}.{param.name}", value, partial(change, param))


def generator_form(setting: Setting[Recipe], save: Callable[[Any], None]) -> None:
    """Draw those settings of a recipe's generator that have an effect. `save` gets the source."""
    source = setting.get()["source"]
    entry = GENERATORS[source["generator"]]
    features = source["params"]["features"]
    unused = {"noise": features != "noisy", "dimensions": features != "random"}
    most = max(app_nodes(), source["params"].get("nodes", 0))
    params = [
        replace(param, high=min(param.high, most)) if param.name == "nodes" else param
        for param in entry.params
        if not unused.get(param.name)
    ]
    if entry.seeded or features in ("noisy", "random"):
        params.append(SEED)
    _fields(f"{setting.key}.{entry.name}", params, lambda: setting.get()["source"], save)


def is_by_hand(step: Mapping[str, Any]) -> bool:
    """Return whether a step names particular nodes, and so makes sense on one graph only."""
    params = step["params"]
    nodes = [params[part] for part in ("node", "source", "target", "like") if part in params]
    return step["perturbation"] in HAND_EDITS and min(nodes, default=0) >= 0


def _remove_button(title: str, key: str, remove: Callable[[], None]) -> None:
    icon = ":material/close:"
    st.button(f"Remove: {title}", f"icon remove:{key}", on_click=remove, type="tertiary", icon=icon)


def edits_line(edits: int, key: str, remove: Callable[[], None]) -> None:
    """Draw a number of single edits, by hand or from an audit, with a button that removes them."""
    title = count(edits, "edit")
    with row():
        st.markdown(f"**{title}**")
        _remove_button(title, key, remove)


def steps_form(
    setting: Setting[Recipe], reports: Sequence[StepReport] = (), slider: int | None = None
) -> None:
    """Draw the chain of perturbations, each with what it achieved. Edits by hand take one line.

    The view has the strength and the report of the step at the place `slider`.
    """
    key = setting.key
    steps = setting.get()["steps"]
    # With this in its key, a late second click cannot hit the next step's button.
    chain = key_of([step["perturbation"] for step in steps])[:8]

    def splice(start: int, stop: int, new: str | Recipe | None = None) -> None:
        """Remove some steps, and put a step or a named perturbation in their place."""
        changed = list(setting.get()["steps"])
        step = {"perturbation": new} if isinstance(new, str) else new
        changed[start:stop] = [step] if step else []
        setting.set(check_recipe(setting.get() | {"steps": changed}))

    def draw_step(number: int) -> None:
        entry = PERTURBATIONS[steps[number]["perturbation"]]
        save = partial(splice, number, number + 1)
        label = f"Change {number + 1}" if number else "Change"
        pick(label, OFFERED | {entry.name: entry.title}, f"{key}.step{number}", entry.name, save)
        name = f"{key}.step{number}.{entry.name}"
        main = [p for p in entry.params if entry.strength in (p.name, None) and number != slider]

        def load() -> Recipe:
            return next(iter(setting.get()["steps"][number:]), {})

        _fields(name, main, load, save)
        with row():
            more = menu("Settings", name, type="tertiary")
            st.space("stretch")
            _remove_button(entry.title, f"{key}.{number}.{chain}", save)
        if more.open:
            others = [param for param in entry.params if param not in main]
            with more:
                _fields(name, [*others, SEED, FIXED_FEATURES], load, save)
        if number < len(reports) and number != slider:
            sentence(reports[number].summary)

    for by_hand, run in groupby(range(len(steps)), lambda number: is_by_hand(steps[number])):
        numbers = list(run)
        for number in numbers[:1] if by_hand else numbers:
            with stack(border=True):
                if by_hand:
                    remove = partial(splice, number, numbers[-1] + 1)
                    edits_line(len(numbers), f"{key}.{number}.{chain}", remove)
                else:
                    draw_step(number)
    if len(steps) < MAX_STEPS:
        label = "Add another change" if steps else "Add a change"
        add = partial(splice, len(steps), len(steps))
        hidden: dict[str, Any] = {"placeholder": label, "label_visibility": "collapsed"}
        pick(label, OFFERED, f"{key}.add", None, add, index=None, **hidden)
