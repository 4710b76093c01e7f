"""Where the page's graph comes from."""

import streamlit as st

from mdidm._recipes import Recipe
from mdidm._text import count
from mdidm._ui import TYPED, bound, guard, pick_graph, source_title
from mdidm._ui.graphs._shown import RECIPE, SIDE, edited_earlier, follow_side, work_on


def _title(recipe: Recipe) -> str:
    source = recipe["source"]
    index = f", graph {source['index']}" if source.get("index") else ""
    return f"{source_title(source)[:40]}{index}: {count(len(recipe['steps']), 'edit')}"


def _way_back() -> None:
    earlier = edited_earlier()
    key = "graphs:edited earlier"

    def bring_back() -> None:
        if (chosen := st.session_state.pop(key, None)) in earlier:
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
    """Draw the picker, and the ways to A, B and graphs that were edited before."""
    with st.sidebar, st.container(gap="xsmall"):
        with st.container(), guard():
            follow_side()
        side = SIDE.get()
        bound(
            st.segmented_control,
            SIDE.key,
            side or None,
            lambda chosen: SIDE.set(chosen or ""),
            label="Edit one of Compare's two graphs",
            options=["a", "b"],
            format_func=lambda each: f"Work on {each.upper()}",
            width="stretch",
        )
        _way_back()
        pick_graph(RECIPE, f"Graph {side.upper()}".strip(), save=work_on)
        if "generator" in RECIPE.get()["source"]:
            TYPED.draw()
