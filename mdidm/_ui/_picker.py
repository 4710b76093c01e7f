"""The one picker of sources, for a graph or for a collection."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._generators import EXAMPLES, GENERATORS
from mdidm._graphs import Collection
from mdidm._io import KNOWN, fetch_tu
from mdidm._params import Param
from mdidm._recipes import Recipe, check_recipe, generated, of_source
from mdidm._text import count
from mdidm._ui._controls import bound, fold, pick
from mdidm._ui._forms import generator_form, is_by_hand
from mdidm._ui._keys import key_of
from mdidm._ui._reading import PASTED, paste_box, take_in, unread, upload_box
from mdidm._ui._settings import Setting
from mdidm._ui._show import guard, notice
from mdidm._ui._sources import Picked, collection_of, is_available, live_graphs
from mdidm._ui._uploaded import decision_of, loaded_titles, origin_of, reading_report, warnings_of
from mdidm._ui._visitor import tell, visitor
from mdidm._ui._work import Job, Waiting, cached

Choose = Callable[[Mapping[str, Any]], None]

_BUILT_IN = {"builtin": "mixed"}
_MOST_SET_ASIDE = 40


@cache
def _titles(single: bool, live: bool) -> dict[str, str]:
    titles = {"live": "Your graphs"} if live else {}
    titles |= {"upload": "Upload, or a loaded graph" if single else "Upload"}
    titles |= {"paste": "Paste text", "dataset": "TU data set"}
    if not single:
        return {"built-in": "Built-in"} | titles
    titles |= {"smiles": "A molecule, as SMILES"}
    titles |= {f"generator:{name}": entry.title for name, entry in GENERATORS.items()}
    titles |= {f"example:{name}": entry.title for name, entry in EXAMPLES.items()}
    return titles | {"built-in": "From the built-in collection"}


def _kind_of(source: Mapping[str, Any]) -> str:
    if "digest" in source:
        if (live := live_graphs()) is not None and live.digest == source["digest"]:
            return "live"
        return "paste" if origin_of(source["digest"])[0] == [PASTED] else "upload"
    named = (f"{kind}:{source[kind]}" for kind in ("generator", "example") if kind in source)
    return next(
        named,
        next((kind for kind in ("dataset", "smiles", "drawing") if kind in source), "built-in"),
    )


def _decision(picked: Picked | None) -> Mapping[str, str]:
    if picked is None:
        return {}
    return picked.collection.decision or decision_of(picked.source.get("digest", ""))


def _loaded_form(kind: str, key: str, digest: str, choose: Choose, like: Picked | None) -> None:
    def use(chosen: str) -> None:
        choose({"digest": chosen})

    (paste_box if kind == "paste" else upload_box)(key, digest)
    with st.container(gap="xsmall"):
        take_in(key, digest, use, _decision(like))
    exclude = like and like.source.get("digest")
    titles = {each: title for each, title in loaded_titles().items() if each != exclude}
    if titles and kind == "upload":
        pick(
            "Loaded", titles, f"{key}.loaded", digest if digest in titles else None, use, index=None
        )


def _data_set_form(key: str, name: str, choose: Choose) -> None:
    def ask(typed: str | None) -> None:
        if asked := (typed or "").strip():
            if not (download := Job(fetch_tu, asked)).is_done:
                download.forget()  # one that failed is tried again
            try:
                choose({"dataset": of_source({"dataset": asked})["source"]["dataset"]})
            except InputError as error:
                tell(str(error), "error")

    bound(
        st.selectbox,
        f"{key}.dataset",
        name or None,
        ask,
        label="Data set",
        options=list(dict.fromkeys([*KNOWN, *([name] if name else [])])),
        index=None,
        accept_new_options=True,
        placeholder="Choose or type a name",
        help="From TUDataset (Morris et al. 2020). The server downloads it once.",
    )


def _source_form(
    kind: str, key: str, source: Mapping[str, Any], choose: Choose, like: Picked | None = None
) -> None:
    """The controls of one kind of source. `source` is empty if none of that kind is in use."""
    if kind in ("upload", "paste"):
        digest = source.get("digest", "")
        if digest and is_available(source) and (collection := collection_of(source)):
            digest = collection.digest  # a link may hold a former one
        _loaded_form(kind, key, digest, choose, like)
        for warning in warnings_of(digest)[:5]:
            where = " The options are under “How it was read”." * ("the option" in warning)
            tell(f"{', '.join(origin_of(digest)[0])[:60]}: {warning}{where}", "warning")
    elif kind == "dataset":
        _data_set_form(key, source.get("dataset", ""), choose)
    elif kind == "smiles":
        box = partial(st.text_input, "SMILES", max_chars=2000)
        bound(box, f"{key}.smiles", source["smiles"], lambda text: choose({"smiles": text}))
    elif "example" in source:
        st.caption(EXAMPLES[source["example"]].credit)
    elif "generator" in source:
        generator_form(source, key, choose)


def _index_form(key: str, source: Mapping[str, Any], choose: Choose) -> None:
    def use(index: int | None) -> None:
        choose({**source, "index": index or 0})

    if (last := len(collection_of(source) or ()) - 1) > 0 or source["index"]:
        box = partial(st.number_input, f"Graph (0 to {last})", min_value=0, max_value=last)
        bound(box, f"{key}.index", source["index"] if source["index"] <= last else None, use)


def _first_source(kind: str, second: bool) -> Mapping[str, Any] | None:
    """Where a kind starts. The second of two graphs starts on another than the first."""
    family, _, name = kind.partition(":")
    if family == "generator":
        return dict(generated(name, seed=int(second))["source"])
    loaded = [*visitor().workspace.data.values()] if kind == "upload" else []
    if collection := live_graphs() if kind == "live" else loaded[-1] if loaded else None:
        return {"digest": collection.digest, "index": int(second and len(collection) > 1)}
    starts = {"example": {"example": name}, "built-in": _BUILT_IN}
    return (starts | {"smiles": {"smiles": "Oc1ccccc1" if second else "Cc1ccccc1"}}).get(family)


def _family(source: Mapping[str, Any]) -> object:
    """What has to stay the same for a choice of features to go on making sense."""
    features = source.get("params", {}).get("features")
    return {**source, "index": 0, "seed": 0, "params": features, "smiles": "smiles" in source}


def _switched(key: str, old: Recipe, source: Mapping[str, Any]) -> Recipe:
    """The recipe on another source. What cannot go along is set aside until its source is back."""
    aside, new = visitor().shelf.set_aside, of_source(source)
    edits = sum(map(is_by_hand, old["steps"]))
    aside[f"{key} {_kind_of(old['source'])}"] = old
    if edits or _family(old["source"]) != _family(new["source"]):
        aside[f"{key} {key_of(old['source'])}"] = old
    for name in list(aside)[:-_MOST_SET_ASIDE]:
        del aside[name]
    if edits:
        tell(
            f"{count(edits, 'edit')} by hand stayed with the last graph, and will be back with it."
        )
    if earlier := aside.pop(f"{key} {key_of(new['source'])}", None):
        return earlier
    if _kind_of(old["source"]) == _kind_of(new["source"]):
        new["steps"] = [step for step in old["steps"] if not is_by_hand(step)]
    if _family(old["source"]) == _family(new["source"]):
        return check_recipe(old | new)
    return new


def pick_graph(
    setting: Setting[Recipe],
    label: str,
    *,
    save: Callable[[Recipe], None] | None = None,
    other: tuple[str, bool, Callable[[], None]] | None = None,
    folded: bool = False,
) -> bool:
    """Draw the picker for the recipe in `setting`. Returns False while an upload is not taken in.

    `save` stands in for `setting.set`. `other` is one more entry: its title, whether it is the
    current one, and what choosing it does. `folded` hides a generator's settings.
    """
    key, keep, awaited = setting.key, save or setting.set, f"awaited:{setting.key}"
    source = setting.get()["source"]

    def choose(chosen: Mapping[str, Any]) -> None:
        st.session_state.pop(awaited, None)
        old = setting.get()
        same = all(old["source"].get(part) == value for part, value in chosen.items())
        keep(old if same else _switched(key, old, chosen))

    def choose_kind(kind: str) -> None:
        visitor().shelf.unread.pop(key, None)
        st.session_state.pop(awaited, None)
        last = visitor().shelf.set_aside.get(f"{key} {kind}", {}).get("source")
        last = source if kind == _kind_of(source) and not other else last
        if other is not None and kind == "other":
            other[2]()
        elif start := last if last and is_available(last) else _first_source(kind, bool(other)):
            choose(start)
        else:
            st.session_state[awaited] = kind, source

    titles = ({"other": other[0]} if other else {}) | _titles(True, live_graphs() is not None)
    own = kind = "other" if other and other[1] else _kind_of(source)
    if own == "drawing":
        titles[own] = source["drawing"]
    if (upload := unread(key)) is not None:
        kind = "paste" if upload.sources[0].name == PASTED else "upload"
    elif (waiting := st.session_state.get(awaited)) and waiting[1] == source:
        kind = waiting[0]
    pick(label, titles, f"{key}.source", kind, choose_kind)
    if kind.startswith("generator") and folded:
        if (settings := fold("Its settings", key)).open:
            with settings:
                _source_form(kind, key, source, choose)
    elif kind != "other":
        _source_form(kind, key, source if kind == own else {}, choose)
    if kind == own != "other" and "index" in source:
        with suppress(InputError, Waiting):  # the page says why there is no graph
            _index_form(key, source, choose)
    return unread(key) is None


def _kind(key: str, label: str = "Collection", empty: bool = False) -> Setting[str]:
    live = live_graphs() is not None
    default = "upload" if empty else "live" if live else "built-in"
    return Setting.choice(f"{key}.kind", label, _titles(False, live), default)


def _part(key: str, part: str) -> Setting[str]:
    return Setting.of(f"{key}.{part}", Param(part, f"The collection's {part}", ""))


def show_source(source: Mapping[str, Any], key: str = "collection") -> None:
    """Make `pick_collection` show the collection behind a recipe's source."""
    _kind(key).set(kind := _kind_of(source))
    for part in {"digest", "dataset"} & source.keys() if kind != "live" else ():
        _part(key, part).set(source[part])


def _source_of(key: str, kind: str) -> Mapping[str, Any]:
    if kind in ("built-in", "live"):
        return {k: v for k, v in (_first_source(kind, False) or {}).items() if k != "index"}
    part = "dataset" if kind == "dataset" else "digest"
    setting = _part(key, part)
    if kind == "paste" and _kind_of({part: setting.peek()}) != kind:
        return {}  # a file that was uploaded before, which the link must not name
    return {part: value} if (value := setting.get()) else {}


def _largest(collection: Collection) -> int:
    return max(graph.n_nodes for graph in collection)


def _sample_size(key: str, graphs: int) -> Setting[int]:
    most = min(_limits.app_graphs(), graphs)
    size = Param("size", "Graphs to use", most, 1, most, help="Fewer make a random sample.")
    return Setting.of(f"{key}.sample.{graphs}", size)


def picked_collection(key: str = "collection") -> Picked:
    """What `pick_collection` shows, without drawing it. Raises `Waiting` if there is none."""
    source = _source_of(key, _kind(key).get())
    if unread(key) is not None or (collection := collection_of(source)) is None:
        raise Waiting
    picked = Picked(collection, source, np.arange(len(collection)))
    if len(collection) > min(_limits.app_graphs(), 200):
        picked = picked.sample(_sample_size(key, len(collection)).get())
    if (largest := cached(_largest, picked.collection)) > _limits.app_nodes():
        raise InputError(
            f"A graph here has {largest:,} nodes, and the app's limit is {_limits.app_nodes():,}. "
            "Use the mdidm command, which is limited only by memory."
        )
    return picked


def pick_collection(
    key: str = "collection",
    label: str = "Collection",
    *,
    empty: bool = False,
    like: Picked | None = None,
) -> Picked:
    """Draw the picker. Raises `Waiting` while there is no collection, or an upload is not taken in.

    `empty` starts it on the upload box. Uploads are read by the decision of `like`, which is left
    out of the list of loaded collections.
    """
    setting = _kind(key, label, empty)

    def choose_kind(kind: str) -> None:
        visitor().shelf.unread.pop(key, None)
        setting.set(kind)

    kind = setting.get()
    pick(label, _titles(False, live_graphs() is not None), setting.key, kind, choose_kind)
    source = _source_of(key, kind)
    with guard():
        choose = partial(show_source, key=key)
        _source_form(kind, key, source, choose, like)
    if unread(key) is not None or (whole := collection_of(source)) is None:
        raise Waiting
    if kind in ("upload", "paste") and (report := fold("What was read", f"read:{key}")).open:
        with report:
            reading_report(whole.digest)
    if len(whole) > (limit := _limits.app_graphs()):
        notice(
            f"This collection has {len(whole):,} graphs and the app's limit is {limit:,}, so it "
            "uses a random sample. The mdidm command takes them all."
        )
    if len(whole) > min(limit, 200):
        _sample_size(key, len(whole)).draw()
    return picked_collection(key)
