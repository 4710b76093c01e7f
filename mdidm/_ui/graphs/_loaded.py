"""What the workspace holds, how full it is, and removing things from it."""

from functools import partial

import streamlit as st

from mdidm import _limits
from mdidm._recipes import Recipe, of_source
from mdidm._text import count
from mdidm._ui import _show, _sides, _state, _uploads
from mdidm._ui.graphs import _source, _subject


def _users(digest: str) -> dict[str, str]:
    """The settings whose graph comes from this collection, and their titles."""
    recipes: dict[str, tuple[str, Recipe]] = {
        _subject.RECIPE: ("this page", _subject.stored()),
        "a": ("A", _sides.stored("a")),
    }
    if not _sides.b_follows_a():
        recipes["b"] = "B", _sides.stored("b")
    return {k: title for k, (title, r) in recipes.items() if r["source"].get("digest") == digest}


def _remove(digest: str, title: str) -> None:
    users, workspace = _users(digest), _state.workspace()
    workspace.remove(digest)
    for key in users:
        del workspace.settings[key]
    if "b" in users:
        _state.store("b.follows", True)
    if st.session_state.get("graphs:set aside", {}).get("source", {}).get("digest") == digest:
        del st.session_state["graphs:set aside"]
    back = f" Back to the opening example: {', '.join(users.values())}." if users else ""
    _subject.say(f"Removed {title}.{back}")


def _size(size: float) -> str:
    return f"{size / _limits.MB:,.1f} MB" if size >= _limits.MB else f"{size / 1000:,.0f} kB"


def show() -> None:
    workspace, limit = _state.workspace(), _limits.workspace_bytes()
    text = f"{_size(workspace.size)} of {limit // _limits.MB:,} MB used"
    st.progress(min(workspace.size / limit, 1.0), text)
    for digest, title in _uploads.loaded().items():
        nodes = count(sum(graph.n_nodes for graph in workspace.data[digest]), "node")
        users = ", ".join(_users(digest).values())
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            used = f" In use: {users}." if users else ""
            _show.sentence(f"{title}: {nodes}, {_size(workspace._sizes[digest])}.{used}")
            recipe = of_source({"digest": digest})
            st.button("Open", key=f"open:{digest}", on_click=partial(_source.work_on, recipe))
            st.button("Remove", key=f"remove:{digest}", on_click=partial(_remove, digest, title))
    st.caption(
        "Uploaded and pasted graphs stay here, seen by nobody else, until you close or reload this "
        "tab; Share saves them. Generated graphs and TU data sets take no room."
    )
