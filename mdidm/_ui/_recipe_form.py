"""Widgets that edit a recipe: its source, and its chain of perturbations."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mdidm._errors import InputError
from mdidm._generators import EXAMPLES, GENERATORS
from mdidm._limits import app_nodes
from mdidm._params import SEED, Param
from mdidm._recipes import (
    Recipe,
    check_recipe,
    generated,
    of_source,
)
from mdidm._ui import _collections, _show, _state, _uploads, _widgets
from mdidm._ui._forms import steps_form

__all__ = ["steps_form"]

Save = Callable[[Recipe], None]

_UPLOAD, _DATASET, _BUILTIN = "upload", "dataset", "builtin"


def _edited(recipe: Recipe, save: Save, path: Sequence[Any], value: Any) -> None:
    """Recipes are edited in place as well, so that two changes in one run both count."""
    changed = deepcopy(recipe)
    holder: Any = changed
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    recipe.update(check_recipe(changed))
    save(recipe)


def _fields(
    params: Sequence[Param], recipe: Recipe, save: Save, path: Sequence[Any], key: str
) -> None:
    holder: Any = recipe
    for step in path:
        holder = holder[step]
    for param in params:
        where = (*path, "seed") if param is SEED else (*path, "params", param.name)
        value = holder["seed"] if param is SEED else holder["params"][param.name]
        _widgets.field(param, f"{key}.{param.name}", value, partial(_edited, recipe, save, where))


def kind_of(source: Mapping[str, Any]) -> str:
    for kind in ("generator", "example"):
        if kind in source:
            return f"{kind}:{source[kind]}"
    return _UPLOAD if "digest" in source else _DATASET if "dataset" in source else _BUILTIN


def source_titles() -> dict[str, str]:
    return {
        _UPLOAD: "Upload, or a loaded graph",
        _DATASET: "TU data set",
        **{f"generator:{name}": entry.title for name, entry in GENERATORS.items()},
        **{f"example:{name}": entry.title for name, entry in EXAMPLES.items()},
        _BUILTIN: "From the built-in collection",
    }


def source_picker(
    label: str,
    key: str,
    recipe: Recipe,
    save: Save,
    other: tuple[str, bool, Callable[[], None]] | None = None,
) -> str:
    """The list of sources. Returns the kind for `source_form`.

    `other` is one more entry: its title, whether it is the current one, and what choosing it does.
    An upload or a data set replaces the recipe only once there is one.
    """
    awaited = f"awaited:{key}"

    def choose(chosen: str) -> None:
        st.session_state.pop(awaited, None)
        kind, _, name = chosen.partition(":")
        if other is not None and chosen == "other":
            other[2]()
        elif kind == "generator":
            save(generated(name, seed=int(other is not None)))
        elif kind in ("example", _BUILTIN):
            save(of_source({kind: name or "mixed"}))
        elif kind == _UPLOAD and _state.workspace().data:
            digest, collection = list(_state.workspace().data.items())[-1]
            save(of_source({"digest": digest, "index": int(bool(other) and len(collection) > 1)}))
        else:
            st.session_state[awaited] = kind, deepcopy(recipe)

    titles = ({"other": other[0]} if other else {}) | source_titles()
    kind = "other" if other and other[1] else kind_of(recipe["source"])
    waiting_for, since = st.session_state.get(awaited, (None, None))
    kind = waiting_for if since == recipe else kind
    _widgets.pick(label, titles, f"{key}.source", kind, choose)
    return str(kind)


def _index(size: int, recipe: Recipe, save: Save, key: str) -> None:
    if size > 1:
        _widgets.bound(
            st.number_input,
            f"{key}.index",
            min(recipe["source"]["index"], size - 1),
            partial(_edited, recipe, save, ("source", "index")),
            label=f"Graph (0 to {size - 1})",
            min_value=0,
            max_value=size - 1,
        )


def _generator_params(source: Mapping[str, Any]) -> list[Param]:
    entry, features = GENERATORS[source["generator"]], source["params"]["features"]
    unused = {"noise": features != "noisy", "dimensions": features != "random"}
    params = [param for param in entry.params if not unused.get(param.name)]
    most = max(app_nodes(), source["params"].get("nodes", 0))
    params = [replace(p, high=min(p.high, most)) if p.name == "nodes" else p for p in params]
    return params + ([SEED] if entry.seeded or features in ("noisy", "random") else [])


def _upload_form(recipe: Recipe, save: Save, key: str) -> None:
    def use(digest: str) -> None:
        save(of_source({"digest": digest}))

    _uploads.uploader(key, use)
    digest, titles = recipe["source"].get("digest"), _uploads.loaded()
    if titles:
        _widgets.pick("Loaded", titles, f"{key}.loaded", digest if digest in titles else None, use)
    if digest in titles:
        _index(len(_state.workspace().data[digest]), recipe, save, key)


def _data_set_form(recipe: Recipe, save: Save, key: str) -> None:
    name = st.session_state.get(f"asked:{key}") or recipe["source"].get("dataset", "")
    _collections.data_set_control(
        f"{key}.dataset", name, partial(st.session_state.__setitem__, f"asked:{key}")
    )
    if not name:
        return
    try:
        size = len(_collections.data_set(name).collection)
    except InputError:
        if st.session_state.pop(f"asked:{key}", None):
            raise
        return  # it is the recipe's own, so the page says why there is no graph
    if st.session_state.pop(f"asked:{key}", None):
        save(of_source({"dataset": name}))
        st.rerun()
    _index(size, recipe, save, key)


def source_form(kind: str, key: str, recipe: Recipe, save: Save, *, folded: bool = False) -> None:
    """The settings of the source that `source_picker` shows. `folded` hides a generator's."""
    source = recipe["source"]
    with _show.guard():
        if kind == _UPLOAD:
            _upload_form(recipe, save, key)
        elif kind == _DATASET:
            _data_set_form(recipe, save, key)
        elif kind == _BUILTIN:
            _index(len(_collections.built_in()), recipe, save, key)
        elif "example" in source:
            st.caption(EXAMPLES[source["example"]].credit)
        else:
            fold: Any = _widgets.fold("Its settings", key) if folded else st.container()
            if not folded or fold.open:
                with fold:
                    params = _generator_params(source)
                    _fields(params, recipe, save, ("source",), f"{key}.{source['generator']}")
