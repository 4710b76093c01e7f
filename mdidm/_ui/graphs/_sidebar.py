"""Where the page's graph comes from."""

from functools import partial

import streamlit as st

from mdidm._errors import InputError
from mdidm._recipes import Recipe
from mdidm._text import count
from mdidm._ui import SCALING, TYPED, loaded_titles, pick_graph, side_recipe, tell
from mdidm._ui.graphs._shown import RECIPE, SCALING_KIND, edited_earlier, work_on


def _pick_up(side: str) -> None:
    try:
        work_on(side_recipe(side))
    except InputError as error:  # A's and B's steps together can be too many
        tell(str(error), "error")
        return
    SCALING_KIND.set(SCALING.get())


def _title(recipe: Recipe) -> str:
    source = recipe["source"]
    name = str(next(iter(source.values())))
    name = loaded_titles().get(name, "a removed file") if "digest" in source else name
    index = f", graph {source['index']}" if source.get("index") else ""
    return f"{name[:40]}{index}: {count(len(recipe['steps']), 'change')}"


def _way_back() -> None:
    earlier, key = edited_earlier(), "graphs:edited earlier"

    def bring_back() -> None:
        if (chosen := st.session_state.pop(key)) in earlier:
            work_on(earlier[chosen])

    if earlier:
        titles = {k: f"{n}. {_title(recipe)}" for n, (k, recipe) in enumerate(earlier.items(), 1)}
        st.selectbox(
            "Back to an edited graph",
            list(titles),
            index=None,
            format_func=titles.__getitem__,
            key=key,
            on_change=bring_back,
            placeholder=count(len(titles), "graph"),
        )


def sidebar() -> None:
    """The picker of sources, and the ways to A, B and graphs that were edited before."""
    with st.sidebar, st.container(gap="small"):
        pick_graph(RECIPE, "Graph", save=work_on)
        if "generator" in RECIPE.get()["source"]:
            TYPED.draw()
        with st.container(horizontal=True, gap="xsmall"):
            for side in "ab":
                label, about = f"Work on {side.upper()}", f"Compare's graph {side.upper()}"
                st.button(label, on_click=partial(_pick_up, side), width="stretch", help=about)
        _way_back()
