"""What the workspace holds, how full it is, and removing things from it."""

import streamlit as st

from mdidm import _limits
from mdidm._recipes import of_source
from mdidm._text import count
from mdidm._ui import SIDES, b_follows_a, follow_a, loaded_titles, sentence, tell, workspace
from mdidm._ui.graphs._shown import RECIPE, work_on

_USERS = {"this page": RECIPE, "A": SIDES["a"], "B": SIDES["b"]}


def _users(digest: str) -> list[str]:
    """Whose graph comes from this collection."""
    users = [k for k, setting in _USERS.items() if setting.peek()["source"].get("digest") == digest]
    return [user for user in users if user != "B" or not b_follows_a()]


def _remove(digest: str, title: str) -> None:
    users = _users(digest)
    workspace().remove(digest)
    for user in users:
        _USERS[user].reset()
    if "B" in users:
        follow_a()
    back = f" Back to the opening example: {', '.join(users)}." if users else ""
    tell(f"Removed {title}.{back}")


def _size(size: float) -> str:
    return f"{size / _limits.MB:,.1f} MB" if size >= _limits.MB else f"{size / 1000:,.0f} kB"


def workspace_view() -> None:
    """The loaded collections, each with its size and its buttons."""
    held, limit = workspace(), _limits.workspace_bytes()
    st.progress(min(held.size / limit, 1.0), f"{_size(held.size)} of {_size(limit)} used")
    for digest, title in loaded_titles().items():
        nodes = count(sum(graph.n_nodes for graph in held.data[digest]), "node")
        used = f" In use: {', '.join(users)}." if (users := _users(digest)) else ""
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            sentence(f"{title}: {nodes}, {_size(held.size_of(digest))}.{used}")
            recipe = of_source({"digest": digest})
            st.button("Open", key=f"open:{digest}", on_click=work_on, args=(recipe,))
            st.button("Remove", key=f"remove:{digest}", on_click=_remove, args=(digest, title))
    st.caption(
        "Uploaded and pasted graphs are kept for this browser alone; Share says for how long, and "
        "saves them to a file. Generated graphs and TU data sets take no room."
    )
