"""The one picker of data: a list of what is loaded, a drop box, and Paste and Examples."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._generators import EXAMPLES, GENERATORS
from mdidm._graphs import Collection
from mdidm._io import KNOWN, fetch_tu
from mdidm._recipes import Recipe, check_recipe, example_molecules_folder, of_source
from mdidm._text import count
from mdidm._ui._controls import bound, close_menu, fold, menu, pick
from mdidm._ui._forms import generator_form, is_by_hand
from mdidm._ui._reading import drop_box, how_it_was_read, paste_menu, take_in, unread, upload_menu
from mdidm._ui._settings import History, Setting
from mdidm._ui._show import guard, row, sentence, stack
from mdidm._ui._sources import Picked, collection_of, live_graphs, loaded_collection
from mdidm._ui._uploaded import decision_of, loaded_titles
from mdidm._ui._visitor import tell, visitor
from mdidm._ui._work import Job, Waiting, cached

#: A recipe's source. In the list it has a name, such as "generator:path" or "digest:…".
Source = Mapping[str, Any]

#: A collection with more graphs than this can be sampled.
_FEW_GRAPHS = 200
_DATA_SETS = "Data sets that need no download"


class ExtraOption(NamedTuple):
    """An entry that a page adds to the list, such as "A, with changes"."""

    title: str
    is_chosen: bool
    choose: Callable[[], None]


@cache
def _examples() -> dict[str, dict[str, str]]:
    """Return the examples' titles by their names, under their headings."""
    real = {f"example:{name}": entry.title for name, entry in EXAMPLES.items()}
    data_sets = {"builtin:mixed": "Blocks, hubs and blow-ups"}
    if example_molecules_folder() is not None:
        data_sets["builtin:chembl"] = "ChEMBL series (molecules)"
    return {
        "Real graphs": real | {"smiles": "A molecule, as SMILES"},
        "Generated graphs": {f"generator:{name}": g.title for name, g in GENERATORS.items()},
        _DATA_SETS: data_sets,
    }


def _example_titles() -> dict[str, str]:
    return {name: title for group in _examples().values() for name, title in group.items()}


def _loaded_titles() -> dict[str, str]:
    live = {} if (graphs := live_graphs()) is None else {graphs.digest: "Your graphs"}
    return {f"digest:{digest}": title for digest, title in (live | loaded_titles()).items()}


def _name_of(source: Source) -> str:
    """Return a source's name in the list, or "" if there is no source."""
    if "digest" in source and (found := loaded_collection(source["digest"])):
        return f"digest:{found.digest}"
    for kind in ("digest", "dataset", "generator", "example", "builtin", "drawing"):
        if kind in source:
            return f"{kind}:{source[kind]}"
    return "smiles" if "smiles" in source else ""


def _title(name: str) -> str:
    kind, _, value = name.partition(":")
    return "A file that is not loaded" if kind == "digest" else _example_titles().get(name, value)


def _draw_list(
    key: str,
    label: str,
    titles: Mapping[str, str],
    source: Source,
    entries: Sequence[ExtraOption],
    choose: Callable[[str], None],
) -> None:
    """Draw the list of the page's own entries, of `titles`, and of the source in use."""
    own = {f"entry:{k}": entry for k, entry in enumerate(entries)}
    titles = {name: entry.title for name, entry in own.items()} | dict(titles)
    name = next((name for name, entry in own.items() if entry.is_chosen), _name_of(source))
    if name and name not in titles:
        titles[name] = _title(name)

    def save(chosen: str) -> None:
        visitor().storage.unread.pop(key, None)
        if chosen in own:
            own[chosen].choose()
        else:
            choose(chosen)

    empty: dict[str, Any] = {} if name else {"index": None, "placeholder": "None yet"}
    pick(label, titles, f"{key}.source", name or None, save, **empty)


def _download(choose: Callable[[str], None], typed: str | None) -> None:
    if not (name := (typed or "").strip()):
        return
    try:
        of_source({"dataset": name})
    except InputError as error:
        tell(str(error), "error")
        return
    if not (job := Job(fetch_tu, name)).is_done:
        job.forget()  # one that failed is tried again
    choose(f"dataset:{name}")


def _examples_menu(key: str, choose: Callable[[str], None], single: bool, **style: Any) -> None:
    """Draw the menu of data sets, and with `single` of graphs too. `choose` gets a name."""

    def save(name: str) -> None:
        close_menu(f"examples:{key}")
        visitor().storage.unread.pop(key, None)
        choose(name)

    if not (examples := menu("Examples", f"examples:{key}", **style)).open:
        return
    with examples, st.container(width=660 if single else 320, gap="xxsmall", key=f"examples-{key}"):
        for heading in _examples() if single else [_DATA_SETS]:
            st.caption(heading)
            with row():
                for name, title in _examples()[heading].items():
                    st.button(title, f"example:{key}:{name}", on_click=save, args=[name])
        bound(
            st.selectbox,
            f"{key}.dataset",
            None,
            partial(_download, save),
            label="Download from TUDataset (Morris et al. 2020)",
            options=KNOWN,
            index=None,
            accept_new_options=True,
            placeholder="Choose or type a name",
        )


def _draw_inputs(
    key: str,
    source: Source,
    choose: Callable[[str], None],
    *,
    single: bool,
    folded: bool = False,
    like: Mapping[str, str] | None = None,
) -> None:
    """Draw the ways to bring data in, and read what has come in by the decision `like`."""
    digest = _name_of(source).partition(":")[2] if "digest" in source else ""
    folded = folded and (not digest or loaded_collection(digest) is not None)
    if not folded:
        drop_box(key, digest, many=not single and like is None)
    style = {"type": "tertiary"} if folded else {"width": "stretch"}
    with row(gap="small" if folded else "xsmall", key=f"menus-{key}"):
        if folded:
            upload_menu(key, digest, **style)
        paste_menu(key, digest, **style)
        _examples_menu(key, choose, single, **style)
    with stack():
        take_in(key, lambda new: choose(f"digest:{new}"), like or {})
        if unread(key) is None:
            with suppress(InputError, Waiting):
                how_it_was_read(key, digest, source.get("dataset", ""))


def _family(source: Source) -> object:
    """Return what has to stay the same for a choice of features to go on making sense."""
    features = source.get("params", {}).get("features")
    return {**source, "index": 0, "seed": 0, "params": features, "smiles": "smiles" in source}


def _switched(history: History, old: Recipe, source: Source) -> Recipe:
    """Return the recipe on another source. What cannot go along waits for its source's return."""
    new = of_source(source)
    edits = sum(map(is_by_hand, old["steps"]))
    is_related = _family(old["source"]) == _family(new["source"])
    earlier = history.take(lambda recipe: recipe["source"] == new["source"])
    if edits or not is_related:
        history.remember()
    if edits:
        tell(f"The last graph keeps your {count(edits, 'edit')}. Choose it again to go on with it.")
    if _name_of(old["source"]) == _name_of(new["source"]):
        new["steps"] = [step for step in old["steps"] if not is_by_hand(step)]
    return earlier or (check_recipe(old | new) if is_related else new)


def _first_source(name: str, is_second: bool) -> Source:
    """Return where an entry starts. The second of two graphs starts on another than the first."""
    kind, _, value = name.partition(":")
    if kind == "generator":
        return {kind: value, "seed": int(is_second)}
    if kind == "smiles":
        return {kind: "Oc1ccccc1" if is_second else "Cc1ccccc1"}
    if kind == "digest":
        return {kind: value, "index": int(is_second and len(loaded_collection(value) or ()) > 1)}
    return {kind: value}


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
    save: Callable[[Recipe], None],
    other: tuple[str, bool, Callable[[], None]] | None = None,
    folded: bool = False,
) -> bool:
    """Draw the picker for the recipe in `setting`. Return False while an upload is not taken in.

    `save` gets the new recipe, and `other` is an `ExtraOption`. With `folded`, the drop box and a
    generator's settings are a click away, and the list has the examples too.
    """
    key = setting.key
    entries = [ExtraOption(*other)] if other else []
    is_other = any(entry.is_chosen for entry in entries)
    source = {} if is_other else setting.get()["source"]
    history = History(f"picker:{key}", [setting])
    earlier = {_name_of(recipe["source"]): recipe["source"] for recipe in history.values()}

    def choose(chosen: Source) -> None:
        if is_other:
            new = of_source(chosen)
            save(history.take(lambda recipe: recipe["source"] == new["source"]) or new)
        elif not chosen.items() <= setting.get()["source"].items():
            save(_switched(history, setting.get(), chosen))

    def choose_name(name: str) -> None:
        if is_other or name != _name_of(setting.get()["source"]):
            choose(earlier.get(name) or _first_source(name, bool(other)))

    titles = _loaded_titles()
    titles |= {name: _title(name) for name in earlier if not name.startswith("digest:")}
    if folded:
        titles |= _example_titles()
    _draw_list(key, label, titles, source, entries, choose_name)
    with stack(), suppress(InputError, Waiting):  # the page says what is wrong
        _source_settings(key, source, choose)
    _draw_inputs(key, source, choose_name, single=True, folded=folded)
    if "generator" in source and not folded:
        generator_form(setting, choose)
    elif "generator" in source and (more := fold("Size and other settings", key)).open:
        with more:
            generator_form(setting, choose)
    return unread(key) is None


def _kind(key: str, is_empty: bool = False) -> Setting[str]:
    """Return the setting that says which kind of source a collection has."""
    live = [] if live_graphs() is None else ["live"]
    kinds = dict.fromkeys([*live, "built-in", "chembl", "upload", "dataset"], "")
    return Setting.choice(f"{key}.kind", "Data set", kinds, "upload" if is_empty else None)


def _part(key: str, part: str) -> Setting[str]:
    return Setting.plain(f"{key}.{part}", f"The data set's {part}", "")


def show_collection(name: str, key: str = "collection") -> None:
    """Make `pick_collection` show the collection with this name in the list."""
    kind, _, value = name.partition(":")
    live = live_graphs()
    if kind == "builtin":
        _kind(key).set("built-in" if value == "mixed" else value)
    elif live is not None and live.digest == value:
        _kind(key).set("live")
    else:
        _kind(key).set("upload" if kind == "digest" else kind)
        _part(key, kind).set(value)


def _source_of(key: str, is_empty: bool = False) -> Source:
    kind = _kind(key, is_empty).get()
    if kind in ("built-in", "chembl"):
        return {"builtin": "mixed" if kind == "built-in" else kind}
    if kind == "live" and (live := live_graphs()) is not None:
        return {"digest": live.digest}
    part = "dataset" if kind == "dataset" else "digest"
    return {part: value} if (value := _part(key, part).get()) else {}


def _largest(collection: Collection) -> int:
    return max(graph.n_nodes for graph in collection)


def _split_sentence(collection: Collection) -> str:
    """Say how many graphs each part of a collection's own split has, if it has a split."""
    sizes = Counter(map(str, collection.attributes.get("split", ())))
    words = {"train": "training", "val": "validation", "test": "testing"}
    parts = [f"{sizes[part]:,} for {word}" for part, word in words.items() if sizes[part]]
    return f"Its graphs are split: {', '.join(parts[:-1])} and {parts[-1]}." if parts[1:] else ""


def _sample_size(key: str, graphs: int) -> Setting[int] | None:
    most = min(_limits.app_graphs(), graphs)
    if graphs <= min(most, _FEW_GRAPHS):
        return None
    return Setting.plain(f"{key}.sample.{graphs}", "Graphs to use", most, 1, most)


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
    entries: Sequence[ExtraOption] = (),
    on_choose: Callable[[], None] = lambda: None,
) -> None:
    """Draw the picker of a collection, which `picked_collection` then returns.

    With `like`, it starts empty and reads uploads as that collection was read. `entries` are the
    page's own, and `on_choose` is called when anything else is chosen.
    """
    is_other = any(entry.is_chosen for entry in entries)
    source = {} if is_other else _source_of(key, is_empty=like is not None)

    def choose(name: str) -> None:
        show_collection(name, key)
        on_choose()

    titles = _loaded_titles()
    decision = None
    if like is None:
        titles |= _examples()[_DATA_SETS]
    else:
        titles.pop(_name_of(like.source), None)
        decision = like.collection.decision or decision_of(like.source.get("digest", ""))
    _draw_list(key, label, titles, source, entries, choose)
    about = stack()
    with guard():
        _draw_inputs(key, source, choose, single=False, like=decision)
    if unread(key) is None and (whole := collection_of(source)) is not None:
        if split := cached(_split_sentence, whole):
            with about:
                sentence(split)
        _sample_control(key, len(whole))


def pick_collection(
    key: str = "collection", label: str = "Data set", *, like: Picked | None = None
) -> Picked:
    """Draw the picker, and return its collection. Raises `Waiting` while there is none."""
    collection_picker(key, label, like=like)
    return picked_collection(key)
