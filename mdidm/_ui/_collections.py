"""Choose a collection: the built-in one, an upload, or a TU data set."""
# ruff: noqa: E501

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._io import KNOWN
from mdidm._params import Param
from mdidm._recipes import Recipe, example_collection, of_source
from mdidm._types import Ints
from mdidm._ui import _jobs, _show, _state, _uploads, _widgets
from mdidm._ui._sources import data_set as data_set

_KINDS = {"built-in": "Built-in", "upload": "Upload", "dataset": "TU"}
_NAME = Param("name", "Name", "")
#: Seconds for which a failed download is not tried again, unless the visitor asks for it anew.
_PAUSE = 30.0


@dataclass(frozen=True, eq=False)
class Chosen:
    """A collection, perhaps a sample of a larger one, and where its graphs come from."""

    collection: Collection
    source: Mapping[str, Any]
    indices: Ints  # of its graphs, in the source

    def recipe(self, graph: int) -> Recipe:
        return of_source({**self.source, "index": int(self.indices[graph])})


def built_in() -> Collection:
    return _jobs.cached("example collection", example_collection)


def behind(source: Mapping[str, Any]) -> Collection | None:
    """The collection of which a recipe's source is one graph, if this visitor has it."""
    if "dataset" in source:
        return data_set(source["dataset"]).collection
    return (
        built_in() if "builtin" in source else _state.workspace().data.get(source.get("digest", ""))
    )


def choose(source: Mapping[str, Any], key: str = "collection") -> None:
    """Make `pick_collection` show the collection behind a recipe's source."""
    kind = "built-in"
    for part, its_kind in (("dataset", "dataset"), ("digest", "upload")):
        if part in source:
            kind = its_kind
            _state.store(f"{key}.{part}", source[part])
    _state.store(f"{key}.kind", kind)


def data_set_control(key: str, name: str, save: _widgets.Save) -> None:
    """A list of well-known data sets that also takes any other name. It starts empty."""

    def ask(value: str | None) -> None:
        st.session_state.pop("failed download", None)
        save((value or "").strip())

    _widgets.bound(
        st.selectbox,
        key,
        name or None,
        ask,
        label="Data set",
        options=list(dict.fromkeys([*KNOWN, *([name] if name else [])])),
        index=None,
        accept_new_options=True,
        placeholder="Choose or type a name",
        help="From TUDataset (Morris et al. 2020). The server downloads it once.",
    )


def _ask(text: str) -> _jobs.Waiting:
    st.caption(text)
    return _jobs.Waiting()


def _whole(key: str) -> tuple[Collection, dict[str, str]]:
    kind = _widgets.choice("Collection", _KINDS, f"{key}.kind", pills=True)
    if kind == "built-in":
        return built_in(), {"builtin": "mixed"}
    if kind == "dataset":
        name = _widgets.value_of(_NAME, f"{key}.dataset")
        data_set_control(f"{key}.dataset", name, partial(_state.store, f"{key}.dataset"))
        if not name:
            raise _ask("Choose a data set.")
        return data_set(name).collection, {"dataset": name}
    _uploads.uploader(key, partial(_state.store, f"{key}.digest"), "A TU zip, or graph files")
    titles = _uploads.loaded()
    if not titles:
        raise _ask("Nothing is loaded yet.")
    digest = _widgets.choice("Loaded", titles, f"{key}.digest")
    with st.expander("What was read"):
        _uploads.report(_uploads.note_of(digest, "report", dict))
    return _state.workspace().data[digest], {"digest": digest}


if True:

    def pick_collection(key: str = "collection") -> Chosen:
        """Draw the picker. Raises `Waiting` until there is a collection, or an InputError."""
        collection, source = _whole(key)
        indices, limit = np.arange(len(collection)), _limits.app_graphs()
        if len(collection) > limit:
            _show.notice(
                f"This collection has {len(collection):,} graphs and the app's limit is {limit:,}, so "
                "it uses a random sample. The mdidm command takes them all."
            )
        if len(collection) > min(limit, 200):
            most = min(limit, len(collection))
            size = Param("size", "Graphs to use", most, 1, most, help="Fewer make a random sample.")
            wanted = _widgets.control(size, f"{key}.sample.{len(collection)}")
            if wanted < len(collection):
                indices = np.sort(np.random.RandomState(0).permutation(len(collection))[:wanted])
                whole = collection
                collection = _jobs.cached(("sample", whole, wanted), lambda: whole[indices])
        largest = max(graph.n_nodes for graph in collection)
        if largest > _limits.app_nodes():
            raise InputError(
                f"A graph here has {largest:,} nodes, and the app's limit is {_limits.app_nodes():,}. "
                "Use the mdidm command, which is limited only by memory."
            )
        return Chosen(collection, source, indices)
