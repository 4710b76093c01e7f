"""The one picker of data: a list of what is loaded, a drop box, and Paste and Examples."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._generators import EXAMPLES
from mdidm._graphs import Collection
from mdidm._params import Param
from mdidm._recipes import Recipe, check_recipe, generated, of_source
from mdidm._text import count
from mdidm._ui._cache import key_of
from mdidm._ui._controls import bound, fold, pick
from mdidm._ui._decision import how_it_was_read
from mdidm._ui._examples import example_titles, examples_menu
from mdidm._ui._forms import generator_form, is_by_hand
from mdidm._ui._reading import drop_box, paste_menu, take_in, unread, upload_menu
from mdidm._ui._settings import Setting
from mdidm._ui._show import guard, sentence
from mdidm._ui._sources import Picked, collection_of, is_available, live_graphs
from mdidm._ui._uploaded import decision_of, loaded_titles, split_sentence
from mdidm._ui._visitor import tell, visitor
from mdidm._ui._work import Waiting, cached

Source = Mapping[str, Any]

_MOST_SET_ASIDE = 40
#: A collection with more graphs than this can be sampled.
_FEW_GRAPHS = 200
#: Each kind of a collection's source, as settings store it.
_KINDS = dict.fromkeys(("built-in", "chembl", "live", "upload", "dataset"), "")


class Entry(NamedTuple):
    """An entry that a page adds to the list, such as "A, with changes"."""

    title: str
    is_chosen: bool
    choose: Callable[[], None]


def _name_of(source: Source) -> str:
    """Return a source's name in the list, such as "generator:path", or "" if there is none."""
    if "digest" in source and is_available(source) and (found := collection_of(source)):
        return f"digest:{found.digest}"  # a link may hold a former digest
    for kind in ("digest", "dataset", "generator", "example", "builtin"):
        if kind in source:
            return f"{kind}:{source[kind]}"
    return next((kind for kind in ("smiles", "drawing") if kind in source), "")


def _named(name: str) -> Source:
    kind, _, value = name.partition(":")
    return {kind: value}


def source_title(source: Source) -> str:
    """Return what the list calls a source."""
    kind, _, value = (name := _name_of(source)).partition(":")
    if kind == "digest":
        return _loaded().get(name, "A file that is not loaded")
    if kind == "drawing":
        return str(source["drawing"])
    return example_titles(single=True).get(name, value)


def _loaded() -> dict[str, str]:
    titles = loaded_titles()
    if (live := live_graphs()) is not None:
        titles = {live.digest: "Your graphs"} | titles
    return {f"digest:{digest}": title for digest, title in titles.items()}


@dataclass(frozen=True)
class _Picker:
    """`source` is the one in use. `start` gives the source for a name in the list or the menu."""

    key: str
    source: Source
    choose: Callable[[Source], None]
    start: Callable[[str], Source]
    entries: Sequence[Entry]
    single: bool

    def choose_name(self, name: str) -> None:
        visitor().storage.unread.pop(self.key, None)
        if name.startswith("entry:"):
            self.entries[int(name.removeprefix("entry:"))].choose()
        else:
            self.choose(self.start(name))

    def draw_list(self, label: str, titles: Mapping[str, str]) -> None:
        own = {f"entry:{k}": entry for k, entry in enumerate(self.entries)}
        titles = {name: entry.title for name, entry in own.items()} | dict(titles)
        name = next((name for name, entry in own.items() if entry.is_chosen), _name_of(self.source))
        if name and name not in titles:
            titles[name] = source_title(self.source)
        empty: dict[str, Any] = {} if name else {"index": None, "placeholder": "None yet"}
        pick(label, titles, f"{self.key}.source", name or None, self.choose_name, **empty)

    def draw_inputs(
        self, *, like: Mapping[str, str], compact: bool = False, many: bool = False
    ) -> None:
        """Draw the ways to bring data in, and read what has come in by the decision `like`."""
        kind, _, digest = _name_of(self.source).partition(":")
        digest = digest if kind == "digest" else ""
        compact = compact and is_available(self.source)
        if not compact:
            drop_box(self.key, digest, many=many)
        style = {"type": "tertiary"} if compact else {"width": "stretch"}
        with st.container(
            horizontal=True, gap="small" if compact else "xsmall", key=f"menus-{self.key}"
        ):
            if compact:
                upload_menu(self.key, digest, **style)
            paste_menu(self.key, digest, **style)
            examples_menu(self.key, self.choose_name, single=self.single, **style)
        with st.container(gap="xsmall"):
            take_in(self.key, lambda digest: self.choose({"digest": digest}), like)
            if unread(self.key) is None:
                with suppress(InputError, Waiting):
                    how_it_was_read(self.key, digest, self.source.get("dataset", ""))


def _family(source: Source) -> object:
    """Return what has to stay the same for a choice of features to go on making sense."""
    features = source.get("params", {}).get("features")
    return {**source, "index": 0, "seed": 0, "params": features, "smiles": "smiles" in source}


def _switched(key: str, old: Recipe, source: Source) -> Recipe:
    """Return the recipe on another source. What cannot go along waits for its source's return."""
    aside = visitor().storage.set_aside
    new = of_source(source)
    edits = sum(map(is_by_hand, old["steps"]))
    is_related = _family(old["source"]) == _family(new["source"])
    aside[f"{key} last {_name_of(old['source'])}"] = old
    if edits or not is_related:
        aside[f"{key} {key_of(old['source'])}"] = old
    for name in list(aside)[:-_MOST_SET_ASIDE]:
        del aside[name]
    if edits:
        tell(f"The last graph keeps your {count(edits, 'edit')}. Choose it again to go on with it.")
    if earlier := aside.pop(f"{key} {key_of(new['source'])}", None):
        return earlier
    if _name_of(old["source"]) == _name_of(new["source"]):
        new["steps"] = [step for step in old["steps"] if not is_by_hand(step)]
    return check_recipe(old | new) if is_related else new


def _earlier_sources(key: str) -> dict[str, Source]:
    """Return the sources that a picker has left and that are still there, by name."""
    prefix = f"{key} last "
    return {
        name.removeprefix(prefix): recipe["source"]
        for name, recipe in list(visitor().storage.set_aside.items())
        if name.startswith(prefix) and is_available(recipe["source"])
    }


def _first_source(name: str, is_second: bool) -> Source:
    """Return where an entry starts. The second of two graphs starts on another than the first."""
    source = _named(name)
    if "generator" in source:
        return dict(generated(source["generator"], seed=int(is_second))["source"])
    if "smiles" in source:
        return {"smiles": "Oc1ccccc1" if is_second else "Cc1ccccc1"}
    if "digest" in source and is_available(source):
        return {**source, "index": int(is_second and len(collection_of(source) or ()) > 1)}
    return source


def _source_settings(key: str, source: Source, choose: Callable[[Source], None]) -> None:
    """Draw the SMILES, the credit or the graph's number, whichever the source has."""
    if "smiles" in source:
        box = partial(st.text_input, "SMILES", max_chars=2000)
        bound(box, f"{key}.smiles", source["smiles"], lambda text: choose({"smiles": text}))
    elif "example" in source:
        st.caption(EXAMPLES[source["example"]].credit)
    elif "index" in source:
        index = source["index"]
        last = len(collection_of(source) or ()) - 1
        if last > 0 or index:
            number = partial(st.number_input, f"Graph (0 to {last})", min_value=0, max_value=last)
            value = index if index <= last else None
            bound(number, f"{key}.index", value, lambda k: choose({**source, "index": k or 0}))


def pick_graph(
    setting: Setting[Recipe],
    label: str,
    *,
    save: Callable[[Recipe], None] | None = None,
    other: tuple[str, bool, Callable[[], None]] | None = None,
    folded: bool = False,
) -> bool:
    """Draw the picker for the recipe in `setting`. Return False while an upload is not taken in.

    `save` stands in for `setting.set`, and `other` is one more `Entry`. With `folded`, the drop box
    and a generator's settings are a click away, and the list has the examples too.
    """
    key = setting.key
    entries = [Entry(*other)] if other else []
    is_other = any(entry.is_chosen for entry in entries)
    source = setting.get()["source"]

    def choose(chosen: Source) -> None:
        old = setting.get()
        is_same = all(old["source"].get(part) == value for part, value in chosen.items())
        (save or setting.set)(old if is_same else _switched(key, old, chosen))

    def start(name: str) -> Source:
        if name == _name_of(source) and not is_other:
            return dict(source)
        return _earlier_sources(key).get(name) or _first_source(name, bool(other))

    picker = _Picker(key, {} if is_other else source, choose, start, entries, single=True)
    titles = _loaded() | {name: source_title(each) for name, each in _earlier_sources(key).items()}
    picker.draw_list(label, titles | example_titles(single=True) if folded else titles)
    with st.container(gap="xsmall"), suppress(InputError, Waiting):  # the page says what is wrong
        _source_settings(key, picker.source, choose)
    picker.draw_inputs(compact=folded, like={})
    if "generator" in picker.source and not folded:
        generator_form(source, key, choose)
    elif "generator" in picker.source and (more := fold("Size and other settings", key)).open:
        with more:
            generator_form(source, key, choose)
    return unread(key) is None


def _kind(key: str, empty: bool = False) -> Setting[str]:
    kinds = dict(_KINDS)
    if live_graphs() is None:
        del kinds["live"]
    default = "upload" if empty else "live" if "live" in kinds else "built-in"
    return Setting.choice(f"{key}.kind", "Data set", kinds, default)


def _part(key: str, part: str) -> Setting[str]:
    return Setting.of(f"{key}.{part}", Param(part, f"The data set's {part}", ""))


def show_source(source: Source, key: str = "collection") -> None:
    """Make `pick_collection` show the collection behind a recipe's source."""
    live = live_graphs()
    if "builtin" in source:
        _kind(key).set("built-in" if source["builtin"] == "mixed" else source["builtin"])
    elif "dataset" in source:
        _kind(key).set("dataset")
        _part(key, "dataset").set(source["dataset"])
    elif live is not None and live.digest == source["digest"]:
        _kind(key).set("live")
    else:
        _kind(key).set("upload")
        _part(key, "digest").set(source["digest"])


def _source_of(key: str, empty: bool = False) -> Source:
    kind = _kind(key, empty).get()
    if kind in ("built-in", "chembl"):
        return {"builtin": "mixed" if kind == "built-in" else kind}
    if kind == "live" and (live := live_graphs()) is not None:
        return {"digest": live.digest}
    part = "dataset" if kind == "dataset" else "digest"
    return {part: value} if (value := _part(key, part).get()) else {}


def _largest(collection: Collection) -> int:
    return max(graph.n_nodes for graph in collection)


def _sample_size(key: str, graphs: int) -> Setting[int] | None:
    most = min(_limits.app_graphs(), graphs)
    if graphs <= min(most, _FEW_GRAPHS):
        return None
    return Setting.of(f"{key}.sample.{graphs}", Param("size", "Graphs to use", most, 1, most))


def _sample_control(key: str, graphs: int) -> None:
    if (size := _sample_size(key, graphs)) is None:
        return
    if size.get() < graphs:
        text = f"A random sample of {size.get():,} of its {graphs:,} graphs is used"
        if graphs > (limit := _limits.app_graphs()):
            text += f": the app's limit is {limit:,}. The mdidm command takes them all"
        sentence(f"{text}.")
    if (control := fold("Use a random sample", f"sample:{key}")).open:
        with control:
            size.draw()


def picked_collection(key: str = "collection") -> Picked:
    """Return what `pick_collection` shows, without drawing. Raises `Waiting` if there is none."""
    source = _source_of(key)
    if unread(key) is not None or (collection := collection_of(source)) is None:
        raise Waiting
    picked = Picked(collection, source, np.arange(len(collection)))
    if (size := _sample_size(key, len(collection))) is not None:
        picked = picked.sample(size.get())
    if (largest := cached(_largest, picked.collection)) > _limits.app_nodes():
        raise InputError(
            f"A graph here has {largest:,} nodes, and the app's limit is {_limits.app_nodes():,}. "
            "Use the mdidm command, which is limited only by memory."
        )
    return picked


def collection_picker(
    key: str = "collection",
    label: str = "Data set",
    *,
    like: Picked | None = None,
    entries: Sequence[Entry] = (),
    on_choose: Callable[[], None] = lambda: None,
) -> None:
    """Draw the picker of a collection, which `picked_collection` then returns.

    With `like`, it starts empty and reads uploads as that collection was read. `entries` are the
    page's own, and `on_choose` is called when anything else is chosen.
    """
    is_other = any(entry.is_chosen for entry in entries)
    source = {} if is_other else _source_of(key, empty=like is not None)

    def choose(chosen: Source) -> None:
        show_source(chosen, key)
        on_choose()

    titles = _loaded()
    decision: Mapping[str, str] = {}
    if like is None:
        titles |= example_titles(single=False)
    else:
        titles.pop(_name_of(like.source), None)
        decision = like.collection.decision or decision_of(like.source.get("digest", ""))
    picker = _Picker(key, source, choose, _named, entries, single=False)
    picker.draw_list(label, titles)
    about = st.container(gap="xsmall")
    with guard():
        picker.draw_inputs(like=decision, many=like is None)
    if unread(key) is None and (whole := collection_of(source)) is not None:
        if parts := cached(split_sentence, whole):
            with about:
                sentence(parts)
        _sample_control(key, len(whole))


def pick_collection(
    key: str = "collection", label: str = "Data set", *, like: Picked | None = None
) -> Picked:
    """Draw the picker, and return its collection. Raises `Waiting` while there is none."""
    collection_picker(key, label, like=like)
    return picked_collection(key)
