"""The sidebar: where the graph comes from."""

from copy import deepcopy
from functools import partial

import streamlit as st

from mdidm._errors import InputError
from mdidm._io import Source
from mdidm._params import Param
from mdidm._recipes import Recipe, generated, of_source
from mdidm._ui import _recipe_form, _show, _sides, _state, _uploads, _widgets
from mdidm._ui.graphs import _subject

_INPUT = "graphs.input"
_INPUTS = {
    "generate": "Generate one",
    "upload": "Upload files",
    "paste": "Paste an edge list",
    "dataset": "Pick from a data set",
}
_SAMPLE = "source,target,weight\nAda,Ben,2\nBen,Cleo,1\nCleo,Ada,1\nCleo,Dev,3"


def _origin(recipe: Recipe) -> object:
    """What has to stay the same for a choice of features to go on making sense."""
    source = recipe["source"]
    return source | {"index": 0, "seed": 0, "params": source.get("params", {}).get("features")}


def _save(recipe: Recipe) -> None:
    """Edits are about the nodes of one graph, so another graph starts without them."""
    old = _subject.stored()
    if recipe["source"] != old["source"]:
        kept = old if _origin(recipe) == _origin(old) else {}
        _subject.replace(of_source(recipe["source"]) | {"features": kept.get("features")})


def work_on(recipe: Recipe) -> None:
    """Make this the page's graph, and show the form of its source."""
    _subject.replace(recipe)
    kind = _recipe_form.kind_of(recipe["source"])
    _state.store(_INPUT, kind if kind in _INPUTS else "generate")


def _choose_family(chosen: str) -> None:
    kind, _, name = chosen.partition(":")
    _save(generated(name) if kind == "generator" else of_source({kind: name or "mixed"}))


def _generate(recipe: Recipe) -> None:
    titles = {k: title for k, title in _recipe_form.source_titles().items() if k not in _INPUTS}
    kind = _recipe_form.kind_of(recipe["source"])
    shown = kind if kind in titles else None
    _widgets.pick("Family or example", titles, "graphs.family", shown, _choose_family)
    if shown:
        _recipe_form.source_form(kind, "graphs", recipe, _save)


def _paste() -> None:
    def submit() -> None:
        st.session_state["graphs:pasted"] = st.session_state["graphs:paste box"]
        _uploads.forget("graphs.paste")

    with st.form("paste", border=False):
        st.text_area(
            "An edge list, or any graph file's text",
            st.session_state.get("graphs:pasted", _SAMPLE),
            height=190,
            key="graphs:paste box",
        )
        st.form_submit_button("Read it", on_click=submit, type="primary", width="stretch")
    if (text := st.session_state.get("graphs:pasted")) is not None:
        with _show.guard():
            source = Source("Pasted text", text.encode(errors="replace"))
            _uploads.take_in([source], "graphs.paste", lambda d: _save(of_source({"digest": d})))


def _pick_up(side: str) -> None:
    try:
        work_on(_sides.recipe_of(side))
    except InputError as error:  # A's and B's steps together can be too many
        _subject.say(str(error), "error")
        return
    _state.store(_subject.SCALING, _widgets.value_of(_subject.SCALING_KIND, "compare.scaling"))


def _bring_back() -> None:
    work_on(st.session_state.pop("graphs:set aside"))


def sidebar() -> None:
    recipe = deepcopy(_subject.stored())  # the forms edit theirs in place
    with st.sidebar, st.container(gap="small"):
        chosen = _widgets.value_of(Param("input", "Input", "generate", choices=(*_INPUTS,)), _INPUT)
        radio = partial(
            st.radio, "**Bring a graph in**", options=list(_INPUTS), format_func=_INPUTS.get
        )
        _widgets.bound(radio, _INPUT, chosen, partial(_state.store, _INPUT))
        if chosen == "generate":
            _generate(recipe)
        elif chosen == "paste":
            _paste()
        else:
            _recipe_form.source_form(chosen, "graphs", recipe, _save)
        st.caption("Or pick up a graph from Compare:")
        with st.container(horizontal=True, gap="xsmall"):
            for side in "ab":
                label = f"Work on {side.upper()}"
                st.button(label, on_click=partial(_pick_up, side), width="stretch")
        if "graphs:set aside" in st.session_state:
            st.button("Back to my edited graph", on_click=_bring_back, icon=":material/history:")
        if chosen == "generate" and "generator" in recipe["source"]:
            _widgets.control(_widgets.TYPED, "typed")
